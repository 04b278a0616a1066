const form = document.querySelector("form");
const fields = form.elements;
const byId = (id) => document.getElementById(id);
const points = (fraction) => (fraction < 0 ? "−" : "+") + Math.abs(100 * fraction).toFixed(1);
const NUMBERS = ["max_m", "latency_ms", "span_seconds", "word_seconds", "mention_seconds", "boundary_seconds"];

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

async function call(path, body) {
  const headers = fields.token.value ? { Authorization: `Bearer ${fields.token.value}` } : {};
  const options = body ? { method: "POST", body: JSON.stringify(body), headers } : { headers };
  const response = await fetch(path, options);
  const answer = await response.json();
  if (response.ok) return answer;
  if (response.status === 401) {
    byId("token-field").hidden = false;
    throw new Error("Enter this server's token.");
  }
  const explain = (problem) => [...problem.loc.slice(1), problem.msg].join(": ");
  throw new Error(Array.isArray(answer.detail) ? answer.detail.map(explain).join("; ") : answer.detail);
}

// As the command reads files: UTF-16 by its mark, then UTF-8, then Windows-1252.
async function readFile(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2).join()];
  let text;
  try {
    text = new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    text = new TextDecoder("windows-1252").decode(bytes);
  }
  if (text.includes("\0")) throw new Error(`${file.name} is not plain text; save it as text.`);
  return text.replace(/\r\n?/g, "\n");
}

async function question() {
  const body = { [fields.unit.value]: Number(fields.amount.value) };
  for (const name of NUMBERS) if (fields[name].value) body[name] = Number(fields[name].value);
  if (fields.singletons.value) body.singletons = fields.singletons.value === "true";
  if (fields.entities.value) body.entities = fields.entities.value;
  if (fields.domain.value) return { ...body, domain: fields.domain.value };
  const uploaded = await Promise.all([...fields.files.files].map(readFile));
  const texts = [...fields.text.value.split(/^---$/m), ...uploaded].filter((text) => text.trim());
  if (!texts.length) throw new Error("Paste or upload some text, or choose a domain.");
  return { ...body, texts };
}

function drawCurve(curve) {
  const svg = byId("curve");
  const add = (tag, attributes, text = "") => {
    const node = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    svg.append(node);
  };
  const low = Math.min(...curve.map((point) => point.low));
  const high = Math.max(...curve.map((point) => point.high), 0.01);
  const x = (spans) => 44 + (636 * spans) / (curve.at(-1).spans || 1);
  const y = (gain) => 205 - (180 * (gain - low)) / (high - low);
  const step = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((size) => (high - low) / size <= 6);
  svg.replaceChildren();
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) {
    add("line", { x1: 44, x2: 680, y1: y(tick * step), y2: y(tick * step), class: "rule" });
    add("text", { x: 36, y: y(tick * step) + 4, "text-anchor": "end" }, +(100 * tick * step).toFixed(1));
  }
  const path = (key) => curve.map((point) => `${x(point.spans)},${y(point[key])}`);
  add("polygon", { points: [...path("high"), ...path("low").reverse()].join(" "), class: "band" });
  add("polyline", { points: path("gain").join(" "), class: "line" });
  for (const point of curve) {
    add("circle", { cx: x(point.spans), cy: y(point.gain), r: 3 });
    add("text", { x: x(point.spans), y: 223, "text-anchor": "middle" }, Math.round(point.spans));
  }
  add("text", { x: 0, y: 12 }, "Expected gain in F1, with its 95% interval");
  add("text", { x: 362, y: 243, "text-anchor": "middle" }, "Labelled spans");
}

function show(advice) {
  const { pilot, rollback, model } = advice;
  const documents = advice.m === "all" ? "any document" : `at most ${advice.m} document${advice.m === 1 ? "" : "s"}`;
  const texts = {
    headline: `${advice.strategy}: ${advice.k} spans a cycle, from ${documents}`,
    confidence: `${advice.confidence} confidence`,
    gain: `${points(advice.expected_gain)} F1 (${advice.interval.map(points).join(" to ")}) ` +
      `for ${advice.spans} spans and ${advice.hours.toFixed(1)} annotator hours`,
    reason: advice.reason,
    rollback: !rollback ? "" : (rollback.interval ? `Roll back every ${rollback.interval} sentences` : "Use no rollback") +
      `: ${rollback.latency_p95_ms} ms at the 95th percentile, and ${points(rollback.final_f1_gain)} F1.`,
    similar: advice.similar_domains.map((near) => `${near.domain} (distance ${near.distance})`).join(", "),
    pilot: `${pilot.documents} documents and ${pilot.words} words, labelled in full: about ${pilot.hours} hours.`,
    spec: pilot.spec,
    model: `The evidence is from the source model ${model.hash.slice(0, 8)}, over ${model.encoder}.`,
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  byId("confidence").className = advice.confidence;
  byId("alternatives").replaceChildren(...advice.alternatives.map((other) => element("tr",
    ...[other.strategy, other.k, other.m, points(other.expected_gain), other.spans, other.hours.toFixed(1),
      other.tied ? "tied" : "behind"].map((value) => element("td", value)))));
  byId("untested").replaceChildren(...advice.untested.map((note) => element("li", note)));
  byId("untested-title").hidden = !advice.untested.length;
  drawCurve(advice.curve);
}

function complain(error) {
  byId("problem").textContent = error?.message ?? "";
  byId("problem").hidden = !error;
}

async function listDomains() {
  const domains = await call("v1/domains");
  fields.domain.replaceChildren(new Option("None", ""), ...domains.map(({ name }) => new Option(name, name)));
  complain(null);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  byId("advice").hidden = true;
  byId("waiting").hidden = false;
  complain(null);
  try {
    show(await call("v1/recommend", await question()));
    byId("advice").hidden = false;
    byId("waiting").hidden = true;
  } catch (error) {
    complain(error);
  } finally {
    button.disabled = false;
  }
});
for (const input of [fields.text, fields.files]) input.addEventListener("input", () => (fields.domain.value = ""));
fields.token.addEventListener("change", () => listDomains().catch(complain));
listDomains().catch(complain);
