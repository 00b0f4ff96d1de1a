// Teach's recordings, by task.

import { classColour } from "../shared/colours.js";
import { h } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { clock, isSimulated, percent } from "../shared/words.js";

const LEAST = 15; // seconds: three stretches with gaps between them
const ENOUGH = 59;

export function tasksOf(recordings) {
  const labels = [...new Set(recordings.map(({ label }) => label))];
  return labels.map((label) => {
    const own = recordings.filter((recording) => recording.label === label);
    const seconds = own.reduce((sum, recording) => sum + recording.seconds, 0);
    return { label, recordings: own, seconds, usable: own.some((recording) => recording.seconds >= LEAST) };
  });
}

/** What is still to do before training, if anything. */
export function lacking(tasks) {
  const short = tasks.find((task) => !task.usable);
  if (tasks.length < 2) return tasks.length ? "Record one more task first." : "Record at least two tasks first.";
  return short ? `“${short.label}” needs a recording of at least ${LEAST} seconds.` : "";
}

function recordingRow({ path, label, subject, stream, seconds, lost }) {
  const onclick = () => confirm(`Delete this recording of “${label}” by ${subject}? This cannot be undone.`) && act("delete", { name: path });
  return h(
    "li",
    {},
    h("span", { title: path }, [subject, stream, clock(seconds)].filter(Boolean).join(" · ")),
    isSimulated(stream) && h("span.pill.simulated", {}, "Simulated"),
    lost > 0.3 && h("span.pill.warning", {}, `${percent(lost)} lost`),
    h("button.plain.danger", { onclick, "aria-label": `Delete ${path}`, "data-key": path }, "Delete"),
  );
}

export function taskList(tasks) {
  return tasks.map(({ label, recordings, seconds }) =>
    h(
      "li.task",
      { "--colour": classColour(label) },
      h("p.spread", {}, h("b.chip", {}, label), h("span.muted", {}, seconds < ENOUGH ? `${clock(seconds)}; a minute is better` : `✓ ${clock(seconds)}`)),
      h("ul", {}, recordings.map(recordingRow)),
    ),
  );
}
