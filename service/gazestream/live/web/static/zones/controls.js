// A control is a zone, and a gesture of the same name that looks at it and then at a zone that confirms.

import { state } from "../shared/store.js";
import { isDrawn } from "../stage/shapes.js";
import { same } from "./zone-draft.js";

const CONFIRM = { name: "confirm", rect: [0.78, 0.05, 0.96, 0.3] };
const [WIDTH, HEIGHT] = [0.17, 0.22]; // on a usual screen, over 6° each way

const isConfirmed = ({ name, zones }) => zones.length === 2 && same(name, zones[0]);

export const gestureOf = (draft, zone) => draft.gestures.find((gesture) => isConfirmed(gesture) && same(gesture.name, zone.name));

/** New controls are confirmed and timed as the first one is. */
const pattern = (draft) => draft.gestures.find(isConfirmed) ?? state.setup.confirmed;

export const confirmingZone = (draft) => pattern(draft).zones[1];

/** Give the selected zone a confirmed command, or take that away. */
export function setConfirmed(draft, confirmed) {
  const [zone, by, like] = [draft.selected, confirmingZone(draft), pattern(draft)];
  const own = gestureOf(draft, zone);
  draft.gestures = draft.gestures.filter((gesture) => gesture !== own);
  if (!confirmed) return;
  if (zone.dwell) draft.change({ ...zone, dwell: undefined });
  if (!draft.zones.some(({ name }) => same(name, by))) draft.zones = [...draft.zones, CONFIRM];
  draft.gestures = [...draft.gestures, { ...like, name: zone.name, zones: [zone.name, by] }];
}

/** In a free place along the bottom or else the top, where idle eyes seldom rest. */
export function addControl(draft, view) {
  const taken = [...draft.zones, CONFIRM].filter((zone) => isDrawn(zone) && view.area(zone) < 0.5).map((zone) => view.box(zone));
  const isFree = ([x, y]) => taken.every(([left, top, right, bottom]) => left > x + WIDTH || right < x || top > y + HEIGHT || bottom < y);
  const places = [0.72, 0.06, 0.39].flatMap((y) => [0.05, 0.29, 0.54, 0.78].map((x) => [x, y]));
  const [x, y] = places.find(isFree) ?? [0.4, 0.4];
  draft.add(view.rectangle(draft.blank("control"), [x, y], [x + WIDTH, y + HEIGHT]));
  setConfirmed(draft, true);
}

const hasNamesake = (draft, zone) => draft.zones.some((other) => other !== zone && same(other.name, zone.name));

/** The gestures that look at the selected zone follow its new name. */
export function rename(draft, name) {
  const zone = draft.selected;
  const own = gestureOf(draft, zone);
  const uses = (gesture) => !hasNamesake(draft, zone) && gesture.zones.some((step) => same(step, zone.name));
  const renamed = (gesture) => ({
    ...gesture,
    name: gesture === own ? name : gesture.name,
    zones: gesture.zones.map((step) => (same(step, zone.name) ? name : step)),
  });
  draft.gestures = draft.gestures.map((gesture) => (uses(gesture) ? renamed(gesture) : gesture));
  draft.change({ ...zone, name });
}

/** With its own gesture. If another gesture needs the zone, the service refuses and says which. */
export function remove(draft) {
  const zone = draft.selected;
  if (!hasNamesake(draft, zone)) setConfirmed(draft, false);
  draft.zones = draft.zones.filter((other) => other !== zone);
  draft.index = -1;
  draft.save();
}
