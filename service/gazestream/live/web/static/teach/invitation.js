// The default model knows only what all labs share, so the page suggests teaching it more.

import { h, render } from "../shared/dom.js";
import { state } from "../shared/store.js";

export function invitation() {
  const element = h(".notices");
  function update() {
    const { teach_invitation: invited, model } = state.setup;
    const known = model.classes.map((name) => `“${name}”`).join(", ");
    const link = () => h("a", { href: "#/teach" }, "Teach it your own tasks");
    render(element, invited && known, () => invited && h("p.notice.invitation", {}, `The model “${model.name}” knows only ${known}. `, link(), ": a minute of each is enough to start."));
  }
  return { element, update };
}
