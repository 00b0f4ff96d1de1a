// Seconds of fixation in each cell of the view. The service sums the past, and the page adds to it.

export const [COLUMNS, ROWS] = [160, 90]; // as in history/views.py

export function heatOf({ fixations, cells, seconds }) {
  const heat = { fixations, cells: new Float32Array(COLUMNS * ROWS) };
  cells.forEach((cell, i) => (heat.cells[cell] = seconds[i]));
  return heat;
}

export function addToHeat(heat, { x, y, start, end }) {
  heat.fixations++;
  if (x >= 0 && x < 1 && y >= 0 && y < 1) heat.cells[Math.floor(y * ROWS) * COLUMNS + Math.floor(x * COLUMNS)] += end - start;
}
