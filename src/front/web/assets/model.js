// The chat box of a submission's page.
import { Conversation } from "./conversation.js";
import { element, post } from "./dom.js";

/** @typedef {{text: string, reward: number | null, is_echo?: boolean}} Candidate */

/**
 * @param {string} title
 * @param {Node} content
 * @returns {HTMLElement}
 */
const fold = (title, content) => element("details", "", element("summary", "", title), content);

/**
 * Real replies win over echoes, and echoes over empty candidates, whatever their rewards.
 * @param {Candidate} candidate
 * @returns {number}
 */
const worth = ({ text, is_echo }) => Number(text !== "") + Number(text !== "" && !is_echo);

/**
 * @param {Candidate[]} candidates
 * @returns {HTMLElement}
 */
function ranking(candidates) {
  const rows = [...candidates]
    .sort((a, b) => worth(b) - worth(a) || (b.reward ?? 0) - (a.reward ?? 0))
    .map((candidate) => {
      const flaw = ["empty", "echo"][worth(candidate)];
      const reward = element("td", "number", candidate.reward?.toFixed(3) ?? "–");
      const tags = flaw ? [element("span", "tag", flaw), " "] : [];
      return element("tr", "", reward, element("td", "", ...tags, candidate.text));
    });
  return element("table", "candidates", ...rows);
}

const conversation = new Conversation(async (body, sent) => {
  const path = `/models/${location.pathname.split("/")[2]}/chat`;
  const { model_output, model_input, reward_input, candidates, input_tokens } = await post(path, body);
  const folds = [
    fold(`Candidates and rewards (${candidates.length})`, ranking(candidates)),
    fold(`The exact prompt (${input_tokens} tokens)`, element("pre", "prompt", model_input)),
  ];
  if (reward_input) folds.push(fold("What the reward model read", element("pre", "prompt", reward_input)));
  sent();
  conversation.addReply(model_output, ...folds);
});
