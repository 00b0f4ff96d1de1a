// Teach: record tasks, train, and make the model live.

import { classColour } from "../shared/colours.js";
import { h, meter, render, setText } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { state } from "../shared/store.js";
import { count, percent } from "../shared/words.js";
import { estimateView } from "./teach-estimate.js";
import { recordForm } from "./teach-record.js";
import { lacking, taskList, tasksOf } from "./teach-tasks.js";

const step = (number, title, ...children) => h("section.panel.step", {}, h("h2", {}, h("span.number", {}, number), title), ...children);
const button = (tag, action, text, disabled) => h(tag, { onclick: () => act(action), disabled: Boolean(disabled), "data-key": "action" }, text);
const problem = (text) => text && h("p.notice.bad", { role: "alert" }, text);
const paths = (recordings) => recordings.map(({ path, seconds }) => [path, seconds]).join();

function trainControls(busy, lack, tasks, trained, outdated, failure) {
  if (busy) return h(".toolbar", {}, button("button", "cancel", "Cancel"), h("span.muted", {}, "Live streams go on meanwhile."));
  let note = lack || `Ready, with ${count(tasks, "task")}.`;
  if (trained && !lack) note = outdated ? "The recordings have changed since this result." : "Trained on all the recordings.";
  const tag = trained && !outdated ? "button" : "button.primary";
  return [problem(failure), h(".toolbar", {}, button(tag, "train", trained ? "Train again" : "Train", lack), h("span.muted", {}, note))];
}

function liveControls({ newest, live, previous, failure, folder }, model) {
  const done = newest && newest === live;
  return [
    problem(failure),
    h("p", {}, live ? [h("b", {}, done ? "✓ Your model is live" : "An earlier model of yours is live"), " for all streams, also after a restart."] : `Streams still use the model “${model.name}”, which knows:`),
    h("ul.legend", {}, model.classes.map((name) => h("li.chip", { "--colour": classColour(name) }, name))),
    h(
      ".toolbar",
      {},
      done ? h("a.button.primary", { href: "#/", "data-key": "action" }, "See it work") : button("button.primary", "live", "Make your model live", !newest),
      live && h("button", { onclick: () => act("back") }, previous ? "Go back to your earlier model" : `Go back to “${model.name}”`),
      !newest && h("span.muted", {}, "Train first."),
    ),
    newest && h("p.muted.small", {}, "The model file is ", h("code", {}, newest), " in ", h("code", {}, folder), "."),
  ];
}

export function teachView() {
  if (!state.teach) return { element: h("p.panel.muted", {}, "Teach needs a service that scores its own streams.") };
  const recorder = recordForm();
  const [tasks, folder, fault] = [h("ul.tasks"), h("code"), h(".notices")];
  const [controls, progress, result, going] = [h(".form"), h(".form", { role: "status" }), h(".form"), h(".form")];
  const privacy = h("p.muted.small", {}, "Gaze is personal data, and none is stored until you press Record. Recordings go to ", folder, " on the machine that runs gazestream.");
  const steps = [
    step(1, "Record each task", recorder.element, fault, tasks, privacy),
    step(2, "Train", progress, controls, result),
    step(3, "Go live", going),
  ];
  act("reload");

  function update(now) {
    const { recordings, lessons, training, estimate, newest, live, previous, problems } = state.teach;
    const found = tasksOf(recordings);
    const colours = [...found.map(({ label }) => label), ...state.setup.model.classes].map(classColour);
    const lack = lessons.length ? "Wait for the recording to end." : lacking(found);
    const outdated = Boolean(estimate) && paths(estimate.recordings) !== paths(recordings);
    recorder.update(now);
    setText(folder, state.teach.folder);
    render(fault, problems.recording, () => problem(problems.recording));
    render(tasks, [recordings, colours], () => taskList(found));
    const train = [Boolean(training), lack, found.length, Boolean(estimate), outdated, problems.training];
    render(controls, train, () => trainControls(...train));
    render(progress, training, () => training && [h("p.spread", {}, `${training.stage}…`, h("b", {}, percent(training.done))), meter(training.done, "var(--accent)")]);
    render(result, [newest, !training, colours], () => estimate && !training && estimateView(estimate));
    const models = { newest, live, previous, failure: problems.model, folder: state.teach.folder };
    render(going, [models, state.setup.model, colours], () => liveControls(models, state.setup.model));
    const current = estimate && !outdated && !training ? (newest === live ? 3 : 2) : lack ? 0 : 1;
    steps.forEach((one, i) => (one.dataset.state = i < current ? "done" : i === current ? "current" : "later"));
  }

  const lead = "A model works best on the tasks and the tracker that it learnt from. A minute of each task is enough to start.";
  const heading = h(".heading", {}, h("div", {}, h("h1", {}, "Teach it your own tasks"), h("p.muted", {}, lead)));
  const element = h(".teach", {}, heading, h(".steps", {}, steps[0], h(".side", {}, steps.slice(1))));
  return { element, update, draw: recorder.draw, close: recorder.close };
}
