// The keyboard on a trial's voting page. The page is a plain form, and works without this.
import { pressByShortcut } from "./dom.js";

const note = document.getElementById("note");
pressByShortcut([...document.querySelectorAll("button")], () => true);

document.addEventListener("keydown", (event) => {
  if (!note || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === note) {
    if (event.key === "Escape") note.blur();
  } else if (event.key.toLowerCase() === "n") {
    event.preventDefault();
    note.focus();
  }
});
