// Drawing, moving and reshaping zones on the stage, by pointer or by keyboard.

import { h, render } from "../shared/dom.js";
import { area, bounds, clamped, corners, isDrawn, moved, polygon, rectangle, stretched, withCorner, zoneAt } from "../stage/shapes.js";

const SMALLEST = 0.015;
const BACKDROP = 0.8; // a drag on a zone that is larger than this draws inside it
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function isTiny(zone) {
  const [left, top, right, bottom] = bounds(corners(zone));
  return Math.min(right - left, bottom - top) < SMALLEST;
}

export class ZoneEditor {
  /** "rectangle" or "polygon" while the user has asked to draw one. */
  tool = null;
  #points = [];
  #pointer = null;
  #drag = null;
  #adding = false;
  #handles = h(".handles");

  /** `added` is called when a new zone is finished. */
  constructor(stage, draft, added) {
    Object.assign(this, { stage, draft, added });
    const { element } = stage;
    element.append(this.#handles);
    element.classList.add("editing");
    Object.assign(element, { tabIndex: 0, role: "application", ariaLabel: "Zones. Arrow keys move the selected one, and with Shift resize it." });
    element.onpointerdown = (event) => event.button === 0 && this.#down(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = element.onpointercancel = () => this.#up();
    element.ondblclick = () => this.#closePolygon();
    element.onkeydown = (event) => this.#key(event);
    element.onkeyup = (event) => event.key in ARROWS && draft.save();
  }

  choose(tool) {
    this.tool = tool;
    this.#points = [];
    if (tool) this.draft.index = -1;
  }

  /** Hand the draft to the stage. Call it for each frame. */
  draw() {
    const { stage, draft } = this;
    const sketch = this.#points.length ? { name: "", polygon: [...this.#points, this.#pointer] } : null;
    stage.zones = sketch ? [...draft.zones, sketch] : draft.zones;
    stage.selected = sketch ?? draft.selected;
    const points = sketch ? this.#points : corners(draft.selected ?? {});
    render(this.#handles, points, () => points.map(([x, y]) => h("i", { "--x": clamped(x), "--y": clamped(y) })));
  }

  #at({ clientX, clientY }) {
    const { left, top, width, height } = this.stage.element.getBoundingClientRect();
    return [clamped((clientX - left) / width), clamped((clientY - top) / height)];
  }

  #near(points, [x, y]) {
    const { clientWidth: width, clientHeight: height } = this.stage.element;
    return points.findIndex(([px, py]) => Math.hypot((clamped(px) - x) * width, (clamped(py) - y) * height) < 14);
  }

  #down(event) {
    const { draft } = this;
    this.stage.element.focus({ preventScroll: true }); // a field that was being typed in is saved
    const start = (this.#pointer = this.#at(event));
    if (this.tool === "polygon") {
      const near = this.#near(this.#points, start);
      if (near < 0) this.#points.push(start);
      else if (near === 0) this.#closePolygon();
      return;
    }
    this.stage.element.setPointerCapture(event.pointerId);
    draft.held = true;
    const [before, under] = [draft.selected, zoneAt(draft.zones, start)];
    const corner = this.#near(corners(before ?? {}), start);
    if (corner >= 0) {
      this.#drag = (point) => draft.change(withCorner(before, corner, point));
      return;
    }
    draft.index = this.tool ? -1 : draft.zones.indexOf(under);
    this.#drag = (point) => {
      const [dx, dy] = [point[0] - start[0], point[1] - start[1]];
      if (!this.#adding && Math.hypot(dx, dy) < 0.005) return; // a click that only selects
      if (under && !this.tool && area(under) < BACKDROP) return draft.change(moved(under, dx, dy));
      if (!this.#adding) draft.add({});
      this.#adding = true;
      draft.change({ ...draft.selected, ...rectangle(start, point) });
    };
  }

  #move(event) {
    const point = (this.#pointer = this.#at(event));
    if (this.#drag) return this.#drag(point);
    const under = !this.tool && zoneAt(this.draft.zones, point);
    const onCorner = this.#near(corners(this.draft.selected ?? {}), point) >= 0;
    this.stage.element.style.cursor = onCorner ? "grab" : under && area(under) < BACKDROP ? "move" : "";
  }

  #up() {
    if (!this.#drag) return;
    const { draft } = this;
    if (draft.selected && isTiny(draft.selected)) draft.revert();
    else if (this.#adding) this.#finish();
    else draft.save();
    this.#drag = null;
    this.#adding = draft.held = false;
  }

  #closePolygon() {
    if (this.#points.length < 3) return;
    this.draft.add(polygon(this.#points));
    this.#finish();
  }

  #finish() {
    this.draft.save();
    this.choose(null);
    setTimeout(this.added); // after the click has given the stage the focus
  }

  #key(event) {
    const { draft } = this;
    const zone = draft.selected;
    if (event.key === "Escape") this.choose(null);
    else if (event.key === "Enter") this.#closePolygon();
    else if (zone && ["Delete", "Backspace"].includes(event.key)) draft.remove();
    else if (zone && isDrawn(zone) && event.key in ARROWS) {
      event.preventDefault();
      const [dx, dy] = ARROWS[event.key].map((way) => way / 100);
      const [left, top, right, bottom] = bounds(corners(zone));
      const changed = event.shiftKey ? stretched(zone, [left, top, right + dx, bottom + dy]) : moved(zone, dx, dy);
      if (!isTiny(changed)) draft.change(changed);
    }
  }
}
