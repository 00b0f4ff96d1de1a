// Building and changing elements. Strings only ever become text nodes.

export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name || "div");
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) element.style.setProperty(key, value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, children) {
  element.replaceChildren(...[children].flat(3).filter((child) => child || child === 0));
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function show(element, shown) {
  if (element.hidden !== !shown) element.hidden = !shown;
}

const keys = new WeakMap();

/** Rebuild only when `key` has changed, so that focus and selected text stay. */
export function render(element, key, build) {
  const text = JSON.stringify(key);
  if (keys.get(element) === text) return;
  keys.set(element, text);
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, build());
  if (focused) [...element.querySelectorAll("[data-key]")].find((e) => e.dataset.key === focused)?.focus();
}

export const field = (label, input) => h("label.field", {}, label, input);

export const panel = (title, ...children) => h("section.panel", {}, h("h2", {}, title), ...children);

export const meter = (share, colour) => h(".meter", { "--share": share, "--colour": colour });

export function download(name, text, type) {
  const url = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

let toastTimer;

export function toast(text) {
  const element = document.querySelector("#toast");
  element.textContent = text;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 7000);
}
