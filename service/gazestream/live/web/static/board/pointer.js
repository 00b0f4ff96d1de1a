// The pointer as gaze: for a tracker that moves the mouse, or to try the board without one.

import { keepOpen } from "./socket.js";

const RATE_HZ = 40;
const LOST = { x: null, y: null };
let place = LOST;

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, (event) => (place = { x: event.clientX / innerWidth, y: event.clientY / innerHeight }));
}
// A finger that lifts is still "looking" where it tapped.
document.documentElement.addEventListener("pointerleave", (event) => event.pointerType === "touch" || (place = LOST));

/** Start sending. Returns the function that stops it. */
export function sendPointer(query) {
  const socket = keepOpen("ws/gaze", { ...query, pointer: "" }, {});
  const timer = setInterval(() => {
    const t = (performance.timeOrigin + performance.now()) / 1000;
    if (!document.hidden) socket.send(JSON.stringify({ t, ...place }));
  }, 1000 / RATE_HZ);
  return () => {
    clearInterval(timer);
    socket.close();
  };
}
