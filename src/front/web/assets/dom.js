// What the console's scripts share. Text only ever enters a page as text.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page lacks #${id}.`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 * @returns {HTMLElement}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLFormElement} form
 * @returns {URLSearchParams}
 */
export function fieldsOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/**
 * Posts a form's fields, a file, or anything else as JSON. Throws the server's own message.
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>}
 */
export async function post(path, body) {
  const token = document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";
  const headers = new Headers({ "X-CSRF-Token": token });
  const isForm = body instanceof URLSearchParams;
  const isFile = body instanceof Blob;
  if (!isForm) headers.set("Content-Type", isFile ? "application/octet-stream" : "application/json");
  let response, answer;
  try {
    response = await fetch(path, { method: "POST", headers, body: isForm || isFile ? body : JSON.stringify(body) });
    answer = await response.json();
  } catch {
    throw new Error("The server did not answer. Check that it is running, and try again.");
  }
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

/**
 * @param {string} path
 * @param {File} file A character card.
 * @returns {Promise<any>}
 */
export async function postCard(path, file) {
  if (file.size > 8_000_000) throw new Error("The file has more than 8 MB. Export the character as JSON.");
  return post(path, file);
}

/**
 * @param {unknown} error
 * @returns {string} It starts with a capital letter.
 */
export function messageOf(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.charAt(0).toUpperCase() + message.slice(1);
}

/**
 * Has a key press the button that names it in aria-keyshortcuts, unless the reader is typing.
 * @param {HTMLButtonElement[]} buttons
 * @param {() => boolean} isOffered
 */
export function pressByShortcut(buttons, isOffered) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input:enabled, textarea, select");
    if (!isOffered() || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const button = buttons.find((each) => each.getAttribute("aria-keyshortcuts")?.split(" ").includes(key));
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}
