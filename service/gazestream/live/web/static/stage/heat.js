// Where gaze has rested: fixations weighted by duration and blurred, in one hue.

import { isDark } from "../shared/colours.js";
import { COLUMNS, ROWS } from "../shared/heat-cells.js";

const SIGMA = 4; // cells: about a degree on a desktop screen
const REACH = 3 * SIGMA;
const BELL = Array.from({ length: REACH + 1 }, (_, distance) => Math.exp(-0.5 * (distance / SIGMA) ** 2));
const RAMPS = { light: [[150, 140, 235], [84, 39, 160]], dark: [[84, 70, 200], [226, 200, 255]] };
const sheet = new OffscreenCanvas(COLUMNS, ROWS);

/** Blurred along one axis, which has `size` cells that lie `stride` apart. */
function blurred(cells, size, stride) {
  const result = new Float32Array(cells.length);
  cells.forEach((value, i) => {
    if (!value) return;
    const place = Math.floor(i / stride) % size;
    for (let k = Math.max(-REACH, -place); k <= Math.min(REACH, size - 1 - place); k++) result[i + k * stride] += value * BELL[Math.abs(k)];
  });
  return result;
}

/** An image of the whole view. */
export function heatMap(heat) {
  const cells = blurred(blurred(heat.cells, COLUMNS, 1), ROWS, COLUMNS);
  const most = cells.reduce((a, b) => Math.max(a, b), 2);
  const [low, high] = RAMPS[isDark() ? "dark" : "light"];
  const image = new ImageData(COLUMNS, ROWS);
  cells.forEach((value, i) => {
    const share = value / most;
    for (let k = 0; k < 3; k++) image.data[4 * i + k] = low[k] + (high[k] - low[k]) * share;
    image.data[4 * i + 3] = 150 * share ** 0.75;
  });
  sheet.getContext("2d").putImageData(image, 0, 0);
  return sheet;
}
