// The selected zone's name, meaning and numbers.

import { field, h, render, setText, show } from "../shared/dom.js";
import { state } from "../shared/store.js";
import { confirmingZone, gestureOf, remove, rename, setConfirmed } from "./controls.js";
import { same } from "./zone-draft.js";

const ROLES = {
  "": "None",
  task: "The task: look here",
  road: "The road",
  mirror: "A mirror",
  instruments: "Instruments",
  cabin: "The cabin",
};
const UNITS = { px: "In pixels.", deg: "In degrees of yaw and pitch." };

const options = (choices) => Object.entries(choices).map(([value, text]) => h("option", { value }, text));

/** Each of the shape's numbers: its label, its value, and the shape with another value. */
function numbersOf({ rect, circle, polygon }, corner) {
  const of = (labels, values, shape) => labels.map((label, i) => [label, values[i], (value) => shape(values.with(i, value))]);
  if (rect) return of(["Left", "Top", "Right", "Bottom"], rect, (rect) => ({ rect }));
  if (circle) return of(["Centre x", "Centre y", "Radius"], circle, (circle) => ({ circle }));
  return corner < 0 ? [] : of(["Corner x", "Corner y"], polygon[corner], (point) => ({ polygon: polygon.with(corner, point) }));
}

export function zoneForm(draft, editor) {
  const values = new WeakMap();

  /** The service's echo of one change must not wipe out the next, which is being typed. */
  function put(input, value = "") {
    const key = JSON.stringify([draft.index, value]);
    if (values.get(input) !== key) input.value = value;
    values.set(input, key);
  }

  const saving = (change) => ({ target }) => {
    if (!draft.selected) return;
    change(target.value, target);
    values.delete(target);
    draft.save();
    update();
  };
  const set = (keys) => draft.change({ ...draft.selected, ...keys });

  const name = h("input", { maxlength: 64, onchange: saving((text) => rename(draft, text)) });
  const stimulus = h("input", { placeholder: "Any", onchange: saving((text) => set({ stimulus: (draft.stimulus = text.trim()) || undefined })) });
  const role = h("select", { onchange: saving((role) => set({ role: role || undefined })) }, options(ROLES));
  const icons = { "": "By its name", ...Object.fromEntries(state.setup.icons.map((icon) => [icon, icon])) };
  const icon = h("select", { onchange: saving((icon) => set({ icon: icon || undefined })) }, options(icons));
  const dwell = h("input", {
    type: "number", min: 0.1, step: 0.1, placeholder: "Off",
    title: "Looking here for this long fires a command, with no confirmation",
    onchange: saving((seconds) => set({ dwell: Number(seconds) || undefined })),
  });
  const confirmed = h("input", { type: "checkbox", onchange: saving((_, { checked }) => setConfirmed(draft, checked)) });
  const corner = h("select", { onchange: () => (editor.corner = Number(corner.value)) });
  const lessCorners = h("button", { onclick: () => editor.removeCorner() }, "Remove corner");
  const corners = h(".toolbar", {}, field("Corner", corner), h("button", { onclick: () => editor.addCorner() }, "Add corner"), lessCorners);
  const [by, numbers, unit, command] = [h("span"), h(".fields.four"), h("p.muted.small"), h("p.muted.small")];
  const [control, iconField] = [h("label.check", {}, confirmed, by), field("Icon on the board", icon)];
  const element = h(
    "section.panel.form",
    { "aria-label": "The selected zone" },
    h(".fields", {}, field("Name", name), field("Only on", stimulus)),
    h(".fields", {}, field("Role in attention", role), field("Dwell, in seconds", dwell)),
    control, iconField, command, corners, numbers, unit,
    h("button.danger", { onclick: () => remove(draft) }, "Delete zone"),
  );

  function numberField([label], i) {
    const onchange = saving((text) => text && set(numbersOf(draft.selected, editor.corner)[i][2](Number(text))));
    return field(label, h("input", { type: "number", step: "any", onchange }));
  }

  function updateCommand(zone) {
    const { wired, home_assistant: assistant } = state.setup;
    const gesture = gestureOf(draft, zone);
    name.readOnly = wired.includes(zone.name);
    confirmed.checked = dwell.disabled = Boolean(gesture);
    setText(by, `A control, confirmed by a look at “${gesture?.zones[1] ?? confirmingZone(draft)}”`);
    show(control, !same(zone.name, confirmingZone(draft)));
    show(iconField, gesture || zone.dwell);
    const sent = assistant ? "It is a trigger in Home Assistant." : "It publishes an event. With home_assistant = true in the config, it is a trigger there too.";
    const wiring = name.readOnly ? "The config says what it does, so its name is fixed." : "Only the config can give it a topic to send to.";
    setText(command, gesture || zone.dwell ? `${sent} ${wiring}` : "");
  }

  function updateShape(zone) {
    const [count, found] = [zone.polygon?.length ?? 0, numbersOf(zone, editor.corner)];
    show(corners, count);
    render(corner, count, () => [h("option", { value: -1 }, "All"), Array.from({ length: count }, (_, i) => h("option", { value: i }, i + 1))]);
    if (corner.value !== String(editor.corner)) corner.value = editor.corner;
    lessCorners.disabled = editor.corner < 0 || count <= 3;
    render(numbers, found.map(([label]) => label), () => found.map(numberField));
    numbers.querySelectorAll("input").forEach((input, i) => put(input, found[i][1]));
    show(numbers, found.length);
    setText(unit, found.length ? (UNITS[zone.unit] ?? "In fractions of the view.") : "");
  }

  function update() {
    const zone = draft.selected;
    show(element, zone);
    if (!zone) return;
    for (const [key, input] of Object.entries({ name, stimulus, dwell, role, icon })) put(input, zone[key]);
    updateCommand(zone);
    updateShape(zone);
  }

  function askName() {
    update();
    name.focus();
    name.select();
  }

  return { element, update, askName };
}
