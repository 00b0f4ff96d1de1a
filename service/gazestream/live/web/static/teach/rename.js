// A dialog that gives recordings another task or person. A name that is in use merges the two.

import { field, h, setText } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { state } from "../shared/store.js";

const NOUNS = { label: "Task", subject: "Person" };

/** `keys` is which of `label` and `subject` to ask for. Only these `recordings` are changed. */
export function askToRename(title, recordings, keys) {
  const paths = recordings.map(({ path }) => path);
  const others = state.teach.recordings.filter(({ path }) => !paths.includes(path));
  const note = h("p.muted.small", { role: "status" });
  const inputs = keys.map((key) => {
    const known = [...new Set(others.map((recording) => recording[key]))];
    function oninput({ target }) {
      const twin = known.find((name) => name.toLowerCase() === target.value.trim().toLowerCase());
      setText(note, twin ? `This will be merged with “${twin}”.` : "");
    }
    const input = h("input", { name: key, value: recordings[0][key], required: true, maxlength: 200, list: `known-${key}`, autocomplete: "off", oninput });
    return [field(NOUNS[key], input), h("datalist", { id: `known-${key}` }, known.map((value) => h("option", { value })))];
  });

  async function onsubmit(event) {
    event.preventDefault();
    const names = Object.fromEntries(new FormData(event.target));
    dialog.close();
    await act("rename", { paths, ...names });
  }
  const buttons = h(".toolbar", {}, h("button.primary", {}, "Save"), h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("form.form", { onsubmit }, h("h2", {}, title), inputs, note, buttons));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  dialog.querySelector("input").select();
}
