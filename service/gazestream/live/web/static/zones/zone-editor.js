// Drawing, moving and reshaping zones on the stage, by pointer or by keyboard.

import { h, render } from "../shared/dom.js";
import { clamped, existsIn, isDrawn } from "../stage/shapes.js";
import { remove } from "./controls.js";

const SMALLEST = 0.005;
const BACKDROP = 0.8; // a drag on a zone that is larger than this draws inside it
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class ZoneEditor {
  /** "rectangle", "circle" or "polygon" while the user has asked to draw one. */
  tool = null;
  #corner = { index: -1, of: -1 };
  #points = [];
  #pointer = [0.5, 0.5];
  #drag = null;
  #adding = false;
  #handles = h(".handles");

  /** `added` is called when a new zone is finished. */
  constructor(stage, draft, added) {
    Object.assign(this, { stage, draft, added });
    const { element } = stage;
    element.append(this.#handles);
    element.classList.add("editing");
    Object.assign(element, { tabIndex: 0, role: "application", ariaLabel: "Zones" });
    element.onpointerdown = (event) => event.button === 0 && this.#down(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = element.onpointercancel = () => this.#up();
    element.ondblclick = () => this.#closePolygon();
    element.onkeydown = (event) => this.#key(event) !== false && event.preventDefault();
    element.onkeyup = element.onblur = () => this.#drag || this.#release();
  }

  /** The corner of the selected polygon that the keys move, or -1 for the whole zone. */
  get corner() {
    const { index, of } = this.#corner;
    return of === this.draft.index && index < this.draft.selected?.polygon?.length ? index : -1;
  }

  set corner(index) {
    this.#corner = { index, of: this.draft.index };
  }

  choose(tool) {
    [this.tool, this.#points, this.#pointer] = [tool, [], [0.5, 0.5]];
    if (tool) this.draft.index = -1;
  }

  /** Hand the draft to the stage. Call it for each frame. */
  draw() {
    const { stage, draft } = this;
    const drawing = this.tool === "polygon";
    const sketch = this.#points.length ? { name: "", polygon: [...this.#points, this.#pointer] } : null;
    stage.zones = sketch ? [...draft.zones, sketch] : draft.zones;
    stage.selected = sketch ?? draft.selected;
    const points = drawing ? [...this.#points, this.#pointer] : stage.view.corners(draft.selected);
    const active = drawing ? this.#points.length : this.corner;
    const handle = ([x, y], i) => h(i === active ? "i.active" : "i", { "--x": clamped(x), "--y": clamped(y) });
    render(this.#handles, [points, active], () => points.map(handle));
  }

  #at({ clientX, clientY }) {
    const { left, top, width, height } = this.stage.element.getBoundingClientRect();
    return [clamped((clientX - left) / width), clamped((clientY - top) / height)];
  }

  #near(points, [x, y], pixels = 14) {
    const { clientWidth: width, clientHeight: height } = this.stage.element;
    return points.findIndex(([px, py]) => Math.hypot((clamped(px) - x) * width, (clamped(py) - y) * height) < pixels);
  }

  #under(point) {
    const { draft, stage } = this;
    return stage.view.zoneAt(draft.zones.filter((zone) => existsIn(zone, draft.stimulus)), point);
  }

  #isTiny(zone) {
    const [left, top, right, bottom] = this.stage.view.box(zone);
    return Math.min(right - left, bottom - top) < SMALLEST;
  }

  #down(event) {
    const { draft } = this;
    const { view, element } = this.stage;
    element.focus({ preventScroll: true }); // a field that was being typed in is saved
    const start = (this.#pointer = this.#at(event));
    if (this.tool === "polygon") {
      const near = this.#near(this.#points, start);
      if (near < 0) this.#points.push(start);
      else if (near === 0) this.#closePolygon();
      return;
    }
    element.setPointerCapture(event.pointerId);
    draft.held = true;
    const [before, under] = [draft.selected, this.#under(start)];
    this.corner = -1;
    const corner = this.#near(view.corners(before), start);
    if (corner >= 0) {
      this.corner = corner;
      this.#drag = (point) => draft.change(view.withCorner(before, corner, point));
      return;
    }
    draft.index = this.tool ? -1 : draft.zones.indexOf(under);
    const blank = draft.blank();
    let dragged = false;
    this.#drag = (point) => {
      dragged ||= this.#near([start], point, 5) < 0;
      if (!dragged) return; // a click only selects
      if (under && !this.tool && view.area(under) < BACKDROP) return draft.change(view.moved(under, point[0] - start[0], point[1] - start[1]));
      if (!this.#adding) draft.add(blank);
      this.#adding = true;
      draft.change(view[this.tool ?? "rectangle"](blank, start, point));
    };
  }

  #move(event) {
    const { view, element } = this.stage;
    const point = (this.#pointer = this.#at(event));
    if (this.#drag) return this.#drag(point);
    const under = !this.tool && this.#under(point);
    const onCorner = this.#near(view.corners(this.draft.selected), point) >= 0;
    element.style.cursor = onCorner ? "grab" : under && view.area(under) < BACKDROP ? "move" : "";
  }

  #up() {
    if (!this.#drag) return;
    const { draft } = this;
    if (draft.selected && this.#isTiny(draft.selected)) draft.revert();
    else if (this.#adding) this.#finish();
    [this.#drag, this.#adding] = [null, false];
    this.#release();
  }

  #release() {
    if (this.draft.held) this.draft.save();
    this.draft.held = false;
  }

  #closePolygon() {
    if (this.#points.length < 3) return;
    this.draft.add(this.stage.view.polygon(this.draft.blank(), this.#points));
    this.#finish();
  }

  #finish() {
    this.draft.save();
    this.choose(null);
    setTimeout(this.added); // after the click has given the stage the focus
  }

  /** False for a key that means nothing here. */
  #key({ key, shiftKey, ctrlKey, metaKey, altKey }) {
    const zone = this.draft.selected;
    if (ctrlKey || metaKey || altKey) return false;
    if (key === "Escape") [this.tool, this.#points, this.corner] = [null, [], -1];
    else if (this.tool === "polygon") return this.#sketchKey(key, shiftKey);
    else if (!zone) return false;
    else if (key in ARROWS && isDrawn(zone)) this.#nudge(zone, ARROWS[key].map((way) => way / 100), shiftKey);
    else if (key === " " && zone.polygon) this.corner = this.corner + 1 < zone.polygon.length ? this.corner + 1 : -1;
    else if (key === "+" && zone.polygon) this.addCorner();
    else if (key !== "Delete" && key !== "Backspace") return false;
    else if (this.corner >= 0) this.removeCorner();
    else remove(this.draft);
  }

  #sketchKey(key, far) {
    const onCorner = this.#near(this.#points, this.#pointer, 1) >= 0;
    if (key in ARROWS) this.#pointer = this.#pointer.map((at, axis) => clamped(at + ARROWS[key][axis] * (far ? 0.1 : 0.02)));
    else if (key === "Backspace") this.#points.pop();
    else if (key !== " " && key !== "Enter") return false;
    else if (onCorner) this.#closePolygon();
    else this.#points.push(this.#pointer);
  }

  /** It is saved when the key goes up, so a held key is one change to undo. */
  #nudge(zone, [dx, dy], resize) {
    const { view } = this.stage;
    const [x, y] = view.corners(zone)[this.corner] ?? [];
    const changed = this.corner >= 0 ? view.withCorner(zone, this.corner, [x + dx, y + dy]) : view[resize ? "grown" : "moved"](zone, dx, dy);
    this.draft.held = true;
    if (!this.#isTiny(changed)) this.draft.change(changed);
  }

  addCorner() {
    const after = Math.max(this.corner, 0);
    this.draft.change(this.stage.view.withCornerAfter(this.draft.selected, after));
    this.corner = after + 1;
    this.draft.save();
  }

  removeCorner() {
    const zone = this.draft.selected;
    this.draft.change({ ...zone, polygon: zone.polygon.toSpliced(this.corner, 1) });
    this.corner = Math.max(this.corner - 1, 0);
    this.draft.save();
  }
}
