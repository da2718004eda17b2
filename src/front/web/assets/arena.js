import { Conversation } from "./conversation.js";
import { byId, element, post, pressByShortcut } from "./dom.js";

const panel = byId("battle", HTMLElement);
const reason = byId("reason", HTMLInputElement);
const choices = [...panel.querySelectorAll("button")];

/** @type {{battle_id: string, a: {text: string}, b: {text: string}}} */
let battle;

const conversation = new Conversation(
  async (body, sent) => {
    battle = await post("/arena/battles", body);
    byId("reply-a", HTMLElement).textContent = battle.a.text;
    byId("reply-b", HTMLElement).textContent = battle.b.text;
    conversation.paused = true;
    panel.hidden = false;
    sent();
    panel.focus();
  },
  () => (panel.hidden = true),
);

/**
 * After a draw, the chat goes on from reply A.
 * @param {string} winner
 * @returns {Promise<void>}
 */
async function vote(winner) {
  const result = await post(`/arena/battles/${battle.battle_id}/vote`, { winner, reason: reason.value });
  reason.value = "";
  /** @type {("a" | "b")[]} */
  const [kept, other] = winner === "b" ? ["b", "a"] : ["a", "b"];
  /** @param {"a" | "b"} side */
  const link = (side) =>
    Object.assign(element("a", "name", result.names[side]), { href: `/models/${result[side]}`, target: "_blank" });
  const verb = winner === kept ? " beat " : " drew with ";
  panel.hidden = true;
  conversation.paused = false;
  conversation.addReply(battle[kept].text, element("small", "reveal", link(kept), verb, link(other)));
}

for (const choice of choices) {
  choice.addEventListener("click", () => conversation.attempt("", () => vote(choice.dataset.winner ?? "")));
}

pressByShortcut(choices, () => !panel.hidden);
