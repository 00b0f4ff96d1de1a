// The pictures behind the gaze: one for each stimulus, and one for all the rest. The service keeps them.

import { h, setText, toast } from "../shared/dom.js";
import { request } from "../shared/link.js";
import { state } from "../shared/store.js";

const MAX_BYTES = 10 << 20;
let [shown, image] = [null, null];

const fileOf = (stimulus) => (Object.hasOwn(state.setup.pictures, stimulus) ? state.setup.pictures[stimulus] : "");

/** Null while it loads, or if there is none. */
export function currentPicture(stimulus) {
  const file = fileOf(stimulus) || fileOf("");
  if (file !== shown) {
    [shown, image] = [file, null];
    const loading = new Image();
    loading.onload = () => file === shown && (image = loading);
    if (file) loading.src = `page/picture/${file}?${new URLSearchParams({ table: state.setup.table })}`;
  }
  return image;
}

async function upload(address, file) {
  if (file.size > MAX_BYTES) return toast(`${file.name} is larger than the limit of 10 MiB.`);
  try {
    (await createImageBitmap(file)).close();
  } catch {
    return toast(`${file.name} is not a PNG, JPEG or WebP picture.`);
  }
  await request(address, { method: "PUT", body: file });
}

/** `update` takes a stream, or anything else with a `stimulus`. */
export function pictureButton() {
  let [stimulus, asked] = ["", null];
  const address = () => `page/picture?${new URLSearchParams({ table: state.setup.table, stimulus, seen: fileOf(stimulus) })}`;
  const input = h("input", { type: "file", accept: "image/png,image/jpeg,image/webp", hidden: true });
  input.onchange = () => upload(asked ?? address(), input.files[0]).then(() => ([input.value, asked] = ["", null]));

  function onclick() {
    if (fileOf(stimulus)) return request(address(), { method: "PUT" });
    asked = address(); // the next trial may begin while the user looks for the file
    input.click();
  }
  const button = h("button", { onclick });

  function update(stream) {
    stimulus = stream?.stimulus ?? "";
    setText(button, fileOf(stimulus) ? "Remove picture" : "Add picture");
    button.title = stimulus ? `The picture of “${stimulus}”` : "A picture of the stimulus, behind the gaze";
  }
  return { element: h("span", {}, button, input), update };
}
