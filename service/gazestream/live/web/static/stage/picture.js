// The picture of the stimulus. The service holds it in memory, for every open page.

import { h, setText, toast } from "../shared/dom.js";
import { request } from "../shared/link.js";
import { state } from "../shared/store.js";

const MAX_BYTES = 10 << 20;
let [version, image] = [null, null];

export function currentPicture() {
  if (version !== state.setup.picture) {
    [version, image] = [state.setup.picture, null];
    const [wanted, loading] = [version, new Image()];
    loading.onload = () => wanted === version && (image = loading);
    if (version) loading.src = `page/picture?${version}`;
  }
  return image;
}

async function upload(file) {
  if (file.size > MAX_BYTES) return toast(`${file.name} is larger than the limit of 10 MiB.`);
  try {
    (await createImageBitmap(file)).close();
  } catch {
    return toast(`${file.name} is not a PNG, JPEG or WebP picture.`);
  }
  await request("page/picture", { method: "PUT", body: file });
}

export function pictureButton() {
  const input = h("input", { type: "file", accept: "image/png,image/jpeg,image/webp", hidden: true });
  input.onchange = () => upload(input.files[0]).then(() => (input.value = ""));
  const onclick = () => (state.setup.picture ? request("page/picture", { method: "PUT" }) : input.click());
  const button = h("button", { onclick, title: "A picture of the stimulus, behind the gaze" });
  return {
    element: h("span", {}, button, input),
    update: () => setText(button, state.setup.picture ? "Remove picture" : "Add picture"),
  };
}
