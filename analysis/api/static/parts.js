// Elements, tables and the chart. Whatever they are given goes in as text.
export const byId = (id) => document.getElementById(id);
export const points = (fraction) => (100 * fraction).toFixed(1);
export const signed = (fraction) => (fraction < -0.0005 ? "−" : "+") + points(Math.abs(fraction));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const duration = (hours) => (hours < 0.95 ? counted(Math.round(60 * hours), "minute") : counted(+hours.toFixed(1), "hour"));

export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

export function table(header, rows, textColumns = [0]) {
  const row = (tag, cells) => element("tr", ...cells.map((cell, index) => {
    const node = element(tag, ...[cell].flat());
    node.classList.toggle("text", textColumns.includes(index));
    return node;
  }));
  return element("table", element("thead", row("th", header)), element("tbody", ...rows.map((cells) => row("td", cells))));
}

function ticks(low, high, most) {
  const step = [0.1, 0.25, 0.5, 1, 2, 4, 5, 10, 20, 50, 100, 200, 500, 1000].find((size) => (high - low) / size <= most) ?? high;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-6) - first + 1 }, (_, index) => +((first + index) * step).toFixed(2));
}

// The line and the band are lists of [budget, F1], and the marker is one such point.
export function chart(svg, axisTitle, line, band, marker) {
  const add = (tag, attributes, text = "") => {
    const node = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    svg.append(node);
  };
  const all = [...line, ...band, marker];
  const scores = all.map(([, f1]) => 100 * f1);
  const [low, high] = [Math.min(...scores) - 0.5, Math.max(...scores) + 0.5];
  const [right, last] = [svg.clientWidth - 14, Math.max(...all.map(([hours]) => hours)) || 1];
  const x = (hours) => 40 + ((right - 40) * hours) / last;
  const y = (score) => 205 - (180 * (score - low)) / (high - low);
  const path = (pairs) => pairs.map(([hours, f1]) => `${x(hours)},${y(100 * f1)}`).join(" ");
  svg.replaceChildren();
  for (const tick of ticks(low, high, 6)) {
    add("line", { x1: 40, x2: right, y1: y(tick), y2: y(tick), class: "rule" });
    add("text", { x: 32, y: y(tick) + 4, "text-anchor": "end" }, tick);
  }
  for (const tick of ticks(0, last * 1.005, 9)) add("text", { x: x(tick), y: 223, "text-anchor": "middle" }, tick);
  add("polygon", { points: path(band), class: "band" });
  add("polyline", { points: path(line), class: "line" });
  add("circle", { cx: x(marker[0]), cy: y(100 * marker[1]), r: 5, class: "advised" });
  add("text", { x: Math.min(x(marker[0]), right - 10), y: y(100 * marker[1]) - 10, "text-anchor": "middle", class: "value" }, points(marker[1]));
  add("text", { x: 0, y: 12 }, "Expected F1 and its 90% range. The ring is your budget.");
  add("text", { x: (40 + right) / 2, y: 243, "text-anchor": "middle" }, axisTitle);
}
