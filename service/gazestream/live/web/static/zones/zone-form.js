// The selected zone's name, meaning and edges.

import { field, h, show } from "../shared/dom.js";
import { bounds, corners, isDrawn, stretched } from "../stage/shapes.js";

const ROLES = {
  "": "None",
  task: "The task: look here",
  road: "The road",
  mirror: "A mirror",
  instruments: "Instruments",
  cabin: "The cabin",
};

export function zoneForm(draft) {
  let shown = null;
  let shownIndex = -1;

  const setting = (change) => ({ target }) => {
    if (!draft.selected) return;
    draft.change(change(draft.selected, target.value));
    update();
    draft.save();
  };
  const name = h("input", { maxlength: 64, onchange: setting((zone, name) => ({ ...zone, name })) });
  const dwell = h("input", {
    type: "number", min: 0.1, step: 0.1, placeholder: "Off",
    title: "Looking here for this long fires a command",
    onchange: setting((zone, seconds) => ({ ...zone, dwell: Number(seconds) || undefined })),
  });
  const role = h(
    "select",
    { onchange: setting((zone, role) => ({ ...zone, role: role || undefined })) },
    Object.entries(ROLES).map(([value, text]) => h("option", { value }, text)),
  );
  const sides = ["Left", "Top", "Right", "Bottom"].map((text, i) => {
    const onchange = setting((zone, value) => stretched(zone, bounds(corners(zone)).with(i, Number(value))));
    return field(text, h("input", { type: "number", step: "any", onchange }));
  });
  const edges = h(".fields.four", {}, sides);
  const element = h(
    "section.panel.form",
    {},
    field("Name", name),
    h(".fields", {}, field("Role in attention", role), field("Dwell, in seconds", dwell)),
    edges,
    h("button.danger", { onclick: () => draft.remove() }, "Delete zone"),
  );

  function update() {
    const zone = draft.selected;
    show(element, zone);
    if (!zone || zone === shown) return;
    // The service's echo of one change must not wipe out the next, which is being typed.
    const same = shownIndex === draft.index;
    const put = (input, value, before) => (same && value === before) || (input.value = value ?? "");
    for (const [key, input] of Object.entries({ name, dwell, role })) put(input, zone[key], shown?.[key]);
    const [box, before] = [zone, shown ?? {}].map((one) => bounds(corners(one)));
    if (isDrawn(zone)) sides.forEach((side, i) => put(side.lastChild, box[i], before[i]));
    show(edges, isDrawn(zone));
    [shown, shownIndex] = [zone, draft.index];
  }

  function rename() {
    update();
    name.focus();
    name.select();
  }

  return { element, update, rename };
}
