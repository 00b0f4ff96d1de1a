// Teach's recordings, by task.

import { classColour } from "../shared/colours.js";
import { h } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { clock, isSimulated } from "../shared/words.js";
import { askToRename } from "./rename.js";

const LEAST = 15; // seconds: three stretches with gaps between them
const ENOUGH = 59;

const grouped = (recordings, key) => [...new Set(recordings.map((one) => one[key]))].map((name) => [name, recordings.filter((one) => one[key] === name)]);

export function tasksOf(recordings) {
  return grouped(recordings, "label").map(([label, own]) => {
    const seconds = own.reduce((sum, { tracked }) => sum + tracked, 0);
    return { label, recordings: own, seconds, usable: own.some(({ tracked }) => tracked >= LEAST) };
  });
}

/** What is still to do before training, if anything. */
export function lacking(tasks) {
  const short = tasks.find((task) => !task.usable);
  if (tasks.length < 2) return tasks.length ? "Record one more task first." : "Record at least two tasks first.";
  return short ? `“${short.label}” needs a recording with at least ${LEAST} seconds of tracked gaze.` : "";
}

const button = (tag, text, what, onclick) => h(`button.plain${tag}`, { onclick, "aria-label": `${text} ${what}`, "data-key": `${text} ${what}` }, text);

function recordingRow(recording) {
  const { path, label, subject, stream, seconds, tracked } = recording;
  const remove = () => confirm(`Delete this recording of “${label}” by ${subject}? This cannot be undone.`) && act("delete", { name: path });
  return h(
    "li",
    {},
    h("span", { title: path }, [subject, stream, clock(tracked)].filter(Boolean).join(" · ")),
    isSimulated(stream) && h("span.pill.simulated", {}, "Simulated"),
    tracked < 0.85 * seconds && h("span.pill.warning", {}, `${clock(seconds - tracked)} more was not tracked`),
    h("span.gap"),
    button("", "Change", path, () => askToRename("Change this recording", [recording], ["label", "subject"])),
    button(".danger", "Delete", path, remove),
  );
}

export function taskList(tasks) {
  return tasks.map(({ label, recordings, seconds }) =>
    h(
      "li.task",
      { "--colour": classColour(label) },
      h(
        "p.toolbar",
        {},
        h("b.chip", {}, label),
        button("", "Rename", `the task ${label}`, () => askToRename("Rename or merge a task", recordings, ["label"])),
        h("span.gap"),
        h("span.muted", {}, seconds < ENOUGH ? `${clock(seconds)}; a minute is better` : `✓ ${clock(seconds)}`),
      ),
      h("ul", {}, recordings.map(recordingRow)),
    ),
  );
}

export function peopleList(recordings) {
  const person = ([name, own]) => h("span.person", {}, h("b", {}, name), button("", "Rename", `the person ${name}`, () => askToRename("Rename or merge a person", own, ["subject"])));
  return recordings.length > 0 && [h("span.muted", {}, "People:"), grouped(recordings, "subject").map(person)];
}
