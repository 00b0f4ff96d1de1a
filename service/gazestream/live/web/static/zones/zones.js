// The zones of the chosen stream, over its gaze.

import { field, h, panel, render, setText } from "../shared/dom.js";
import { reach, streamPicker } from "../shared/picker.js";
import { state } from "../shared/store.js";
import { byName } from "../shared/words.js";
import { pictureButton } from "../stage/picture.js";
import { existsIn, isDrawn } from "../stage/shapes.js";
import { Stage } from "../stage/stage.js";
import { addControl, gestureOf } from "./controls.js";
import { keptEdits } from "./kept.js";
import { Draft } from "./zone-draft.js";
import { ZoneEditor } from "./zone-editor.js";
import { zoneForm } from "./zone-form.js";

const ANOTHER = "\t"; // no stimulus has this name
const HINTS = {
  rectangle: "Drag from one corner to the other.",
  circle: "Drag from the centre outwards.",
  polygon: "Click each corner, then the first again. Or move with the arrow keys and press Enter at each corner, and twice at the last. Escape cancels.",
};

function hintFor({ tool, corner }, zone) {
  if (tool) return HINTS[tool];
  if (corner >= 0) return `Arrow keys move corner ${corner + 1}. Space takes the next, + adds one, Delete removes it, and Escape takes the whole zone.`;
  if (!zone) return "Drag on empty space to draw a zone. Drag a zone to move it, or a corner to reshape it.";
  return `Drag the zone or a corner. With the view focused, arrow keys move it, and with Shift resize it.${zone.polygon ? " Space takes a corner." : ""}`;
}

function stimulusPicker(draft) {
  function onchange() {
    const name = element.value === ANOTHER ? prompt("The stimulus’s name, as your experiment’s markers give it:")?.trim() : element.value;
    [draft.stimulus, draft.index] = [name ?? draft.stimulus, -1];
  }
  const element = h("select", { onchange });

  function update(stream) {
    const known = [draft.stimulus, stream?.stimulus, ...Object.keys(state.setup.pictures), ...draft.zones.map((zone) => zone.stimulus)];
    const names = [...new Set(known.filter(Boolean))].sort(byName);
    const option = (value, text = value) => h("option", { value }, text);
    render(element, names, () => [option("", "Any"), names.map((name) => option(name)), option(ANOTHER, "Another…")]);
    if (element.value !== draft.stimulus) element.value = draft.stimulus;
  }
  return { element, update };
}

export function zonesView() {
  const [stage, draft, picker, picture, kept] = [new Stage(), new Draft(), streamPicker(), pictureButton(), keptEdits()];
  stage.layers = { heat: true, zones: true };
  const stimuli = stimulusPicker(draft);
  const editor = state.setup.edits && new ZoneEditor(stage, draft, () => form.askName());
  const form = editor && zoneForm(draft, editor);
  const [list, lead, hint] = [h("ul.zone-list"), h("p.muted"), h("p.muted.small", { id: "zone-hint", role: "status" })];
  stage.element.setAttribute("aria-describedby", hint.id);

  function added() {
    editor.choose(null);
    draft.save();
    form.askName();
  }

  /** From the keyboard, a rectangle or circle starts in the middle. */
  function pick(tool, { detail: clicks }) {
    if (clicks || tool === "polygon") {
      editor.choose(editor.tool === tool ? null : tool);
      return stage.element.focus();
    }
    draft.add(stage.view[tool](draft.blank(), tool === "circle" ? [0.5, 0.5] : [0.4, 0.4], [0.6, 0.6]));
    added();
  }
  const tools = Object.entries({ rectangle: "Rectangle", circle: "Circle", polygon: "Polygon" }).map(([tool, text]) =>
    h("button", { onclick: (event) => pick(tool, event), "data-tool": tool }, `+ ${text}`),
  );
  const control = h("button", { onclick: () => added(addControl(draft, stage.view)), title: "A button for the eyes: look at it, then at a zone that confirms" }, "+ Control");
  const undo = h("button", { onclick: () => draft.undo() }, "Undo");

  function notesOn(zone) {
    const notes = [!isDrawn(zone) && "by name only", gestureOf(draft, zone) && "control", zone.role, zone.dwell && `dwell ${zone.dwell} s`];
    return notes.filter(Boolean).join(" · ");
  }

  function row([i, name, notes]) {
    const attributes = { onclick: () => (draft.index = i), "aria-pressed": String(i === draft.index), "data-key": `zone-${i}` };
    return h("li", {}, h("button", attributes, h("span", {}, name), h("span.muted.small", {}, notes)));
  }

  function update(now) {
    picker.update();
    draft.follow();
    stimuli.update(picker.stream());
    stage.stimulus = draft.stimulus;
    stage.update(picker.stream(), now);
    picture.update(draft);
    kept.update();
    const rows = draft.zones.flatMap((zone, i) => (existsIn(zone, draft.stimulus) ? [[i, zone.name, notesOn(zone)]] : []));
    const none = draft.zones.length ? "None here. Choose another stimulus." : "None yet. A zone names the place of each fixation, can mark what a viewer should watch, and can be a button for the eyes.";
    render(list, [draft.index, rows, none], () => (rows.length ? rows.map(row) : h("li.muted", {}, none)));
    setText(lead, editor ? `Changes are live at once for ${reach()}, and are kept across restarts.` : `The config gives these zones to ${reach()}.`);
    if (!editor) return;
    form.update();
    setText(hint, hintFor(editor, draft.selected));
    undo.disabled = !draft.canUndo;
    for (const button of tools) button.ariaPressed = button.dataset.tool === editor.tool;
  }

  function draw(now) {
    editor?.draw();
    stage.draw(picker.stream(), now);
  }

  const download = h("a.button.primary", { href: "api/zones.toml", download: "gazestream.toml", title: "The whole config, with these zones" }, "Export TOML");
  const choices = h(".toolbar", {}, field("Gaze of", picker.element), field("Stimulus", stimuli.element), h("span.gap"), picture.element);
  const element = h(
    ".zones",
    {},
    h(".heading", {}, h("div", {}, h("h1", {}, "Zones"), lead), h(".toolbar", {}, kept.reset, download)),
    kept.notices,
    h(
      ".stream",
      {},
      h("section.panel.view", {}, choices, editor && h(".toolbar", {}, tools, control, undo), stage.element, hint),
      h(".side", {}, panel("All zones", list), form?.element),
    ),
  );
  return { element, update, draw };
}
