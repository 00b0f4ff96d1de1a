// The zones as the user is changing them. Each finished change goes to the service at once.

import { act } from "../shared/link.js";
import { state } from "../shared/store.js";

export class Draft {
  zones = state.setup.zones;
  index = -1;
  /** Set during a drag, when news from the service must not move things under the pointer. */
  held = false;
  #past = [];
  #saved = this.zones;
  #heard = JSON.stringify(this.zones);
  #saving = Promise.resolve();
  #waiting = 0;

  get selected() {
    return this.zones[this.index];
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  /** Follow the service, which another page may have changed. */
  follow() {
    const heard = JSON.stringify(state.setup.zones);
    if (this.held || this.#waiting || heard === this.#heard) return;
    this.#heard = heard;
    this.zones = this.#saved = state.setup.zones;
  }

  add(shape) {
    let number = 1;
    while (this.zones.some(({ name }) => name.toLowerCase() === `zone ${number}`)) number++;
    this.index = this.zones.length;
    this.zones = [...this.zones, { name: `zone ${number}`, ...shape }];
  }

  change(zone) {
    this.zones = this.zones.with(this.index, zone);
  }

  remove() {
    this.zones = this.zones.filter((zone) => zone !== this.selected);
    this.index = -1;
    this.save();
  }

  revert() {
    this.zones = this.#saved;
  }

  undo() {
    if (!this.canUndo) return;
    this.zones = this.#past.pop();
    this.save(false);
  }

  /** In order, one at a time. What the service refuses is taken back. */
  save(undoable = true) {
    const { zones } = this;
    this.#waiting++;
    this.#saving = this.#saving.then(async () => {
      if (zones !== this.#saved && (await act("zones", { zones }))) {
        if (undoable) this.#past.push(this.#saved);
        this.#saved = zones;
      } else if (this.zones === zones) this.revert();
      this.#waiting--;
    });
  }
}
