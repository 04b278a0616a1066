// What stands beside the task: the guide, the list of answers, and the project's progress.
import { bracket, button, byId, colourOf, make } from "./elements.js";

const ROWS = 200;
const points = (fraction) => (100 * fraction).toFixed(1);

// From `[Ann]1 lost [her]1 way`.
function example(written) {
  const parts = written.split(/(\[|\]\d)/);
  const stack = [make("span", { className: "example" })];
  for (const part of parts) {
    if (part === "[") stack.push(stack.at(-1).appendChild(make("span")));
    else if (part.startsWith("]")) {
      const colour = parts.filter((other) => other === part).length > 1 ? colourOf(part[1] - 1) : "alone";
      const node = Object.assign(stack.pop(), { className: `filled ${colour}` });
      node.prepend(bracket("open", colour));
      node.append(bracket("close", colour, part[1]));
    } else stack.at(-1).append(part);
  }
  return stack[0];
}

export function showGuide({ summary, rules, notes }) {
  byId("summary").textContent = summary;
  byId("rules").replaceChildren(...rules.flatMap((rule) => [make("dt", {}, rule.says), make("dd", {}, example(rule.example))]));
  const isUnsaved = byId("notes").value !== byId("notes").defaultValue;
  showNotes(notes, isUnsaved);
  byId("notes-saved").textContent = isUnsaved ? "Your changes are not saved yet." : "";
  for (const node of document.querySelectorAll("[data-example]")) node.replaceChildren(example(node.dataset.example));
}

// The box's `defaultValue` is the notes that its text was edited from.
export function showNotes(notes, keepsEdits = false) {
  Object.assign(byId("team"), { textContent: `Your team's notes: ${notes}`, hidden: !notes.trim() });
  if (!keepsEdits) Object.assign(byId("notes"), { defaultValue: notes, value: notes, rows: Math.min(12, 2 + notes.split("\n").length) });
}

// While an earlier answer is open: how it stands, and what each annotator said if they differ.
export function versions({ versions: [counted, ...opinions], settled, disputed }, reader, onChoice) {
  const differ = new Set(opinions.map(({ reply }) => JSON.stringify([reply.links, reply.answer, reply.span, reply.antecedent]))).size > 1;
  const nameOf = ({ annotator }) => annotator || "the unnamed annotator";
  const details = ({ reply }) => {
    if (!reply.task) return [reply.antecedent && reader.inContext(reply.antecedent)];
    const others = opinions.filter((each) => each.reply !== reply).flatMap((each) => each.reply.links).map(String);
    const own = reply.links.filter((link) => !others.includes(String(link)));
    const said = own.map(([span, antecedent]) => reader.quote(span) + (antecedent ? ` → ${reader.quote(antecedent)}` : ""));
    return [said.length && make("small", {}, `Only here: ${said.join("; ")}`)].filter(Boolean);
  };
  return [
    make("h3", {}, disputed ? "Settling a disagreement" : settled ? `Settled by ${nameOf(counted)}` : "Changing an earlier answer"),
    !disputed && make("p", { className: "muted" }, `It stands as: ${counted.says}`),
    ...(differ ? opinions : []).map((each) => button("", [`Use ${nameOf(each)}'s: ${each.says}`, ...details(each)], () => onChoice(each), { className: "version" })),
  ].filter(Boolean);
}

export function showAnswers(answers, onChoice) {
  const needsWork = (row) => row.disputed || row.problems.length > 0;
  const about = (row) => [row.name, row.cycle ? `cycle ${row.cycle}` : "", row.annotators.filter(Boolean).join(" and "), row.settled && "settled", row.model_labelled && "model-labelled"].filter(Boolean).join(" · ");
  const sorted = answers.toSorted((a, b) => needsWork(b) - needsWork(a));
  const list = (most) => {
    const wanted = byId("filter").value.toLowerCase();
    const rows = sorted.filter((row) => `${row.says} ${about(row)}`.toLowerCase().includes(wanted));
    byId("rows").replaceChildren(...rows.slice(0, most).map((row) => make("li", {}, make("button", { onclick: () => onChoice(row.task) },
      row.says,
      make("small", {}, about(row)),
      row.disputed && make("strong", {}, "The annotators disagree. Open it to settle this."),
      ...row.problems.map((problem) => make("strong", {}, `${problem}.`))))));
    if (!rows.length) byId("rows").append(make("li", {}, answers.length ? "No answer matches." : "There are none yet."));
    Object.assign(byId("more"), { hidden: rows.length <= most, onclick: () => list(most + ROWS) });
  };
  Object.assign(byId("filter"), { value: "", oninput: () => list(ROWS) });
  list(ROWS);
}

function table(heading, rows) {
  const row = (tag) => (cells) => make("tr", {}, ...cells.map((cell) => make(tag, {}, String(cell))));
  return make("table", {}, row("th")(heading), ...rows.map(row("td")));
}

function interval(label, value, [low, high]) {
  const [range, point] = [make("i"), make("b")];
  Object.assign(range.style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
  point.style.left = `${100 * value}%`;
  return make("div", { className: "interval" }, label, make("div", {}, range, point), make("span", {}, points(value)));
}

export function figures({ says, held_out: measured, annotators, changes }) {
  const sentence = (text) => text && make("p", {}, text);
  const people = annotators.map((each) => [each.name || "(unnamed)", each.answers, each.labels, each.timed_hours.toFixed(2), each.label_seconds?.toFixed(1) ?? "–"]);
  return [
    make("p", {}, make("b", {}, says.verdict)),
    make("h3", {}, "Accuracy"),
    sentence(says.f1),
    measured && interval("Source model", measured.source_f1, measured.source_f1_interval),
    measured && interval("Your model", measured.f1, measured.f1_interval),
    sentence(says.stopping),
    measured && table(["Labels learned from", "Hours", "F1"], measured.curve.map(({ labels, hours, f1 }) => [labels, hours.toFixed(2), points(f1)])),
    changes.length && make("p", { id: "changes" }, `Cycle by cycle, the predictions changed by ${changes.map((change) => `${(100 * change).toFixed(0)}%`).join(", ")}. When this stays low, more labels change little.`),
    people.length && make("h3", {}, "Annotators"),
    people.length && table(["Name", "Answers", "Labels", "Timed hours", "Seconds a label"], people),
    sentence(says.agreement),
    sentence(says.models),
    make("p", { className: "muted" }, `The plan: ${says.plan}.`),
  ].filter(Boolean);
}

export function pause(phase, status) {
  if (phase === "learning") return [make("h1", {}, "Learning from the answers…"), make("p", {}, "The next task comes in a few seconds.")];
  if (phase === "waiting") return [make("h1", {}, "The rest is in other annotators' hands"), make("p", {}, "If they give any of it back, it appears here."), ...figures(status)];
  const passages = status.passages ? `, with ${status.passages} confirmed passages` : "";
  return [
    make("h1", {}, status.spent < status.budget ? "There is nothing left to ask" : "The budget is spent"),
    make("p", {}, `The project has ${status.labels} labels${passages}. The model has learned from ${status.training_labels} labels.`),
    ...figures(status),
  ];
}

export function nextSteps({ next }) {
  return [
    make("h2", {}, "What to do next"),
    ...next.flatMap(({ says, command }) => [make("p", { className: "step" }, `${says}${command ? ":" : "."}`), make(command ? "pre" : "p", {}, command)]),
  ];
}
