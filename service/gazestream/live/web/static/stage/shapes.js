// The geometry of zones. Points are fractions of the view; a zone keeps its own unit.

const ROUND = 48; // corners with which a circle is drawn
const DIGITS = { px: 0, deg: 1 };

export const clamped = (value) => Math.min(Math.max(value, 0), 1);

export const isDrawn = (zone) => Boolean(zone.rect || zone.polygon || zone.circle);

export const existsIn = (zone, stimulus) => !zone.stimulus || zone.stimulus === stimulus;

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

const edges = (points) => points.map((point, i) => [point, points[(i + 1) % points.length]]);

const rounded = (zone, value) => Number(value.toFixed(DIGITS[zone.unit] ?? 3));

/** A screen or scene camera: its size in degrees and, if known, in pixels. */
export class View {
  constructor(fov, screen) {
    this.fov = fov;
    this.size = screen ?? fov;
  }

  /** How many of the zone's unit span the view, and at which fraction their zero lies. */
  #unit({ unit }) {
    if (unit === "deg") return [this.fov[0], -this.fov[1], 0.5];
    return unit ? [...this.size, 0] : [1, 1, 0];
  }

  #fractions(zone, [x, y]) {
    const [width, height, zero] = this.#unit(zone);
    return [x / width + zero, y / height + zero];
  }

  #own(zone, [x, y]) {
    const [width, height, zero] = this.#unit(zone);
    return [(x - zero) * width, (y - zero) * height].map((value) => rounded(zone, value));
  }

  /** A circle's radius, as fractions of the width and of the height. */
  #radii(zone, radius = zone.circle[2]) {
    const [width, height] = this.#unit(zone);
    return [radius / width, zone.unit ? radius / Math.abs(height) : (radius * this.size[0]) / this.size[1]];
  }

  #around(zone, count) {
    const [[x, y], [across, down]] = [this.#fractions(zone, zone.circle), this.#radii(zone)];
    const angles = Array.from({ length: count }, (_, i) => (2 * Math.PI * i) / count);
    return angles.map((angle) => [x + across * Math.cos(angle), y + down * Math.sin(angle)]);
  }

  /** The points by which a zone is reshaped. */
  corners(zone) {
    if (zone?.circle) return this.#around(zone, 4);
    if (!zone?.rect) return zone?.polygon?.map((point) => this.#fractions(zone, point)) ?? [];
    const [left, top, right, bottom] = zone.rect;
    return [[left, top], [right, top], [right, bottom], [left, bottom]].map((point) => this.#fractions(zone, point));
  }

  outline(zone) {
    return zone.circle ? this.#around(zone, ROUND) : this.corners(zone);
  }

  box(zone) {
    return bounds(this.corners(zone));
  }

  area(zone) {
    return Math.abs(edges(this.outline(zone)).reduce((sum, [[x0, y0], [x1, y1]]) => sum + x0 * y1 - x1 * y0, 0)) / 2;
  }

  /** As in the engine, the smallest zone wins. */
  zoneAt(zones, [x, y]) {
    const crossed = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
    const holding = zones.filter((zone) => edges(this.outline(zone)).filter(crossed).length % 2);
    return holding.sort((a, b) => this.area(a) - this.area(b))[0];
  }

  /** The zone as a rectangle between two points. */
  rectangle(zone, a, b) {
    return { ...zone, rect: bounds([this.#own(zone, a), this.#own(zone, b)]) };
  }

  polygon(zone, points) {
    return { ...zone, polygon: points.map((point) => this.#own(zone, point)) };
  }

  /** The zone as a circle about `centre`, through `point`. */
  circle(zone, centre, point) {
    const [across, down] = this.#radii(zone, 1);
    const radius = Math.hypot((point[0] - centre[0]) / across, (point[1] - centre[1]) / down);
    return { ...zone, circle: [...this.#own(zone, centre), rounded(zone, radius)] };
  }

  /** Only the step is rounded, so the zone keeps its exact size. */
  moved(zone, dx, dy) {
    const [width, height] = this.#unit(zone);
    const step = [dx * width, dy * height].map((value) => rounded(zone, value));
    const shift = (value, i) => Number((value + step[i % 2]).toFixed(9));
    if (zone.circle) return { ...zone, circle: [...zone.circle.slice(0, 2).map(shift), zone.circle[2]] };
    return zone.rect ? { ...zone, rect: zone.rect.map(shift) } : { ...zone, polygon: zone.polygon.map((point) => point.map(shift)) };
  }

  /** Wider and higher by this much. A circle grows about its centre, and others to the right and down. */
  grown(zone, dx, dy) {
    const [left, top, right, bottom] = this.box(zone);
    if (zone.circle) return this.withCorner(zone, 0, [right + dx + dy, (top + bottom) / 2]);
    if (zone.rect) return this.rectangle(zone, [left, top], [right + dx, bottom + dy]);
    const stretch = ([x, y]) => [x + (dx * (x - left)) / (right - left), y + (dy * (y - top)) / (bottom - top)];
    return this.polygon(zone, this.corners(zone).map(stretch));
  }

  withCorner(zone, index, point) {
    if (zone.polygon) return { ...zone, polygon: zone.polygon.with(index, this.#own(zone, point)) };
    if (zone.rect) return this.rectangle(zone, this.corners(zone)[(index + 2) % 4], point);
    const radius = this.circle(zone, this.#fractions(zone, zone.circle), point).circle[2];
    return { ...zone, circle: zone.circle.with(2, radius) };
  }

  /** With a new corner half-way from this one to the next. */
  withCornerAfter(zone, index) {
    const [[x0, y0], [x1, y1]] = edges(this.corners(zone))[index];
    return { ...zone, polygon: zone.polygon.toSpliced(index + 1, 0, this.#own(zone, [(x0 + x1) / 2, (y0 + y1) / 2])) };
  }
}
