// The viewer's field of view, in layers: picture, heat map and zones; the scanpath; live gaze.

import { Canvas } from "../shared/canvas.js";
import { paint, theme } from "../shared/colours.js";
import { h, setText, show } from "../shared/dom.js";
import { isStale, state } from "../shared/store.js";
import { gazeCursor } from "./cursor.js";
import { heatMap } from "./heat.js";
import { currentPicture } from "./picture.js";
import { drawScanpath } from "./scanpath.js";
import { isDrawn } from "./shapes.js";
import { drawZones, fillZone } from "./stage-zones.js";

const FIXATIONS = 24;

export class Stage {
  layers = { scanpath: true, heat: true, zones: true };
  /** While zones are edited: the draft, and the one that is selected. */
  zones = null;
  selected = null;
  #back = new Canvas();
  #front = new Canvas({ role: "img", "aria-label": "Live gaze and its latest fixations" });
  #cursor = gazeCursor();
  #note = h("p.note", { hidden: true });
  element = h(".stage", {}, this.#back.element, this.#front.element, this.#cursor.element, this.#note);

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
    this.#cursor.draw(stream?.gaze ?? [], now, this.#place);
    const { scanpath, zones } = this.layers;
    const look = zones && stream && !isStale(stream, now) && (stream.dwell?.progress ? stream.dwell : stream.zone);
    const context = this.#front.begin(scanpath && stream?.fixations.at(-1), look, this.layers, theme.version);
    if (!context || !stream) return;
    if (look) this.#drawLook(context, stream);
    if (scanpath) drawScanpath(context, stream.fixations.slice(-FIXATIONS), this.#place, this.#front.width / 30);
  }

  #drawBack(stream, now) {
    const [picture, zones, canvas] = [currentPicture(), this.zones ?? state.setup.zones, this.#back];
    const heat = this.layers.heat && stream?.heat && Math.floor(now / 1000);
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
    if (this.layers.heat && stream?.heat) context.drawImage(heatMap(stream.heat), 0, 0, width, height);
    if (this.layers.zones) drawZones(context, canvas, zones, this.#place, this.selected);
  }

  #drawLook(context, { dwell, zone }) {
    const name = (dwell?.progress ? dwell.zone : zone)?.trim().toLowerCase();
    const found = (this.zones ?? state.setup.zones).find((z) => isDrawn(z) && z.name.toLowerCase() === name);
    if (found) fillZone(context, found, this.#place, dwell?.progress || 1);
  }
}
