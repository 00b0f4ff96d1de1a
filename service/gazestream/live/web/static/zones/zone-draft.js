// The zones and gestures as the user is changing them. Each finished change goes to the service at once,
// as what it takes out and what it puts in, so it touches nothing that another page has done.

import { act } from "../shared/link.js";
import { state } from "../shared/store.js";

const KINDS = ["zones", "gestures"];
const pasts = new Map(); // by table, the changes that undo this page's own

export const same = (a, b) => a.toLowerCase() === b.toLowerCase();

function swaps(before, after) {
  const [was, is] = [new Set(before), new Set(after)];
  const gone = before.filter((item) => !is.has(item)).map((item) => ({ before: item }));
  return [...gone, ...after.flatMap((item, place) => (was.has(item) ? [] : { after: item, place }))];
}

const changeOf = (before, after) => Object.fromEntries(KINDS.map((kind) => [kind, swaps(before[kind], after[kind])]));

export class Draft {
  zones = [];
  gestures = [];
  index = -1;
  /** The stimulus whose zones are shown, and which new zones get. */
  stimulus = "";
  /** Set during a drag, when news from the service must not move things under the pointer. */
  held = false;
  #heard = null;
  #sent;
  #table;
  #revision = 0;
  #queue = Promise.resolve();
  #waiting = 0;
  #refused = false;

  constructor() {
    this.follow();
  }

  get selected() {
    return this.zones[this.index];
  }

  get canUndo() {
    return pasts.get(this.#table).length > 0;
  }

  /** Take the service's zones, once they include all of this page's changes. */
  follow() {
    const { setup } = state;
    if (this.held || this.#waiting || setup === this.#heard) return;
    const sameTable = setup.table === this.#table;
    if (sameTable && setup.edits?.revision < this.#revision) return;
    const chosen = sameTable && this.selected;
    [this.#heard, this.#sent, this.#table, this.#revision] = [setup, setup, setup.table, 0];
    if (!pasts.has(setup.table)) pasts.set(setup.table, []);
    this.revert();
    const again = chosen ? this.zones.findIndex((zone) => zone.name === chosen.name.trim() && zone.stimulus === chosen.stimulus) : -1;
    // A zone whose new name was refused is still in its place.
    if (!this.#refused) this.index = again;
    this.#refused = false;
  }

  /** A zone with a name that is not taken, and no shape yet. */
  blank(noun = "zone") {
    const taken = new Set([...this.zones, ...this.gestures].map(({ name }) => name.toLowerCase()));
    let number = 1;
    while (taken.has(`${noun} ${number}`)) number++;
    return { name: `${noun} ${number}`, stimulus: this.stimulus || undefined };
  }

  add(zone) {
    this.index = this.zones.length;
    this.zones = [...this.zones, zone];
  }

  change(zone) {
    this.zones = this.zones.with(this.index, zone);
  }

  revert() {
    ({ zones: this.zones, gestures: this.gestures } = this.#sent);
  }

  save() {
    const [before, after] = [this.#sent, { zones: this.zones, gestures: this.gestures }];
    if (KINDS.every((kind) => JSON.stringify(before[kind]) === JSON.stringify(after[kind]))) return this.revert();
    this.#sent = after;
    this.#inTurn(async (past) => (await this.#send(changeOf(before, after))) && past.push(changeOf(after, before)));
  }

  undo() {
    this.#inTurn((past) => past.length && this.#send(past.pop()));
  }

  #inTurn(work) {
    this.#waiting++;
    this.#queue = this.#queue.then(() => work(pasts.get(this.#table))).finally(() => this.#waiting--);
  }

  /** What the service refuses is taken back by the next `follow`. */
  async #send(change) {
    const answer = await act("edit", change, this.#table);
    if (answer) this.#revision = (await answer.json()).revision;
    else this.#refused = true;
    this.#heard = null;
    return Boolean(answer);
  }
}
