// What became of a recording or a training run that did not reach its end.

import { h, render } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { state } from "../shared/store.js";
import { clock } from "../shared/words.js";

const UNCHANGED = "No new model was made; your recordings and earlier models are kept.";

function told({ kind, cause, label, wanted, kept }) {
  if (kind === "training") return `Training was cut short, because ${cause}. ${UNCHANGED}`;
  const outcome = kept ? `${clock(kept)} of ${clock(wanted)} was kept.` : "No gaze had come, so nothing was kept.";
  return `The recording of “${label}” was cut short, because ${cause}. ${outcome}`;
}

/** The service will say more when it is back, and the work may have gone on if only the link failed. */
function inDoubt(kind, { lessons, training }) {
  const lost = "If it has stopped, that was cut short";
  if (kind === "training") return training ? [`The service went away during training. ${lost}. ${UNCHANGED}`] : [];
  return lessons.map(({ label, seconds }) => `The service went away while recording “${label}”. ${lost}, and the first ${clock(seconds)} is kept.`);
}

/** `kind` is "recording" or "training". */
export function cutShort(kind) {
  const element = h(".notices", { role: "alert" });
  function update() {
    const { teach, connected } = state;
    const texts = connected ? teach.cut_short.filter((work) => work.kind === kind).map(told) : inDoubt(kind, teach);
    const dismiss = connected && h("button.plain", { onclick: () => act("dismiss", { kind }) }, "Dismiss");
    const notice = () => h(".notice.spread", {}, h("div", {}, texts.map((text) => h("p", {}, text))), dismiss);
    render(element, [texts, teach.problems[kind]], () => [teach.problems[kind] && h("p.notice.bad", {}, teach.problems[kind]), texts.length > 0 && notice()]);
  }
  return { element, update };
}
