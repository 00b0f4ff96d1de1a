// The geometry of zones, in fractions of the view.

const rounded = (value) => Math.round(value * 1000) / 1000;

export const clamped = (value) => Math.min(Math.max(value, 0), 1);

export const isDrawn = (zone) => Boolean(zone.rect || zone.polygon);

export function corners({ rect, polygon }) {
  if (!rect) return polygon ?? [];
  const [left, top, right, bottom] = rect;
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

const edges = (points) => points.map((point, i) => [point, points[(i + 1) % points.length]]);

export const area = (zone) =>
  Math.abs(edges(corners(zone)).reduce((sum, [[x0, y0], [x1, y1]]) => sum + x0 * y1 - x1 * y0, 0)) / 2;

function holds(zone, [x, y]) {
  const crossed = ([[x0, y0], [x1, y1]]) => y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  return edges(corners(zone)).filter(crossed).length % 2 === 1;
}

/** As in the engine, the smallest zone wins. */
export const zoneAt = (zones, point) =>
  zones.filter((zone) => holds(zone, point)).sort((a, b) => area(a) - area(b))[0];

export const rectangle = (a, b) => ({ rect: bounds([a, b]).map(rounded), polygon: undefined });

export const polygon = (points) => ({ polygon: points.map((point) => point.map(rounded)), rect: undefined });

function mapped(zone, change) {
  const points = corners(zone).map(change);
  return { ...zone, ...(zone.rect ? rectangle(points[0], points[2]) : polygon(points)) };
}

export const moved = (zone, dx, dy) => mapped(zone, ([x, y]) => [x + dx, y + dy]);

export function stretched(zone, [left, top, right, bottom]) {
  const [l, t, r, b] = bounds(corners(zone));
  return mapped(zone, ([x, y]) => [
    left + ((x - l) / (r - l)) * (right - left),
    top + ((y - t) / (b - t)) * (bottom - top),
  ]);
}

export function withCorner(zone, index, point) {
  const points = corners(zone);
  return { ...zone, ...(zone.rect ? rectangle(points[(index + 2) % 4], point) : polygon(points.with(index, point))) };
}
