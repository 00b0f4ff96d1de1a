// The board: it shows what the service says, and keeps only what is on its way between two looks.

import { setText, show } from "../shared/dom.js";
import { drawControls, updateControls } from "./controls.js";
import { sendPointer } from "./pointer.js";
import { advice, available, source, trouble } from "./prompt.js";
import { keepOpen } from "./socket.js";
import { play } from "./sound.js";

const SILENT_MS = 4000; // the service speaks each second
const FIRED_MS = 1200;
const DAY_MS = 86_400_000;

const $ = (id) => document.getElementById(id);
// The choices live in the address, so that a reload or a bookmark keeps them.
const choices = new URLSearchParams(location.search);
if (!choices.has("stream")) for (const key of ["stream", "pointer"]) choices.set(key, "pointer");
const query = Object.fromEntries([...choices].filter(([key]) => ["stream", "token"].includes(key)));

const board = {
  stream: query.stream,
  layout: { zones: [], commands: [] },
  state: null,
  look: null, // the last `dwell` message, while its look goes on
  next: null, // the zone that would carry a command on, the one before it, and the command's name
  fired: null,
};
let nextTimer, firedTimer, stopPointer, shownTarget;

const chosen = (key) => choices.has(key) && !["0", "off", "false"].includes(choices.get(key));
const sound = (name) => chosen("sound") && play(name);
const command = (name) => board.layout.commands.find((each) => each.name === name);

function later(key, ms) {
  return setTimeout(() => {
    board[key] = null;
    draw();
  }, ms);
}

const handlers = {
  layout(layout) {
    Object.assign(board, { layout, look: null, next: null });
    drawControls(layout);
  },
  state(state) {
    if (state.news && !state.news.good && state.news.at !== board.state?.news?.at) sound("failed");
    Object.assign(board, { state, refused: false });
  },
  gaze({ at }) {
    if (at) place($("gaze"), at);
  },
  dwell(look) {
    const aim = command(look.name);
    board.look = look.progress ? look : null;
    clearTimeout(nextTimer);
    if (!aim || (look.progress && look.step === 1 && look.progress < 1)) board.next = null;
    else if (look.progress === 1 && look.step < look.steps) {
      board.next = { zone: aim.steps[look.step], from: look.zone, name: look.name };
      if (!board.state?.calibration) sound("step");
    } else if (!look.progress) nextTimer = later("next", 1000 * (aim.gap - board.layout.exit));
  },
  event({ name }) {
    Object.assign(board, { next: null, look: null, fired: command(name)?.steps[0] });
    clearTimeout(firedTimer);
    firedTimer = later("fired", FIRED_MS);
    sound("fired");
  },
};

function place(element, [x, y]) {
  Object.assign(element.style, { left: `${100 * x}%`, top: `${100 * y}%` });
}

function draw() {
  const { state, look, next } = board;
  const problem = trouble(board);
  const [prompt, detail] = problem ?? advice(board);
  setText($("prompt"), prompt);
  setText($("detail"), detail);
  setText($("news"), state?.news?.text ?? "");
  setText($("source"), source(board));
  $("board").classList.toggle("trouble", Boolean(problem));
  $("news").classList.toggle("bad", !state?.news?.good);
  $("source").classList.toggle("pointer", Boolean(state?.pointer));
  show($("gaze"), !problem && !state.paused && !board.pointer);

  const usable = problem ? [] : available(board);
  updateControls((zone) => ({
    progress: look?.zone === zone ? look.progress : Number(next?.from === zone),
    looked: look?.zone === zone || next?.from === zone,
    next: next?.zone === zone,
    fired: board.fired === zone,
    idle: !usable.some(({ steps }) => steps.includes(zone)),
    device: state?.devices[deviceOn(zone)],
  }));
  drawCalibration(state?.calibration);
}

/** The command whose device a zone shows: one that has a step there which no other has. */
function deviceOn(zone) {
  const users = board.layout.commands.filter(({ steps }) => steps.includes(zone));
  const own = users.find(({ name }) => name.toLowerCase() === zone.toLowerCase());
  return (own ?? (users.length === 1 && users[0].steps[0] === zone ? users[0] : null))?.name;
}

function drawCalibration(run) {
  show($("board"), !run);
  show($("calibration"), Boolean(run));
  if (run?.at !== shownTarget && run?.target) {
    place($("target"), run.target);
    $("target").style.setProperty("--seconds", `${run.seconds}s`);
    $("target").replaceWith($("target").cloneNode()); // which starts its animation again
    sound("step");
  }
  shownTarget = run?.at;
  show($("target"), Boolean(run?.target));
  if (!run) return;
  const count = `${run.checking ? "Checking" : "Dot"} ${run.at + 1} of ${run.of}`;
  const seen = board.state.eyes === "seen";
  $("instruction").classList.toggle("count", seen && Boolean(run.target));
  const words = run.target ? count : "Look at each dot until it moves on";
  setText($("instruction"), seen ? words : "Your eyes are not seen");
}

function applyChoices() {
  history.replaceState(null, "", `?${choices}`);
  const light = matchMedia("(prefers-color-scheme: light)").matches;
  document.documentElement.dataset.theme = choices.get("theme") ?? (light ? "light" : "dark");
  $("sound").setAttribute("aria-pressed", chosen("sound"));
  $("use-pointer").setAttribute("aria-pressed", chosen("pointer"));
  if (Boolean(board.pointer) === chosen("pointer")) return;
  board.pointer = chosen("pointer");
  if (board.pointer) stopPointer = sendPointer(query);
  else stopPointer();
}

function toggle(key) {
  choices.set(key, chosen(key) ? "off" : "on");
  applyChoices();
}

function togglePointer() {
  // A tracker and the pointer cannot share a name, so the pointer takes one of its own.
  if (board.pointer || (board.state?.eyes ?? "no tracker") === "no tracker") return toggle("pointer");
  choices.set("stream", `${board.stream.slice(0, 100)}-pointer`);
  choices.set("pointer", "on");
  location.search = choices;
}

/** This also renews the cookie, so a board that stays open is never signed out. */
async function checkToken() {
  const answer = await fetch(location.href, { method: "HEAD" }).catch(() => null);
  board.refused = answer?.status === 401;
}

const socket = keepOpen("page/board", query, {
  silence: SILENT_MS,
  hear(messages) {
    for (const message of messages) handlers[message.type](message);
    draw();
  },
  lost() {
    Object.assign(board, { state: null, look: null, next: null });
    draw();
    checkToken();
  },
});

$("use-pointer").onclick = togglePointer;
$("sound").onclick = () => (toggle("sound"), sound("step"));
$("nine").onclick = () => socket.send("calibrate 9");
$("five").onclick = () => socket.send("calibrate 5");
$("cancel").onclick = () => socket.send("calibrate 0");
$("full").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.());
$("theme").onclick = () => {
  choices.set("theme", document.documentElement.dataset.theme === "light" ? "dark" : "light");
  applyChoices();
};
matchMedia("(prefers-color-scheme: light)").onchange = applyChoices;
setInterval(checkToken, DAY_MS);
// A screen that goes to sleep takes the controls with it, and eyes cannot wake it.
const stayAwake = () => document.hidden || navigator.wakeLock?.request("screen").catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
stayAwake();
applyChoices();
