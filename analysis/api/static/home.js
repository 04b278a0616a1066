// The form: its files, its request, and which answer belongs to it.
import { showAdvice, showTrials } from "./answer.js";
import { byId, counted, element } from "./parts.js";

const form = document.querySelector("form");
const fields = form.elements;
const NUMBERS = ["point_hours", "max_m", "latency_ms", "span_seconds", "word_seconds", "mention_seconds", "boundary_seconds"];
const KEPT = [...NUMBERS, "subject", "text", "text_column", "words", "domain", "guidelines", "amount", "unit"];
const GUIDELINES = {
  "all-entities": { entities: "all", singletons: true },
  "ontonotes-rules": { entities: "all", singletons: false },
  "people-places": { entities: "some" },
  characters: { entities: "people" },
};
const MOST_BYTES = 2 * 2 ** 20;
const MOST_TEXTS = 20000;

const kept = JSON.parse(sessionStorage.getItem("form")) ?? {};
let uploads = { files: [], probe: [] };
const chosenFiles = new WeakMap(); // By upload, to read again. The history cannot keep them.
let answer = null;
let titles = {};
let reading = Promise.resolve();
let version = 0; // An answer to an earlier version of the form is not shown.

function explain({ loc, msg }) {
  const name = loc[1];
  const title = fields[name === "hours" || name === "spans" ? "amount" : name]?.dataset?.title;
  if (title) return `${title} ${msg.replace(/^Input should/, "must").replace(/a valid integer.*/, "a whole number")}.`;
  if (name === "probe") return `The probe cannot be used: ${msg}.`;
  return `${name ? msg[0].toUpperCase() + msg.slice(1) : msg}.`;
}

async function send(path, body) {
  const headers = fields.token.value ? { Authorization: `Bearer ${fields.token.value}` } : {};
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", body, headers }).catch(() => {
    throw new Error("The server did not answer. Check that `corefsweep serve` is still running, and try again.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    byId("token-field").hidden = false;
    throw new Error("Enter this server's token.");
  }
  const { detail } = await response.json().catch(() => ({ detail: "it is busy or has failed" }));
  throw new Error(Array.isArray(detail) ? detail.map(explain).join(" ") : `The server could not answer: ${detail}.`);
}

const call = async (path, body) => (await send(path, body)).json();
const domainPath = (name, part) => `v1/domains/${encodeURIComponent(name)}/${part}`;

// The server's advice is for the command line. Here a field takes the place of each flag.
const forThePage = (refusal) => refusal.replaceAll("`", "").replace(/ Or give --format.*/, "")
  .replace(/give --format table[^,]*/, "save it as CSV").replace(/convert it to .*, or give --format text[^.]*/, "or save its text as a plain file")
  .replace("; or save", "; save")
  .replace("give --text-column", "enter above").replace("with --text-column", "above");

async function read(file, field) {
  try {
    if (file.size > MOST_BYTES) throw new Error(`${file.name} is over 2 MiB. Upload a part.`);
    const query = new URLSearchParams({ name: file.name, role: field === "probe" ? "probe" : "text" });
    if (field === "files") query.set("text_column", fields.text_column.value.trim());
    return { name: file.name, ...(await call(`v1/files?${query}`, file)) };
  } catch ({ message }) {
    return { name: file.name, refusal: forThePage(message.includes(file.name) ? message : `${file.name}: ${message}`) };
  }
}

// A file replaces an earlier one of its name, and joins the rest.
async function addFiles(field, files) {
  for (const file of files) {
    byId(`${field}-count`).textContent = `Reading ${file.name}…`;
    const upload = await read(file, field);
    uploads[field] = [...uploads[field].filter((other) => other.name !== file.name), upload];
    chosenFiles.set(upload, file);
  }
  listFiles();
  remember();
}

function listFiles() {
  for (const [field, all] of Object.entries(uploads)) {
    const refused = all.filter((upload) => upload.refusal).length;
    byId(`${field}-count`).textContent = all.length ? `${counted(all.length - refused, "file")} read, ${refused} refused.` : "";
    byId(`${field}-read`).replaceChildren(...all.toSorted((a, b) => !a.refusal - !b.refusal).map((upload) => {
      const { name, refusal, words, format } = upload;
      const remove = Object.assign(element("button", "Remove"), { type: "button", ariaLabel: `Remove ${name}` });
      remove.onclick = () => {
        uploads[field] = uploads[field].filter((other) => other !== upload);
        listFiles();
        forgetAnswer();
        remember();
      };
      const said = refusal ? `Not used: ${refusal}` : `${name}: about ${counted(words, "word")}, read as ${format}`;
      return Object.assign(element("li", element("span", said), remove), { className: refusal ? "refused" : "" });
    }));
  }
}

// Only a sample is ever read, so texts that would not fit in a request are thinned out.
function fitted(texts, room) {
  const size = (some) => new Blob([JSON.stringify(some)]).size;
  let sample = texts;
  while (size(sample) > room || sample.length > MOST_TEXTS) {
    sample = sample.length > 1 ? sample.filter((_, index) => index % 2 === 0) : [sample[0].slice(0, sample[0].length / 2).toWellFormed()];
  }
  return sample;
}

function question() {
  const unreadable = [...form.querySelectorAll("[data-title]")].find((input) => input.validity.badInput || input.validity.valueMissing);
  if (unreadable) throw new Error(`${unreadable.dataset.title} must be a number.`);
  const body = { [fields.unit.value]: Number(fields.amount.value) };
  for (const name of NUMBERS) if (fields[name].value) body[name] = Number(fields[name].value);
  if (fields.subject.value === "domain") return { ...body, domain: fields.domain.value };
  const pasted = fields.text.value.split(/^---$/m).filter((text) => text.trim());
  const all = [...pasted, ...uploads.files.flatMap((file) => file.texts ?? [])];
  if (!all.length) throw new Error("Paste or upload some text, or choose a corpus that has been studied.");
  const probe = uploads.probe.flatMap((file) => file.passages ?? []);
  if (JSON.stringify(probe).length > MOST_BYTES / 4) throw new Error("The probe is too large for this page. Upload a part, or use `corefsweep recommend`.");
  const texts = fitted(all, MOST_BYTES / 2);
  if (fields.words.value) body.words = Number(fields.words.value);
  else if (texts !== all) body.words = uploads.files.reduce((sum, file) => sum + (file.words ?? 0), pasted.join(" ").split(/\s+/).length);
  return { ...body, ...GUIDELINES[fields.guidelines.value], texts, probe };
}

function draw(message = "The plan appears here.", busy = false) {
  for (const part of form.querySelectorAll("[data-subject]")) part.hidden = part.dataset.subject !== fields.subject.value;
  byId("budget-step").textContent = fields.subject.value === "domain" ? 2 : 3;
  byId("advice").hidden = !answer;
  byId("waiting").hidden = Boolean(answer);
  byId("waiting").querySelector("span").textContent = message;
  byId("waiting").querySelector("progress").hidden = !busy;
  byId("ask").disabled = busy;
  if (!answer) return;
  showAdvice(answer, titles);
  showTrials(answer);
}

function complain(error) {
  byId("problem").textContent = error?.message.replaceAll("`", "") ?? "";
  byId("problem").hidden = !error;
}

// Both stores last as long as the tab. The history's holds far more, but may not be written often.
function remember() {
  history.replaceState({ uploads, answer }, "");
}

function rememberFields() {
  const values = Object.fromEntries(KEPT.map((name) => [name, fields[name].value]));
  try {
    sessionStorage.setItem("form", JSON.stringify(values));
  } catch {
    sessionStorage.removeItem("form"); // The pasted text is over the browser's quota.
  }
}

function forgetAnswer() {
  const wasAnswered = Boolean(answer) || byId("ask").disabled;
  version++;
  answer = null;
  complain(null);
  draw(wasAnswered ? "The form has changed. Ask again for a new plan." : byId("waiting").querySelector("span").textContent);
  if (wasAnswered) remember();
}

async function ask() {
  const [body, unit] = [question(), fields.unit.value];
  const advice = await call("v1/recommend", JSON.stringify(body));
  const penalty = advice.domain && await call(domainPath(advice.domain, `penalty?${unit}=${body[unit]}`)).catch(() => null);
  return { advice, penalty, unit, budget: body[unit] };
}

async function listDomains() {
  const [domains, chosen] = [await call("v1/domains"), fields.domain.value || kept.domain];
  titles = Object.fromEntries(domains.map(({ name, title }) => [name, title]));
  fields.domain.replaceChildren(...domains.map(({ name, title }) => new Option(title, name, false, name === chosen)));
  complain(null);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const asked = ++version;
  answer = null;
  complain(null);
  draw("Reading your text and comparing plans. This takes a few seconds.", true);
  const found = await reading.then(ask).catch((error) => void (asked === version && complain(error)));
  if (asked !== version) return;
  answer = found;
  draw();
  remember();
  if (answer) byId("advice").focus();
});
form.addEventListener("input", ({ target }) => {
  if (target.type === "file") {
    const files = [...target.files];
    target.value = "";
    reading = reading.then(() => addFiles(target.name, files));
  }
  if (target.name === "text_column") reading = reading.then(() => addFiles("files", uploads.files.flatMap((upload) => chosenFiles.get(upload) ?? [])));
  forgetAnswer();
  rememberFields();
});
byId("download").addEventListener("click", async () => {
  try {
    const { domain } = answer.advice;
    const href = URL.createObjectURL(await (await send(domainPath(domain, "results.csv"))).blob());
    Object.assign(element("a"), { href, download: `${domain}.csv` }).click();
  } catch (error) {
    complain(error);
  }
});
fields.token.addEventListener("change", () => listDomains().catch(complain));
addEventListener("resize", () => answer && draw());

if (history.state) ({ uploads, answer } = history.state);
for (const [name, value] of Object.entries(kept)) fields[name].value = value;
listFiles();
draw();
listDomains().catch(complain);
