// One colour for each class, in every view, and the theme's colours for canvases.

import { state } from "./store.js";

const SLOTS = 8; // --class-0 and on: Okabe and Ito's set, which the colour-blind can tell apart
let slots = new Map();
let source = [];

/** A class keeps its colour from model to model, and shares none within one while there are enough. */
function assign() {
  const { setup, teach } = state;
  const tasks = [teach?.estimate?.recordings, teach?.recordings, teach?.lessons].flatMap((list) => list ?? []).map((r) => r.label);
  slots = new Map();
  for (const group of [teach?.first_classes, tasks, ...(setup?.classes ?? []), teach?.estimate?.classes]) {
    for (const name of group ?? []) {
      if (slots.has(name)) continue;
      const uses = Array(SLOTS).fill(0);
      for (const [other, slot] of slots) uses[slot] += group.includes(other) ? 1000 : 1;
      slots.set(name, uses.indexOf(Math.min(...uses)));
    }
  }
}

function variable(label) {
  if (source[0] !== state.setup || source[1] !== state.teach) assign();
  source = [state.setup, state.teach];
  return slots.has(label) ? `class-${slots.get(label)}` : "none";
}

export const classColour = (label) => `var(--${variable(label)})`;

export const classPaint = (label) => paint(variable(label));

const paints = new Map();
export const theme = { version: 0 };

/** A variable of the style sheet, as a canvas can use it. */
export function paint(name) {
  if (!paints.has(name)) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `var(--${name})`;
    paints.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return paints.get(name);
}

const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => (localStorage.theme ?? (system.matches ? "dark" : "light")) === "dark";

function applyTheme() {
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
  paints.clear();
  theme.version++;
}

export function switchTheme() {
  if (isDark() !== system.matches) delete localStorage.theme;
  else localStorage.theme = isDark() ? "light" : "dark";
  applyTheme();
}

system.addEventListener("change", applyTheme);
applyTheme();
