import { Reader } from "./reader.js";

const byId = (id) => document.getElementById(id);
const isBefore = (one, other) => one[0] < other[0] || (one[0] === other[0] && one[1] > other[1]);
const POLL_MILLISECONDS = 400;

let state; // as the server last gave it
let text; // the open document
let asked; // the span in question. Under whole-doc it is a proposal, or null after the last.
let busy = false;

const reader = new Reader(byId("text"), byId("earlier"), {
  onSelect: showSelection,
  onSuggestion: (span) => answer("linked", span),
});

// Runs only while the tab is in view.
const clock = {
  restart() {
    Object.assign(this, { banked: 0, since: document.hidden ? null : performance.now() });
  },
  get seconds() {
    return this.banked + (this.since === null ? 0 : (performance.now() - this.since) / 1000);
  },
  follow() {
    Object.assign(this, { banked: this.seconds, since: document.hidden ? null : performance.now() });
  },
};

async function call(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server is not answering. Start it again, and repeat your last answer if it is still shown.");
  });
  const content = await response.json().catch(() => ({ detail: "The server failed; see its messages." }));
  if (response.ok) return content;
  throw Object.assign(new Error(content.detail), { status: response.status });
}

// One action at a time, so that a key pressed twice cannot answer a question that nobody has seen.
async function act(action) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  try {
    await action();
    byId("problem").hidden = true;
  } catch (error) {
    const isStale = error.status === 409;
    byId("problem").textContent = isStale ? "Not stored: the project had moved on. This is its present question." : error.message;
    byId("problem").hidden = false;
    if (isStale) await call("state").then(show).catch(() => {});
  } finally {
    busy = false;
    document.body.ariaBusy = "false";
  }
}

const seen = () => ({ revision: state.revision, texts: state.texts });
const refresh = () => act(async () => show(await call("state")));

function answer(kind, antecedent = null) {
  const span = kind === "end" ? null : asked;
  const reply = { document: state.query.document, span, answer: kind, antecedent, seconds: clock.seconds };
  return act(async () => show(await call("answer", { ...seen(), reply })));
}

// The page changes only once all that it needs has arrived.
async function show(next) {
  const { query } = next;
  if (query) {
    const key = `${next.texts} ${query.document} ${next.cycle}`;
    const opened = text?.key === key ? text : { key, ...(await call(`documents/${query.document}`)) };
    await ask(next, opened, query.span ?? nextMention(opened, query.after));
  }
  state = next;
  clock.restart();
  showProgress();
  byId("reader").hidden = byId("question").hidden = !query;
  byId("pause").hidden = Boolean(query);
  if (query) reader.box.querySelector(".asked")?.scrollIntoView({ block: "center" });
  else showPause();
}

function nextMention({ mentions }, after) {
  return mentions.find((span) => !after || isBefore(after, span)) ?? null;
}

async function ask(given, opened, span) {
  const { query, marked } = given;
  const suggestions = span ? await call(`documents/${query.document}/suggestions?start=${span[0]}&end=${span[1]}`) : [];
  [state, text, asked] = [given, opened, span];
  const byPassage = !query.span;
  byId("title").textContent = text.id;
  reader.show(text, { marked, suggestions, asked, place: asked?.[0] ?? query.after?.[1] ?? 0, dimAhead: !byPassage });
  byId("prompt").textContent = byPassage
    ? "Mark every mention, in order. If the proposal passes over one, select it and press M."
    : "What is the most recent earlier mention of the same entity?";
  byId("asked").textContent = asked ? reader.quote(asked) : "No more proposals";
  byId("suggestions").replaceChildren(...suggestions.map((suggestion, index) => {
    const button = document.createElement("button");
    button.dataset.key = button.appendChild(document.createElement("kbd")).textContent = index + 1;
    button.appendChild(document.createElement("span")).textContent = reader.quote(suggestion);
    button.addEventListener("click", () => answer("linked", suggestion));
    return button;
  }));
  byId("skip").hidden = byPassage;
  byId("end").hidden = !byPassage;
  byId("first").disabled = byId("none").disabled = !asked;
  showSelection();
}

function showSelection() {
  const { selection } = reader;
  const { span, after } = state.query;
  byId("link").hidden = !(selection && asked && isBefore(selection, asked));
  byId("mark").hidden = !(selection && !span && (!after || isBefore(after, selection)));
  if (selection) byId("link").lastChild.textContent = `Link to “${reader.quote(selection)}”`;
}

function showProgress() {
  const { settings, labelled, changes, timing } = state;
  Object.assign(byId("budget"), { max: settings.spans, value: labelled });
  byId("count").textContent = `${labelled} of ${settings.spans} labels`;
  const batch = state.query ? `Cycle ${state.cycle}, ${state.left_in_batch} to go · ` : "";
  byId("cycle").textContent = `${batch}${settings.strategy}, k = ${settings.k}, m = ${settings.m ?? "all"}`;
  byId("undo").disabled = !state.can_undo;
  byId("changes").replaceChildren(...changes.map((change) => {
    const column = document.createElement("div");
    column.textContent = `${(100 * change).toFixed(0)}%`;
    column.appendChild(document.createElement("i")).style.height = `${1 + (48 * change) / Math.max(...changes, 0.01)}px`;
    return column;
  }));
  byId("stopping").textContent = changes.length
    ? "When this stays low for several cycles, more labels are changing little."
    : "This appears after the first cycle.";
  byId("timing").textContent = !timing ? "" : `Your pace: ${timing.label_seconds.toFixed(1)} s a label, and ` +
    `${timing.word_seconds.toFixed(2)} s a word read. Give --costs-from ${state.project} to report or recommend.`;
}

function showPause() {
  const { phase, project, labelled, settings } = state;
  const ending = labelled < settings.spans ? "There is nothing left to ask" : "The budget is spent";
  byId("pause-title").textContent = phase === "learning" ? "Learning from your answers…" : ending;
  byId("pause-text").textContent = phase === "learning" ? "" : [
    `corefsweep project model ${project} --output adapted.safetensors`,
    `corefsweep project labels ${project} > labels.jsonl`,
    ...(labelled < settings.spans ? [] : [`corefsweep annotate ${project} --spans ${2 * settings.spans}`]),
  ].join("\n");
}

const actions = {
  link: () => answer("linked", reader.selection),
  mark: () => act(() => ask(state, text, reader.selection)),
  first: () => answer("first-mention"),
  none: () => (state.query.span ? answer("not-mention") : act(() => ask(state, text, nextMention(text, asked)))),
  skip: () => answer("skip"),
  end: () => answer("end"),
  undo: () => act(async () => show(await call("undo", seen()))),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);

const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -12, ArrowDown: 12 };
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const button = [...document.querySelectorAll("[data-key]")]
    .find((node) => node.dataset.key === event.key.toLowerCase() && node.offsetParent);
  if (button) {
    if (!event.repeat) button.click();
  } else if (state?.query && event.key in STEPS) reader.move(STEPS[event.key], event.shiftKey);
  else if (state?.query && event.key === "Escape") reader.clear();
  else return;
  event.preventDefault();
});
// A clicked button would otherwise keep the focus, and Enter or Space would repeat its answer.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), { capture: true });
document.addEventListener("visibilitychange", () => clock.follow());
// The second half of a double click would answer the next question.
for (const type of ["mousedown", "click"]) {
  document.addEventListener(type, (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
}
setInterval(() => (!state || state.phase === "learning") && refresh(), POLL_MILLISECONDS);
clock.restart();
refresh();
