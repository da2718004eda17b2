import { nameOf, refreshLeaderboard } from "./leaderboard.js";
import { byId, call, element } from "./page.js";

const CHARACTERS = [
  {
    name: "Marlow",
    memory: "Marlow keeps a lighthouse on a stormy coast. He is warm, dry-witted and loves a story.",
    greeting: "You picked a wild night for a walk. Come in, the kettle is on.",
  },
  {
    name: "Pip",
    memory: "Pip is a cheerful kitchen robot who gives short, practical cooking advice.",
    greeting: "Hello! Tell me what is in your fridge, and we will make dinner out of it.",
  },
  {
    name: "Captain Sable",
    memory: "Captain Sable commands an old cargo starship. She is bold, blunt and loyal to her crew.",
    greeting: "So you are the new navigator. Where would you take us first?",
  },
];

const picker = byId("character", HTMLSelectElement);
const input = byId("message", HTMLInputElement);
const messages = byId("messages", HTMLElement);
const notice = byId("notice", HTMLElement);
const panel = byId("battle", HTMLElement);

/** @type {{sender: string, message: string}[]} */
let history = [];
/** @type {{battle_id: string, a: {text: string}, b: {text: string}} | null} */
let battle = null;

const character = () => CHARACTERS[picker.selectedIndex];

/**
 * @param {string} sender
 * @param {string} message
 * @param {string} [caption]
 */
function addMessage(sender, message, caption) {
  history.push({ sender, message });
  const item = element("li", sender === "user" ? "user" : "bot", message);
  if (caption) item.append(element("small", "", caption));
  messages.append(item);
  messages.scrollTop = messages.scrollHeight;
}

/** @param {boolean} busy Whether a call to the server is under way. */
function showState(busy) {
  for (const control of document.querySelectorAll("button, select")) {
    control.toggleAttribute("disabled", busy);
  }
  byId("send", HTMLButtonElement).disabled = input.disabled = busy || battle !== null;
  panel.hidden = battle === null;
  if (!input.disabled) input.focus();
}

/**
 * Runs one exchange with the server, and shows its error if it has one.
 * @param {string} waiting
 * @param {() => Promise<string>} action Gives the notice to show afterwards.
 */
async function exchange(waiting, action) {
  notice.classList.remove("error");
  notice.textContent = waiting;
  showState(true);
  try {
    notice.textContent = await action();
  } catch (error) {
    notice.classList.add("error");
    notice.textContent = error instanceof Error ? error.message : String(error);
  }
  showState(false);
}

/** @returns {Promise<string>} */
async function startBattle() {
  const message = input.value;
  const started = await call("/arena/battles", {
    memory: character().memory,
    bot_name: character().name,
    chat_history: [...history, { sender: "user", message }],
  });
  // Until here a failure leaves the message in its box, to be sent again.
  battle = started;
  input.value = "";
  addMessage("user", message);
  byId("reply-a", HTMLElement).textContent = started.a.text;
  byId("reply-b", HTMLElement).textContent = started.b.text;
  return "Click the reply that you prefer.";
}

/**
 * @param {string} winner
 * @returns {Promise<string>}
 */
async function vote(winner) {
  if (battle === null) return "";
  const ids = await call(`/arena/battles/${battle.battle_id}/vote`, { winner });
  const side = winner === "b" ? "b" : "a";
  const reply = battle[side].text;
  battle = null;
  await refreshLeaderboard().finally(() => addMessage(character().name, reply, nameOf(ids[side])));
  return `A was ${nameOf(ids.a)}, and B was ${nameOf(ids.b)}.`;
}

function restart() {
  history = [];
  battle = null;
  messages.replaceChildren();
  notice.textContent = "";
  byId("persona", HTMLElement).textContent = character().memory;
  addMessage(character().name, character().greeting);
  showState(false);
}

picker.append(...CHARACTERS.map(({ name }) => new Option(name)));
picker.addEventListener("change", restart);
byId("restart", HTMLElement).addEventListener("click", restart);
byId("composer", HTMLElement).addEventListener("submit", (event) => {
  event.preventDefault();
  exchange("Two models are writing…", startBattle);
});
for (const button of panel.querySelectorAll("button")) {
  button.addEventListener("click", () => exchange("", () => vote(button.dataset.winner ?? "")));
}
restart();

// A missed refresh is made up for by the next.
const poll = () => refreshLeaderboard().catch(() => {});
poll();
setInterval(poll, 5000);
