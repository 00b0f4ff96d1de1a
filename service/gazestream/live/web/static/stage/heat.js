// Where gaze has rested: fixations weighted by duration and blurred, in one hue.

import { isDark } from "../shared/colours.js";

const [COLUMNS, ROWS] = [160, 90];
const SIGMA = 4; // cells: about a degree on a desktop screen
const REACH = 3 * SIGMA;
const RAMPS = { light: [[150, 140, 235], [84, 39, 160]], dark: [[84, 70, 200], [226, 200, 255]] };
const sheet = new OffscreenCanvas(COLUMNS, ROWS);

function density(fixations) {
  const cells = new Float32Array(COLUMNS * ROWS);
  const bell = (distance) => Math.exp(-0.5 * (distance / SIGMA) ** 2);
  const span = (middle, size) => [Math.max(Math.ceil(middle - REACH), 0), Math.min(middle + REACH, size - 1)];
  const across = new Float32Array(COLUMNS);
  for (const fixation of fixations) {
    const [x, y] = [fixation.x * COLUMNS - 0.5, fixation.y * ROWS - 0.5];
    const [[left, right], [top, bottom]] = [span(x, COLUMNS), span(y, ROWS)];
    for (let column = left; column <= right; column++) across[column] = bell(column - x);
    for (let row = top; row <= bottom; row++) {
      const weight = (fixation.end - fixation.start) * bell(row - y);
      for (let column = left; column <= right; column++) cells[row * COLUMNS + column] += weight * across[column];
    }
  }
  return cells;
}

/** An image of the whole view. */
export function heatMap(fixations) {
  const cells = density(fixations);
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
