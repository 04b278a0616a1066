// From one task to the next: signing in, storing answers, undo and redo, and the keys.
import { button, byId, make } from "./elements.js";
import { figures, nextSteps, pause, showAnswers, showGuide, showNotes, versions } from "./panels.js";
import { PassageEditor } from "./passage.js";
import { SpanQuestion } from "./question.js";
import { Reader } from "./reader.js";
import { Server } from "./server.js";

// A new task takes no answer for this long, so the second half of a double press or click does nothing.
const SETTLE_MILLISECONDS = 400;
const POLL_MILLISECONDS = { learning: 400, waiting: 5000, finished: 5000, asking: 120_000 };

let state; // As the server last gave it.
let editor; // Of the task on show, which may be an earlier one that is being changed.
let busy = false;
let settling = null;
let polling = null;
let isObsolete = false;
let isWarned = false; // That one more undo leaves the passage.
let opened = { number: null };

const server = new Server({
  onSilence: (isSilent) => complain(isSilent && "The server is not answering. Keep this tab open: it will go on by itself, and nothing is stored twice."),
  onRefusal: () => signIn(true),
});

// Runs only while the task is in view.
const clock = {
  restart(banked = 0) {
    Object.assign(this, { banked, since: document.hidden || document.querySelector("dialog[open]") ? null : performance.now() });
  },
  get seconds() {
    return this.banked + (this.since === null ? 0 : (performance.now() - this.since) / 1000);
  },
};

// Unconfirmed work outlives a reload, with its steps to undo. It holds offsets, and no words.
const drafts = {
  key: ({ task, changes }) => `draft ${server.project} ${server.annotator} ${task} ${changes ?? ""}`,
  get: (asked) => JSON.parse(localStorage.getItem(drafts.key(asked))),
  keep: (asked, saved, seconds = clock.seconds) => localStorage.setItem(drafts.key(asked), JSON.stringify({ ...saved, seconds })),
  drop: (asked) => localStorage.removeItem(drafts.key(asked)),
};

const page = {
  reader: new Reader(),
  server, drafts, act, answer, settle, showSteps,
  seconds: () => clock.seconds,
  get isWaiting() {
    return busy;
  },
  get isReady() {
    return !busy && !settling;
  },
};

function complain(message) {
  Object.assign(byId("problem"), { textContent: message || "", hidden: !message });
  if (message) byId("problem").scrollIntoView({ block: "nearest" });
}

function showBusy() {
  document.body.ariaBusy = String(!page.isReady);
  document.body.classList.toggle("waiting", busy);
}

function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    showBusy();
  }, SETTLE_MILLISECONDS);
  showBusy();
}

// One action at a time.
async function act(action) {
  if (busy || isObsolete) return;
  busy = true;
  showBusy();
  try {
    await action();
  } catch (error) {
    explain(error);
    if (error.status === 409) await showNext().catch(explain);
  } finally {
    busy = false;
    showBusy();
    schedulePoll();
  }
}

function explain({ status, message }) {
  isObsolete = status === 410;
  if (isObsolete) complain("Not stored: this address now serves another project. Reload the page to work on that one.");
  else complain(`${[409, 422].includes(status) ? "Not stored" : "Something went wrong"}: ${message}.`);
}

function answer(reply) {
  if (!page.isReady) return;
  const { asked } = editor;
  return act(async () => {
    const { stored, problems } = await server.post("answer", { reply: { ...reply, seconds: clock.seconds }, changes: asked.changes });
    drafts.drop(asked);
    byId("stored").textContent = `Stored: ${stored}`;
    complain(problems.length && `Stored, but ${problems.join("; ")}. You can change that under Answers.`);
    await showNext();
  });
}

// First within the passage that is open, and then through the stored answers.
function step(way) {
  if (editor?.draft?.[way === "undo" ? "canUndo" : "canRedo"] && !busy) return editor.step(way);
  const { number, task, says, clusters } = state[way];
  if (way === "undo" && editor?.draft?.canRedo && !isWarned) {
    isWarned = true;
    return complain(`This passage has no earlier edit. Undo once more to take back your last stored answer: ${says}.`);
  }
  return act(async () => {
    await server.post(`steps/${way}`, { number });
    if (clusters?.length && way === "undo") drafts.keep({ task }, { clusters }, 0);
    else drafts.drop({ task });
    byId("stored").textContent = `${way === "undo" ? "Taken back" : "Stored again"}: ${says}`;
    complain();
    await showNext();
  });
}

function showSteps(draft) {
  if (isWarned) complain();
  isWarned = false;
  const isChanging = editor?.asked.changes !== undefined;
  byId("undo").disabled = !(draft?.canUndo || (state.undo && !isChanging));
  byId("redo").disabled = !(draft?.canRedo || (state.redo && !isChanging && !draft?.canUndo));
}

const isReviewing = () => sessionStorage.getItem("review") === server.project;
const askNext = () => server.post("next", { review: isReviewing() });

async function showNext(next) {
  next ??= await askNext();
  const text = next.asked && (await textOf(next.asked));
  state = next;
  showStatus();
  open(next.asked, text);
}

async function textOf({ task: [number] }) {
  if (opened.number !== number) opened = { number, ...(await server.get(`documents/${number}`)) };
  return opened;
}

// The page changes only once all that it needs has arrived.
function open(asked, text) {
  byId("reader").hidden = byId("heading").hidden = !asked;
  byId("pause").hidden = Boolean(asked);
  byId("versions").replaceChildren();
  if (!asked) {
    editor = null;
    fill(byId("pause"), pause(state.phase, state.status));
    fill(byId("controls"), state.phase === "finished" ? nextSteps(state.status) : []);
    return showSteps();
  }
  clock.restart(drafts.get(asked)?.seconds);
  editor = { asked };
  editor = new (asked.task[3] === "span" ? SpanQuestion : PassageEditor)(asked, text, page);
  if (asked.versions) byId("versions").append(...versions(asked, page.reader, (version) => editor.load(version)), button("q", "Leave it as it is", leave, { id: "leave" }));
  byId("title").textContent = asked.name;
  byId("prompt").textContent = editor.prompt;
  page.reader.centre();
  settle();
  introduce(asked.task[3]);
}

function leave() {
  return act(() => {
    drafts.drop(editor.asked);
    return showNext();
  });
}

// The guide is for the kind of task on show, and opens by itself for a person's first span and first passage.
function introduce(kind) {
  for (const node of document.querySelectorAll("[data-for]")) node.hidden = !node.dataset.for.split(" ").includes(kind);
  const seen = `guided ${server.project} ${server.annotator} ${kind === "span" ? kind : "passage"}`;
  if (!localStorage.getItem(seen)) showDialog("guide");
  localStorage.setItem(seen, "yes");
}

// Left alone if it says the same, so that a command can be selected and copied.
function fill(box, children) {
  if (make("div", {}, ...children).textContent !== box.textContent) box.replaceChildren(...children);
}

function showStatus() {
  const { status, left_in_batch: left } = state;
  const measured = status.held_out;
  const toCheck = status.contradictions + (status.agreement?.unsettled ?? 0);
  Object.assign(byId("budget"), { max: status.budget, value: status.spent });
  byId("count").textContent = status.says.budget;
  byId("cycle").textContent = state.asked && !state.asked.labelled_by ? `Cycle ${status.cycle}, ${left} to go` : "";
  Object.assign(byId("to-check"), { textContent: toCheck, hidden: !toCheck, title: "Contradictions and disagreements" });
  Object.assign(byId("review"), { textContent: `${isReviewing() ? "Reviewing" : "Review"} ${status.to_review} model-labelled`, hidden: !status.to_review, ariaPressed: String(isReviewing()) });
  byId("reminder").textContent = state.asked ? page.about.summary : "";
  Object.assign(byId("verdict"), { textContent: status.says.verdict, hidden: !(state.asked && status.training_labels) });
  Object.assign(byId("stopping"), { textContent: `${status.says.stopping} Progress says what to do next.`, hidden: !(state.asked && measured?.stopped_paying) });
  byId("figures").replaceChildren(...figures(status), ...(measured?.stopped_paying ? nextSteps(status) : []));
}

// It also renews the annotator's hold on their task. Work in progress is never replaced.
function schedulePoll() {
  clearTimeout(polling);
  if (!isObsolete) polling = setTimeout(poll, POLL_MILLISECONDS[state?.phase ?? "waiting"]);
}

async function poll() {
  if (document.hidden || busy || !server.annotator) return schedulePoll();
  const before = [state, editor];
  const next = await askNext().catch(explain);
  if (!next || busy || before[0] !== state || before[1] !== editor) return schedulePoll();
  const isChanging = editor?.asked.changes !== undefined;
  const isLost = editor && !isChanging && String(editor.asked.task) !== String(next.asked?.task);
  if (!editor || (isLost && !editor.draft?.canUndo)) return act(() => showNext(next));
  if (isLost) complain("While you were away, this task was answered or went to someone else. You may still finish it.");
  state = next;
  showStatus();
  schedulePoll();
}

function signIn(needsToken = false) {
  const dialog = byId("sign-in");
  const fields = dialog.querySelector("form").elements;
  byId("token-field").hidden = !needsToken;
  fields.token.required = needsToken;
  fields.token.placeholder = server.token ? "That token was refused" : "";
  [fields.annotator.value, fields.token.value] = [server.annotator, ""];
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    if (needsToken) sessionStorage.setItem("token", (server.token = fields.token.value.trim()));
    server.annotator = fields.annotator.value.trim() || server.annotator;
    resolve(server.annotator ? undefined : signIn(needsToken));
  }, { once: true }));
}

async function enter() {
  page.about = await server.get("project");
  server.project ||= page.about.project;
  document.title = `${page.about.name}: annotate`;
  showGuide(page.about);
  if (!server.annotator) await signIn();
  localStorage.setItem("annotator", server.annotator);
  byId("who").textContent = server.annotator;
  await showNext();
}

function showDialog(id) {
  byId(id).showModal();
  clock.restart(clock.seconds);
}

const actions = {
  undo: () => step("undo"),
  redo: () => step("redo"),
  review: () => act(async () => {
    sessionStorage.setItem("review", isReviewing() ? "" : server.project);
    await server.post("leave");
    await showNext();
    complain(isReviewing() && !state.asked?.labelled_by && "None can be given to you: they are in others' hands, or the budget has no room. You can still change any under Answers.");
  }),
  "open-progress": () => showDialog("progress"),
  "open-guide": () => act(async () => {
    showGuide(await server.get("project"));
    showDialog("guide");
  }),
  "open-answers": () => act(async () => {
    showAnswers(await server.get(`answers?annotator=${encodeURIComponent(server.annotator)}`), (task) => act(async () => {
      const asked = await server.get(`answers/${task.join("/")}`);
      const text = await textOf(asked);
      byId("answers").close();
      complain();
      open(asked, text);
    }));
    showDialog("answers");
  }),
  "save-notes": () => act(async () => {
    const box = Object.assign(byId("notes"), { readOnly: true });
    const { notes } = await server.post("notes", { notes: box.value, before: box.defaultValue }).finally(() => (box.readOnly = false));
    const isMerged = notes !== box.value;
    showNotes(notes);
    byId("notes-saved").textContent = isMerged ? "Saved together with the changes that someone else made meanwhile. Check that they agree." : "Saved for the whole team.";
  }),
  who: () => act(async () => {
    const { annotator } = server;
    await signIn();
    if (annotator !== server.annotator) await server.post("leave", { annotator }).catch(() => {});
    await enter();
  }),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => {
    clock.restart(clock.seconds);
    document.activeElement?.blur();
  });
}

document.addEventListener("keydown", (event) => {
  const withControl = event.ctrlKey || event.metaKey;
  const key = withControl ? { z: event.shiftKey ? "y" : "u", y: "y" }[event.key.toLowerCase()] : event.key.toLowerCase();
  const isForButton = event.target.matches("button") && key === "enter";
  if (!key || event.altKey || isForButton || document.querySelector("dialog[open]")) return;
  const target = [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key.split(" ").includes(key) && !node.closest("[hidden]"));
  if (target) {
    if (!event.repeat) target.click();
  } else if (editor && key.startsWith("arrow")) page.reader.move(event.key, event.shiftKey);
  else if (editor && key === "escape") page.reader.clear();
  else if (editor?.type && /^\d$/.test(key)) editor.type(key);
  else return;
  event.preventDefault();
});
// A clicked button would otherwise keep the focus, and Enter or Space would repeat its action.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), { capture: true });
// However slow, the second half of a double click is no answer to the next task.
byId("controls").addEventListener("click", (event) => event.detail > 1 && !event.target.closest(".moves") && event.stopPropagation(), { capture: true });
document.addEventListener("visibilitychange", () => {
  clock.restart(clock.seconds);
  if (!document.hidden && state) poll();
});

server.annotator = (new URLSearchParams(location.search).get("annotator") ?? localStorage.getItem("annotator") ?? "").trim();
clock.restart();
act(enter);
