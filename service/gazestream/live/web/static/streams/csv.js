// A stream's predictions as CSV, in which no name can run as a spreadsheet's formula.

const FORMULA = /^'*\s*[=+\-@\t\r]/; // as in recordings/cells.py

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = FORMULA.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function predictionsCsv(predictions) {
  const classes = [...new Set(predictions.flatMap(({ probabilities }) => Object.keys(probabilities)))];
  const keys = ["stream", "t", "label", "confidence", "reason"];
  const header = [...keys, ...classes.map((name) => `p_${name}`)];
  const shares = ({ probabilities }) => classes.map((name) => (Object.hasOwn(probabilities, name) ? probabilities[name] : null));
  const rows = predictions.map((p) => [...keys.map((key) => p[key]), ...shares(p)]);
  return [header, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}
