// What the board says in words.

/** The commands that can fire now. */
export const available = ({ layout, state }) => layout.commands.filter((c) => (c.action === "resume") === state.paused);

const how = ({ steps, strokes }) => `Look ${steps.length ? "at " : ""}${[...steps, ...strokes].join(", then ")}`;

/** A headline and a detail if the viewer cannot give commands, else nothing. */
export function trouble({ state, stream, pointer, refused }) {
  if (refused) return ["The token has changed", "Ask someone to sign in to the dashboard again."];
  if (!state) return ["The service is lost", "Trying again by itself."];
  if (!state.ready) return ["The link to your devices is lost", "Trying again by itself."];
  if (state.eyes === "seen") return null;
  if (pointer) return ["The pointer is not on the board", "Move it here, or tap."];
  if (state.eyes === "lost") return ["Your eyes are not seen", "Face the tracker. The board goes on by itself."];
  return ["No gaze is coming", `Waiting for a tracker that sends the stream “${stream}”.`];
}

export function advice(board) {
  const { next, state } = board;
  const commands = available(board);
  if (next) return [`Now look at ${next.zone}`, `for ${next.name}`];
  if (state.paused) return ["Resting", `${how(commands[0])}, to get the controls back.`];
  if (!commands.length) return ["There are no controls", "Add some under Zones in the dashboard, or start with --config home."];
  const plain = commands.find((command) => !command.action) ?? commands[0];
  if (!plain.steps.length) return [how(plain), `for ${plain.name}`];
  const then = plain.steps.length === 2 ? `, then look straight at ${plain.steps[1]}` : "";
  return ["Look at a control", `Stay until its ring is full${then}.`];
}

export function source({ stream, state }) {
  const calibrated = state?.error_deg == null ? "" : ` · calibrated to ${state.error_deg.toFixed(1)}°`;
  return `${stream}${state?.pointer ? " · the pointer stands in for gaze" : ""}${calibrated}`;
}
