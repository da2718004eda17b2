// Installs the character cards that an admin chooses. The page's list of them refreshes by itself.
import { byId, element, messageOf, postCard } from "./dom.js";

const input = byId("cards", HTMLInputElement);
const results = byId("card-results", HTMLElement);

/**
 * @param {File} file
 * @returns {Promise<HTMLElement>}
 */
async function install(file) {
  try {
    const { name, replaced, warnings } = await postCard("/admin/characters", file);
    return element("p", "quiet", [`${replaced ? "Replaced" : "Installed"} ${name}.`, ...warnings].join(" "));
  } catch (error) {
    return element("p", "bad", `${file.name} was not installed. ${messageOf(error)}`);
  }
}

input.addEventListener("change", async () => {
  results.replaceChildren();
  for (const file of [...(input.files ?? [])]) results.append(await install(file));
  input.value = "";
});
