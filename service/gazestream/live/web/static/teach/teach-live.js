// Teach, step 3: which model is live, and the way to each of the others.

import { classColour } from "../shared/colours.js";
import { h } from "../shared/dom.js";
import { act } from "../shared/link.js";
import { percent } from "../shared/words.js";

/** The second click of a double click would land on whatever button has taken this one's place. */
export const once = (work) => (event) => event.detail < 2 && work();

function dated(name) {
  const [, year, month, day, hour, minute] = /^taught-(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)/.exec(name) ?? [];
  return year ? `${year}-${month}-${day} ${hour}:${minute}` : name;
}

function status({ models, live, newest }, configured, reach) {
  if (!live) return h("p", {}, `The model “${configured}” is live for ${reach}. It knows:`);
  const where = ` for ${reach}, also after a restart.`;
  if (live !== newest) return h("p", {}, h("b", {}, "An earlier model of yours is live"), where);
  if (!models.at(-1).outdated) return h("p", {}, h("b", {}, "✓ Your model is live"), where);
  return h("p.notice", {}, h("b", {}, "The live model is out of date."), ` The recordings have changed since it was trained, so train again. Until then it stays live${where}`);
}

export function liveControls(teach, model, reach) {
  const { models, newest, live, previous, folder, table } = teach;
  const makeLive = (name) => once(() => act("live", { name, seen: live }, table));
  const outdated = models.at(-1)?.outdated;

  function row({ name, classes, accuracy, outdated }) {
    const remove = once(() => confirm(`Delete the model of ${dated(name)}? This cannot be undone.`) && act("delete-model", { name }));
    const button = (tag, text, onclick) => h(tag, { onclick, "aria-label": `${text}: ${name}` }, text);
    const facts = [dated(name), classes?.join(", "), accuracy != null && percent(accuracy), outdated && "out of date"];
    const actions = name === live ? h("span.pill", { "data-state": "live" }, "Live") : [button("button.plain", "Use", makeLive(name)), button("button.plain.danger", "Delete", remove)];
    return h("li", {}, h("span.gap", { title: name }, facts.filter(Boolean).join(" · ")), actions);
  }

  const forward = { onclick: makeLive(newest), disabled: !newest, "data-key": "action" };
  return [
    teach.failure && h("p.notice.bad", { role: "alert" }, teach.failure),
    status(teach, model.name, reach),
    h("ul.legend", {}, model.classes.map((name) => h("li.chip", { "--colour": classColour(name) }, name))),
    h(
      ".toolbar",
      {},
      newest && newest === live
        ? h(outdated ? "a.button" : "a.button.primary", { href: "#/", "data-key": "action", onclick: (event) => event.detail > 1 && event.preventDefault() }, "See it work")
        : h(outdated ? "button" : "button.primary", forward, live ? "Go forward to your newest model" : "Make your model live"),
      live && h("button", { onclick: makeLive(previous), "data-key": "back" }, previous ? "Go back to your earlier model" : `Go back to “${model.name}”`),
      !newest && h("span.muted", {}, "Train first."),
      outdated && newest !== live && h("span.muted", {}, "Your newest model is out of date."),
    ),
    newest && [h("h3", {}, "Your models"), h("ul.models", {}, models.map(row).reverse())],
    newest && h("p.muted.small", {}, "The newest is the file ", h("code", {}, newest), " in ", h("code", {}, folder), "."),
  ];
}
