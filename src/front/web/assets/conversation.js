// A chat with a character, as the arena and a submission's page both hold one.
import { byId, element, fieldsOf, messageOf, postCard } from "./dom.js";

/** @typedef {{name: string, memory: string, prompt: string, greeting: string}} Character */
/** @typedef {{sender: string, message: string}} Turn */

const SAVED_CHARACTER = "joust-character";

const picker = byId("character", HTMLSelectElement);
const ownForm = byId("own-character", HTMLFormElement);
const cardInput = byId("card", HTMLInputElement);
const cardNotes = byId("card-notes", HTMLElement);
const messages = byId("messages", HTMLElement);
const notice = byId("notice", HTMLElement);
const input = byId("message", HTMLInputElement);

/** @returns {Character} */
function chosenCharacter() {
  const option = picker.selectedOptions[0];
  const own = Object.fromEntries(fieldsOf(ownForm));
  const { name = option.text, memory = "", prompt = "", greeting = "" } = picker.value === "own" ? own : option.dataset;
  return { name: name.trim() || "Bot", memory, prompt, greeting };
}

/** @param {Iterable<[string, string]>} fields */
function fillOwnForm(fields) {
  for (const [name, value] of fields) Object.assign(ownForm.elements.namedItem(name) ?? {}, { value });
}

async function loadCard() {
  const file = cardInput.files?.[0];
  if (!file) return;
  try {
    const { warnings, ...character } = await postCard("/arena/character", file);
    fillOwnForm(Object.entries(character));
    cardNotes.textContent = warnings.join(" ");
    cardNotes.classList.remove("bad");
  } catch (error) {
    cardNotes.textContent = messageOf(error);
    cardNotes.classList.add("bad");
  }
}

// A browser may refuse storage, and then the character lasts as long as the page.
function recallOwnCharacter() {
  try {
    fillOwnForm(new URLSearchParams(localStorage.getItem(SAVED_CHARACTER) ?? ""));
  } catch {}
}

function saveOwnCharacter() {
  try {
    localStorage.setItem(SAVED_CHARACTER, fieldsOf(ownForm).toString());
  } catch {}
}

export class Conversation {
  /** @type {Turn[]} */
  #history = [];
  #character = chosenCharacter();
  /** Whether the user must do something else before the next message. */
  paused = false;
  busy = false;

  /**
   * @param {(body: object, sent: () => void) => Promise<void>} send Posts a chat body. It calls `sent` once that
   *   has worked; until then the message stays in its box, to be sent again.
   * @param {() => void} [restarted]
   */
  constructor(send, restarted = () => {}) {
    const restart = () => {
      restarted();
      this.#restart();
    };
    recallOwnCharacter();
    picker.addEventListener("change", restart);
    cardInput.addEventListener("change", loadCard);
    byId("restart", HTMLElement).addEventListener("click", restart);
    ownForm.addEventListener("submit", (event) => {
      event.preventDefault();
      saveOwnCharacter();
      restart();
      ownForm.hidden = true;
      input.focus();
    });
    byId("composer", HTMLElement).addEventListener("submit", (event) => {
      event.preventDefault();
      const turn = { sender: "user", message: input.value };
      const { name, memory, prompt } = this.#character;
      const body = { memory, prompt, bot_name: name, chat_history: [...this.#history, turn] };
      this.attempt("Writing…", () =>
        send(body, () => {
          input.value = "";
          this.#add(turn, "user");
        }),
      );
    });
    this.#restart();
  }

  /**
   * @param {string} text
   * @param {...Node} extras Shown below it.
   */
  addReply(text, ...extras) {
    this.#add({ sender: this.#character.name, message: text }, "bot", ...extras);
  }

  /**
   * Runs one exchange with the server, and shows its error if it has one.
   * @param {string} waiting
   * @param {() => Promise<void>} action
   */
  async attempt(waiting, action) {
    if (this.busy) return;
    this.#show(true, waiting);
    try {
      await action();
      this.#show(false, "");
    } catch (error) {
      this.#show(false, error instanceof Error ? error.message : String(error));
      notice.classList.add("bad");
    }
    if (!this.paused) input.focus();
  }

  /**
   * @param {Turn} turn
   * @param {string} side
   * @param {...Node} extras
   */
  #add(turn, side, ...extras) {
    this.#history.push(turn);
    messages.append(element("li", side, element("p", "", turn.message), ...extras));
    messages.scrollTop = messages.scrollHeight;
  }

  /**
   * @param {boolean} busy
   * @param {string} text
   */
  #show(busy, text) {
    this.busy = busy;
    notice.classList.remove("bad");
    notice.classList.toggle("working", busy);
    notice.textContent = text;
    for (const control of document.querySelectorAll("#chat button, #chat select")) {
      control.toggleAttribute("disabled", busy);
    }
    input.disabled = byId("send", HTMLButtonElement).disabled = busy || this.paused;
  }

  #restart() {
    this.#character = chosenCharacter();
    this.#history = [];
    this.paused = false;
    const { memory, prompt, greeting } = this.#character;
    ownForm.hidden = picker.value !== "own";
    byId("persona", HTMLElement).textContent = `${memory} ${prompt}`.trim();
    messages.replaceChildren();
    if (greeting) this.addReply(greeting);
    this.#show(false, "");
  }
}
