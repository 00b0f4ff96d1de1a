// The viewer's field of view, in two canvases: what seldom changes, and live gaze over it.

import { Canvas, circle } from "./canvas.js";
import { paint, theme } from "./colours.js";
import { h, setText, show } from "./dom.js";
import { heatMap } from "./heat.js";
import { currentPicture } from "./picture.js";
import { drawScanpath } from "./scanpath.js";
import { isDrawn } from "./shapes.js";
import { drawZones, fillZone } from "./stage-zones.js";
import { isStale, state } from "./store.js";

const FIXATIONS = 24;
const TRAIL = 0.25; // seconds
const FRESH_MS = 700;

export class Stage {
  layers = { scanpath: true, heat: true, zones: true };
  /** While zones are edited: the draft, and the one that is selected. */
  zones = null;
  selected = null;
  #back = new Canvas();
  #front = new Canvas({ role: "img", "aria-label": "Live gaze and its latest fixations" });
  #note = h("p.note", { hidden: true });
  element = h(".stage", {}, this.#back.element, this.#front.element, this.#note);

  #place = (x, y) => [x * this.#back.width, y * this.#back.height];

  update(stream, now) {
    const [width, height] = stream?.detail?.fov ?? state.setup.fov ?? [16, 9];
    this.element.style.setProperty("--aspect", Math.min(Math.max(width / height, 0.75), 3).toFixed(3));
    let note = "";
    if (stream?.left) note = "This stream has ended";
    else if (stream && isStale(stream, now)) note = "No gaze is arriving";
    else if (stream?.zone !== undefined) note = stream.zone ? `Looking at ${stream.zone}` : "Tracking lost";
    setText(this.#note, note);
    show(this.#note, note);
  }

  draw(stream, now) {
    this.#drawBack(stream, now);
    const last = stream?.gaze.at(-1);
    const fresh = last && now - last.at < FRESH_MS;
    const context = this.#front.begin(stream, stream?.version, fresh, this.layers, this.zones, theme.version);
    if (!context || !stream) return;
    if (this.layers.zones && !isStale(stream, now)) this.#drawLook(context, stream);
    if (this.layers.scanpath) {
      drawScanpath(context, stream.fixations.slice(-FIXATIONS), this.#place, this.#front.width / 30);
    }
    if (fresh) this.#drawGaze(context, stream.gaze.filter(({ t }) => t <= last.t && t > last.t - TRAIL));
  }

  #drawBack(stream, now) {
    const [picture, zones, canvas] = [currentPicture(), this.zones ?? state.setup.zones, this.#back];
    const heat = this.layers.heat && stream && Math.floor(now / 1000);
    const context = canvas.begin(picture, zones, this.selected, stream, heat, this.layers, theme.version);
    if (!context) return;
    const { width, height } = canvas;
    if (picture) {
      context.globalAlpha = 0.7;
      context.drawImage(picture, 0, 0, width, height);
      context.globalAlpha = 1;
    } else {
      context.fillStyle = paint("line");
      for (let i = 1; i < 20; i++) {
        for (let k = 1; k < 12; k++) context.fillRect(Math.round((i * width) / 20) - 1, Math.round((k * height) / 12) - 1, 2, 2);
      }
    }
    if (this.layers.heat && stream) context.drawImage(heatMap(stream.fixations), 0, 0, width, height);
    if (this.layers.zones) drawZones(context, canvas, zones, this.#place, this.selected);
  }

  #drawLook(context, { dwell, zone }) {
    const name = (dwell?.progress ? dwell.zone : zone)?.trim().toLowerCase();
    const found = (this.zones ?? state.setup.zones).find((z) => isDrawn(z) && z.name.toLowerCase() === name);
    if (found) fillZone(context, found, this.#place, dwell?.progress || 1);
  }

  #drawGaze(context, trail) {
    const { width, height, rem } = this.#front;
    const seen = ({ x, y }) => x !== null && y !== null;
    context.strokeStyle = context.fillStyle = paint("ink");
    context.lineWidth = rem / 10;
    context.globalAlpha = 0.35;
    context.beginPath();
    for (const sample of trail.filter(seen)) context.lineTo(...this.#place(sample.x, sample.y));
    context.stroke();
    context.globalAlpha = 1;
    if (!trail.length || !seen(trail.at(-1))) return;

    // Gaze beside the view shows as a dashed ring on its edge, not as a look at the edge.
    const [x, y] = this.#place(trail.at(-1).x, trail.at(-1).y);
    const at = [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)];
    const inside = at[0] === x && at[1] === y;
    circle(context, ...at, 0.65 * rem);
    context.setLineDash(inside ? [] : [2, 5]);
    for (const [colour, thickness] of [["panel", rem / 3], ["ink", rem / 7]]) {
      Object.assign(context, { strokeStyle: paint(colour), lineWidth: thickness }).stroke();
    }
    context.setLineDash([]);
    circle(context, ...at, inside ? rem / 7 : 0);
    context.fill();
  }
}
