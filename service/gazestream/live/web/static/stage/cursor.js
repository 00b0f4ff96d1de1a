// Where gaze is now, with a short trail. These are elements, as moving one repaints no canvas.

import { h, show } from "../shared/dom.js";
import { clamped } from "./shapes.js";

const DOTS = 8;
const FRESH_MS = 700;

export function gazeCursor() {
  const marks = [h("i.ring"), ...Array.from({ length: DOTS }, (_, i) => h("i", { "--age": i / DOTS }))];
  const drawn = [];

  function draw(gaze, now, place) {
    const trail = gaze.slice(-marks.length).reverse();
    marks.forEach((mark, i) => {
      const sample = trail[i];
      const seen = sample && sample.x !== null && sample.y !== null && now - sample.at < FRESH_MS;
      show(mark, seen);
      if (!seen || drawn[i] === sample) return;
      const { x, y } = (drawn[i] = sample);
      const [left, top] = place(clamped(x), clamped(y));
      mark.style.transform = `translate(${left}px, ${top}px)`;
      // Gaze beside the view must not pass for a look at its edge.
      mark.classList.toggle("beside", x !== clamped(x) || y !== clamped(y));
    });
  }

  return { element: h(".cursor", {}, marks.toReversed()), draw };
}
