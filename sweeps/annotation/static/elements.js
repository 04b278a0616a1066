// Small helpers for building the page, and for spans, which are [first word, last word].
export const byId = (id) => document.getElementById(id);

// Children that are strings become text, never markup.
export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

// The first of `keys` is shown. With no action, the button is disabled.
export function button(keys, label, action, properties = {}) {
  const [key] = keys.split(" ");
  const hint = key && make("kbd", {}, key[0].toUpperCase() + key.slice(1).replace("scape", "sc"));
  const node = make("button", { disabled: !action, ...properties }, hint, make("span", {}, ...[label].flat()));
  if (key) node.dataset.key = keys;
  if (action) node.addEventListener("click", () => action());
  return node;
}

// Ten fills, and then the same with three kinds of underline. No two slots look alike, but for those beyond.
export const colourOf = (slot) => (slot < 40 ? `e${slot % 10} u${Math.floor(slot / 10)}` : "known");
export const inOrder = (one, other) => one[0] - other[0] || other[1] - one[1];
export const isSame = (one, other) => Boolean(one && other) && inOrder(one, other) === 0;
export const holds = (outer, inner) => outer[0] <= inner[0] && inner[1] <= outer[1];
export const shared = (one, other) => Math.max(0, Math.min(one[1], other[1]) - Math.max(one[0], other[0]) + 1);
export const width = ([start, end]) => end - start + 1;

export function bracket(side, colour, number) {
  const node = make("span", { className: `bracket ${side} ${colour}` });
  if (number) node.dataset.number = number;
  return node;
}
