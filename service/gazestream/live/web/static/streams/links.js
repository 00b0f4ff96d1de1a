// Where a run is opened, and where its results are saved from.

import { h } from "../shared/dom.js";
import { state } from "../shared/store.js";
import { streamLink } from "../shared/words.js";

export const runLink = (run) => (state.streams.get(run.name) === run ? streamLink(run.name) : `#/run/${run.id}`);

/** `table` is predictions or trials. The file's name tells runs of one stream apart. */
export function csvLink({ id, name, began }, table, text) {
  const when = new Date(1000 * began).toLocaleString("sv").replace(/\D+/g, "-");
  const download = `${name.replace(/[^\p{L}\p{N}_-]+/gu, "_")}-${when}-${table}.csv`;
  return h("a.button", { href: `api/streams/${encodeURIComponent(name)}/${table}.csv?run=${id}`, download }, text);
}
