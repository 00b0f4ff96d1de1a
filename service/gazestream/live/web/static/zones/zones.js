// The zones, over live gaze.

import { field, h, panel, render, setText, show } from "../shared/dom.js";
import { streamPicker } from "../shared/picker.js";
import { state } from "../shared/store.js";
import { pictureButton } from "../stage/picture.js";
import { isDrawn, rectangle } from "../stage/shapes.js";
import { Stage } from "../stage/stage.js";
import { Draft } from "./zone-draft.js";
import { ZoneEditor } from "./zone-editor.js";
import { zoneForm } from "./zone-form.js";

const HINTS = {
  null: "Drag on empty space to draw a zone. Drag a zone to move it, or a corner to reshape it. Arrow keys work too.",
  rectangle: "Drag from one corner to the other.",
  polygon: "Click each corner, then the first again. Escape cancels.",
};

export function zonesView() {
  const [stage, draft, picker, picture] = [new Stage(), new Draft(), streamPicker(), pictureButton()];
  stage.layers = { heat: true, zones: true };
  const form = zoneForm(draft);
  const editor = state.teach && new ZoneEditor(stage, draft, form.rename);
  const [list, hint] = [h("ul.zone-list"), h("p.muted.small")];

  function pick(tool, event) {
    const byKeyboard = event.detail === 0;
    editor.choose(editor.tool === tool || byKeyboard ? null : tool);
    if (!byKeyboard) return stage.element.focus();
    draft.add(rectangle([0.4, 0.4], [0.6, 0.6]));
    draft.save();
    form.rename();
  }
  const tools = Object.entries({ rectangle: "Rectangle", polygon: "Polygon" }).map(([tool, text]) =>
    h("button", { onclick: (event) => pick(tool, event), "data-tool": tool }, `+ ${text}`),
  );
  const undo = h("button", { onclick: () => draft.undo() }, "Undo");

  function row(zone, i) {
    const notes = [!isDrawn(zone) && "by name only", zone.role, zone.dwell && `dwell ${zone.dwell} s`];
    const attributes = { onclick: () => (draft.index = i), "aria-pressed": String(i === draft.index), "data-key": `zone-${i}` };
    return h("li", {}, h("button", attributes, h("span", {}, zone.name), h("span.muted.small", {}, notes.filter(Boolean).join(" · "))));
  }

  function update(now) {
    draft.follow();
    for (const part of [picker, picture]) part.update();
    stage.update(picker.stream(), now);
    const key = [draft.index, draft.zones.map(({ name, role, dwell }) => [name, role, dwell])];
    render(list, key, () => (draft.zones.length ? draft.zones.map(row) : h("li.muted", {}, "None yet. A zone names the place of each fixation, can mark what a viewer should watch, and can be a button for the eyes.")));
    show(form.element, editor && draft.selected);
    if (!editor) return;
    form.update();
    setText(hint, HINTS[editor.tool]);
    undo.disabled = !draft.canUndo;
    for (const button of tools) button.ariaPressed = button.dataset.tool === editor.tool;
  }

  function draw(now) {
    editor?.draw();
    stage.draw(picker.stream(), now);
  }

  const lead = editor
    ? "Changes are live at once, for every stream. They last until the service stops, so export them for your config."
    : "These zones come from the config.";
  const toolbar = h(".toolbar", {}, editor && [tools, undo], h("span.gap"), field("Gaze of", picker.element), picture.element);
  const element = h(
    "div",
    {},
    h(".heading", {}, h("div", {}, h("h1", {}, "Zones"), h("p.muted", {}, lead)), h("a.button.primary", { href: "api/zones.toml", download: "zones.toml" }, "Export TOML")),
    h(".stream", {}, h("section.panel.view", {}, toolbar, stage.element, hint), h(".side", {}, panel("All zones", list), form.element)),
  );
  return { element, update, draw };
}
