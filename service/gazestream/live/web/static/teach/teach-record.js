// Teach, step 1: name a task, and record it from a live stream.

import { classColour } from "../shared/colours.js";
import { field, h, meter, render, setText, show, toast } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { streamPicker } from "../shared/picker.js";
import { isStale, lessonOf, state } from "../shared/store.js";
import { clock, isSimulated } from "../shared/words.js";
import { Stage } from "../stage/stage.js";

const COUNTDOWN = 3;
const DOUBLE_CLICK_MS = 500;
const LENGTHS = { 30: "30 seconds", 60: "1 minute", 120: "2 minutes", 300: "5 minutes" };
const last = { subject: "", seconds: "60" };

/** Why Record has to wait, if it does. */
function obstacle(name, stream, now) {
  if (!state.connected) return "Record waits for the service to come back.";
  if (state.teach.training) return "Record waits for training to end.";
  if (!name) return "Record waits for a live stream. Choose one, or see Connect for how to send gaze.";
  if (!stream || stream.left) return `“${name}” has ended. Record waits until it is back, or you choose another stream.`;
  if (isStale(stream, now)) return `No gaze is arriving from “${name}”. Record waits until it does.`;
  return "";
}

export function recordForm() {
  const [picker, stage, running, known] = [streamPicker(), new Stage(), h(".lessons"), h("datalist", { id: "tasks" })];
  stage.layers = { scanpath: true };
  const task = h("input", { required: true, maxlength: 200, list: "tasks", autocomplete: "off" });
  const person = h("input", { required: true, maxlength: 200, title: "Give each person a name of their own, so that the test can hold people out" });
  const length = h("select", {}, Object.entries(LENGTHS).map(([value, text]) => h("option", { value, selected: value === last.seconds }, text)));
  const button = h("button.primary.record");
  const waiting = h("p.notice", { role: "status" });
  const hint = h("p.muted.small", {}, "A simulated viewer only does one thing, so take each task from a different stream.");
  let [timer, left, pressed] = [null, 0, 0];

  function cancel() {
    clearInterval(timer);
    timer = null;
  }

  function onsubmit(event) {
    event.preventDefault();
    if (timer) return performance.now() - pressed > DOUBLE_CLICK_MS && cancel();
    pressed = performance.now();
    if (!task.value.trim()) return toast("Give the task a name.");
    Object.assign(last, { subject: person.value, seconds: length.value });
    const form = { stream: picker.name(), label: task.value, subject: person.value, seconds: Number(length.value) };
    left = COUNTDOWN;
    timer = setInterval(async () => {
      if (--left > 0) return;
      cancel();
      if (await act("record", form)) task.value = "";
    }, 1000);
  }

  const underWay = ({ stream, label, seconds, wanted, waiting }) =>
    h(
      ".lesson",
      {},
      h("p.spread", {}, h("span", {}, "Recording ", h("b", {}, label), ` from ${stream}. Do the task as you usually would.`), h("b", {}, `${clock(wanted - seconds)} left`)),
      meter(Math.min(seconds / wanted, 1), classColour(label)),
      waiting && h("p.notice", {}, h("b", {}, "Paused:"), " the tracker does not see the eyes. Only tracked time counts, so this goes on when it does."),
    );
  const stops = h(".toolbar");
  const active = h(".under-way", { role: "group", "aria-label": "Recording" }, running, stops);
  const form = h(
    "form.form",
    { onsubmit },
    field("Task", task),
    field("Stream", picker.element),
    hint,
    h(".fields", {}, field("Person", person), field("Length", length)),
    button,
    waiting,
    known,
  );

  function update(now) {
    picker.update();
    const [stream, { lessons, recordings }] = [picker.stream(), state.teach];
    const reason = obstacle(picker.name(), stream, now);
    if (reason) cancel();
    setText(waiting, lessonOf(picker.name()) ? "" : reason);
    stage.update(stream, now);
    const subject = last.subject || recordings.at(-1)?.subject || "P1";
    if (person.defaultValue !== subject) person.defaultValue = subject; // until the user types
    const tasks = [...new Set(recordings.map(({ label }) => label))];
    render(known, tasks, () => tasks.map((value) => h("option", { value })));
    task.placeholder = tasks.length ? "Another task" : "Such as reading";
    render(button, timer && left, () => (timer ? `Starting in ${left}… Click to cancel` : "Record"));
    button.disabled = Boolean(reason || lessonOf(picker.name()));
    render(running, lessons, () => lessons.map(underWay));
    const names = lessons.map((lesson) => lesson.stream);
    render(stops, names, () => names.map((name) => h("button", { onclick: () => act("stop", { name }) }, names.length > 1 ? `Stop ${name}` : "Stop now")));
    show(hint, stream && isSimulated(stream.name));
    show(active, state.connected && lessons.length);
  }

  const element = h(".form", {}, h(".recorder", {}, form, stage.element), active);
  return { element, update, draw: (now) => stage.draw(picker.stream(), now), close: cancel };
}
