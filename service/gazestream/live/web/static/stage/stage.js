// The viewer's field of view, in layers: picture, heat map and zones; the scanpath; live gaze.

import { Canvas } from "../shared/canvas.js";
import { paint, theme } from "../shared/colours.js";
import { h, setText, show } from "../shared/dom.js";
import { isStale, state } from "../shared/store.js";
import { gazeCursor } from "./cursor.js";
import { heatMap } from "./heat.js";
import { currentPicture } from "./picture.js";
import { drawScanpath } from "./scanpath.js";
import { View, existsIn, isDrawn } from "./shapes.js";
import { drawZones, fillZone } from "./stage-zones.js";

const FIXATIONS = 24;

export class Stage {
  layers = { scanpath: true, heat: true, zones: true };
  /** While zones are edited: the draft, and the one that is selected. */
  zones = null;
  selected = null;
  /** The stimulus whose picture and zones are drawn. With null, that of the stream. */
  stimulus = null;
  view = new View(state.setup.fov, state.setup.screen);
  #back = new Canvas();
  #front = new Canvas({ role: "img", "aria-label": "Live gaze and its latest fixations" });
  #cursor = gazeCursor();
  #note = h("p.note", { hidden: true });
  element = h(".stage", {}, this.#back.element, this.#front.element, this.#cursor.element, this.#note);

  #place = (x, y) => [x * this.#back.width, y * this.#back.height];

  update(stream, now) {
    const view = new View(stream?.detail?.fov ?? state.setup.fov, state.setup.screen);
    if (JSON.stringify(view) !== JSON.stringify(this.view)) this.view = view;
    const [width, height] = view.size;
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
    const onPicture = Boolean(currentPicture(this.#stimulusOf(stream)));
    const context = this.#front.begin(onPicture, scanpath && stream?.fixations.at(-1), look, this.layers, theme.version);
    if (!context || !stream) return;
    if (look) this.#drawLook(context, stream);
    if (scanpath) drawScanpath(context, stream.fixations.slice(-FIXATIONS), this.#place, this.#front.width / 30, onPicture);
  }

  #stimulusOf = (stream) => this.stimulus ?? stream?.stimulus ?? "";

  #zonesOf = (stream) => (this.zones ?? state.setup.zones).filter((zone) => existsIn(zone, this.#stimulusOf(stream)));

  #drawBack(stream, now) {
    const stimulus = this.#stimulusOf(stream);
    const [picture, zones, canvas] = [currentPicture(stimulus), this.zones ?? state.setup.zones, this.#back];
    const heat = this.layers.heat && stream?.heat && Math.floor(now / 1000);
    const context = canvas.begin(picture, zones, stimulus, this.view, this.selected, stream, heat, this.layers, theme.version);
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
    if (this.layers.zones) drawZones(context, canvas, this.view, this.#zonesOf(stream), this.#place, this.selected);
  }

  #drawLook(context, stream) {
    const { dwell, zone } = stream;
    const name = (dwell?.progress ? dwell.zone : zone)?.trim().toLowerCase();
    const found = this.#zonesOf(stream).find((z) => isDrawn(z) && z.name.toLowerCase() === name);
    if (found) fillZone(context, this.view, found, this.#place, dwell?.progress || 1);
  }
}
