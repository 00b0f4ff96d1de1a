// What the service keeps of the user's edits: the way back to the config's zones, and from there.

import { h, render } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { state } from "../shared/store.js";

function listed(names) {
  const shown = names.slice(0, 5).map((name) => `“${name}”`).join(", ");
  return names.length > 5 ? `${shown} and ${names.length - 5} more` : shown;
}

export function keptEdits() {
  const button = (action, text, sure = () => true) =>
    h("button", { onclick: ({ detail }) => detail < 2 && sure() && act(action, { revision: state.setup.edits.revision }) }, text);
  const [notices, reset] = [h(".notices", { role: "status" }), button("reset", "Reset to the config")];

  const offered = (names) =>
    h(
      ".notice.toolbar",
      {},
      h("span.gap", {}, `Your earlier edits${names.length ? ` of ${listed(names)}` : ""} are set aside, after a reset or a change of the config’s zones.`),
      button("bring-back", "Bring them back"),
      button("discard", "Discard them", () => confirm("Discard these edits? This cannot be undone.")),
    );

  function update() {
    const { edits, pictures, problem } = state.setup;
    reset.hidden = !edits;
    reset.disabled = !edits?.edited.length && !Object.keys(pictures).length;
    render(notices, [edits?.offer, problem], () => [problem && h("p.notice.bad", {}, problem), edits?.offer && offered(edits.offer)]);
  }

  return { notices, reset, update };
}
