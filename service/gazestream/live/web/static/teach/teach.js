// Teach: record tasks, train, and make the model live.

import { classColour } from "../shared/colours.js";
import { h, meter, render, setText } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { reach } from "../shared/picker.js";
import { state } from "../shared/store.js";
import { count, percent } from "../shared/words.js";
import { cutShort } from "./cut-short.js";
import { estimateView } from "./teach-estimate.js";
import { liveControls, once } from "./teach-live.js";
import { recordForm } from "./teach-record.js";
import { lacking, peopleList, taskList, tasksOf } from "./teach-tasks.js";

const step = (number, title, ...children) => h("section.panel.step", {}, h("h2", {}, h("span.number", {}, number), title), ...children);
const button = (tag, action, text, disabled) => h(tag, { onclick: once(() => act(action)), disabled: Boolean(disabled), "data-key": "action" }, text);

function trainControls(busy, lack, tasks, trained, outdated) {
  if (busy) return h(".toolbar", {}, button("button", "cancel", "Cancel"), h("span.muted", {}, "Live streams go on meanwhile."));
  let note = lack || `Ready, with ${count(tasks, "task")}.`;
  if (trained && !lack) note = outdated ? "The recordings have changed since this result." : "Trained on all the recordings.";
  const tag = trained && !outdated ? "button" : "button.primary";
  return h(".toolbar", {}, button(tag, "train", trained ? "Train again" : "Train", lack), h("span.muted", {}, note));
}

export function teachView() {
  if (!state.teach) return { element: h("p.panel.muted", {}, "Teach needs a service that scores its own streams.") };
  const recorder = recordForm();
  const mishaps = ["recording", "training"].map(cutShort);
  const [tasks, people, folder] = [h("ul.tasks"), h("p.toolbar.people"), h("code")];
  const [controls, progress, result, going] = [h(".form"), h(".form", { role: "status" }), h(".form"), h(".form")];
  const privacy = h("p.muted.small", {}, "Gaze is personal data, and none is stored until you press Record. Recordings go to ", folder, " on the machine that runs gazestream.");
  const steps = [
    step(1, "Record each task", recorder.element, mishaps[0].element, tasks, people, privacy),
    step(2, "Train", mishaps[1].element, progress, controls, result),
    step(3, "Go live", going),
  ];
  act("reload"); // other programs may have added to the folder

  function update(now) {
    const { loaded, recordings, lessons, estimate, models, newest, live, previous, table, problems } = state.teach;
    const training = state.connected && state.teach.training;
    const found = tasksOf(recordings);
    const colours = [...found.map(({ label }) => label), ...state.setup.model.classes].map(classColour);
    const lack = !loaded ? "Reading the recordings…" : lessons.length ? "Wait for the recording to end." : lacking(found);
    const outdated = Boolean(models.at(-1)?.outdated);
    for (const part of [recorder, ...mishaps]) part.update(now);
    setText(folder, state.teach.folder);
    render(tasks, [recordings, colours], () => taskList(found));
    render(people, recordings, () => peopleList(recordings));
    const train = [Boolean(training), lack, found.length, Boolean(estimate), outdated];
    render(controls, train, () => trainControls(...train));
    render(progress, training, () => training && [h("p.spread", {}, `${training.stage}…`, h("b", {}, percent(training.done))), meter(training.done, "var(--accent)")]);
    render(result, [newest, !training, colours], () => estimate && !training && estimateView(estimate));
    const choice = [{ models, newest, live, previous, table, failure: problems.model, folder: state.teach.folder }, state.setup.model, reach()];
    render(going, [choice, colours], () => liveControls(...choice));
    const current = estimate && !outdated && !training ? (newest === live ? 3 : 2) : lack ? 0 : 1;
    steps.forEach((one, i) => (one.dataset.state = i < current ? "done" : i === current ? "current" : "later"));
  }

  const lead = "Record two or more tasks for a minute each, train, and go live. A model works best on the tasks and the tracker that it learnt from.";
  const heading = h(".heading", {}, h("div", {}, h("h1", {}, "Teach it your own tasks"), h("p.muted", {}, lead)));
  const element = h(".teach", {}, heading, h(".steps", {}, steps[0], h(".side", {}, steps.slice(1))));
  return { element, update, draw: recorder.draw, close: recorder.close };
}
