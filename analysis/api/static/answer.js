// Shows the advice, and a swept domain's own results.
import { byId, chart, counted, duration, element, points, signed, table } from "./parts.js";

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

function showCommand(id, command) {
  const parts = (command ?? "").split(/ (?=--)/).map((part) => element("span", part));
  byId(id).replaceChildren(...parts.flatMap((part) => [" ", part]).slice(1));
}

function rollbackOf({ rollback }) {
  if (!rollback) return "";
  const plan = rollback.interval ? `roll back every ${rollback.interval} sentences` : "use no rollback";
  return `On live text, ${plan}. Of 100 sentences, 95 take under ${Math.round(rollback.latency_p95_ms)} ms, ` +
    `and F1 changes by ${signed(rollback.final_f1_gain)}.`;
}

function nextStep(advice) {
  const run = advice.domain ? "" : `Your text is taken to be ${LANGUAGES.of(advice.language)}. ` +
    `Put your files in ./texts${advice.probe ? " and the probe in ./probe" : ""}, and run this. `;
  return run + (advice.command.includes(" annotate ") ? "It opens the page where your annotators work." : "It writes out the model's clusters.");
}

// `unit` is that of the budget, and `titles` says what each known corpus is.
export function showAdvice({ advice, unit, budget }, titles) {
  const links = advice.spans && advice.muc_gain !== null ? ` On links alone (MUC), the gain is ${signed(advice.muc_gain)}.` : "";
  const similar = advice.similar_domains.map(({ domain }) => titles[domain] ?? domain).join(", ");
  const texts = {
    headline: advice.verdict,
    confidence: `${advice.confidence} confidence`,
    outdated: advice.outdated,
    "probe-result": advice.probe && `Your probe has ${counted(advice.probe.mentions, "mention")}, or ${duration(advice.probe.hours)} of the budget. ${advice.probe.explanation}`,
    latency: advice.latency_problem,
    rollback: rollbackOf(advice),
    next: nextStep(advice),
    range: `Nine runs in ten should end between ${advice.f1_interval.map(points).join(" and ")}.${links}`,
    work: advice.work,
    stopping: advice.stopping,
    guidelines: advice.guidelines,
    reason: advice.reason,
    similar: advice.domain ? "" : `Of the corpora studied, your text is most like ${similar}.`,
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text ?? "";
  byId("confidence").className = advice.confidence;
  showCommand("command", advice.command);
  showCommand("probe-command", advice.probe_command);
  byId("probe-offer").hidden = !advice.probe_command;

  const along = (score) => advice.outlook.map((point) => [point[unit], score(point)]);
  const band = [...along((point) => point.f1_interval[1]), ...along((point) => point.f1_interval[0]).reverse()];
  chart(byId("curve"), unit === "hours" ? "Budget in annotator hours" : "Budget in labels", along((point) => point.f1), band, [budget, advice.expected_f1]);

  byId("other-guidelines").replaceChildren(...(advice.other_guidelines.length ? [table(
    ["If you marked", "F1, no labels", "F1 after", "Hours"],
    advice.other_guidelines.map((other) => [other.marks, points(other.start_f1), points(other.expected_f1), other.hours.toFixed(1)]),
  )] : []));
  const row = (plan, words, standing) => [
    [words, element("small", `${plan.strategy}, with ${plan.k} labels in the first batch`)], points(plan.expected_f1), plan.hours.toFixed(1), standing];
  byId("alternatives").replaceChildren(table(["Plan", "F1", "Hours", "Against the best"], [
    ...(advice.spans ? [row(advice, "The advised plan.", "leads")] : []),
    ...advice.alternatives.map((other) => row(other, other.summary, other.standing)),
  ]));
  const notes = advice.untested.filter((note) => note !== advice.latency_problem && note !== advice.outdated);
  byId("untested").replaceChildren(...notes.map((note) => element("li", note)));
}

export function showTrials({ advice, penalty }) {
  byId("known").hidden = !advice.domain;
  byId("penalty-notes").textContent = penalty?.notes.join(" ") ?? "There are too few strategies or seeds to compare.";
  byId("penalty").replaceChildren(...(penalty?.tests ? [table(
    ["", ...penalty.strategies.map((_, index) => `${index + 1}`)],
    penalty.matrix.map((row, index) => [
      [`${index + 1}\u00a0${penalty.strategies[index]}`, element("small", penalty.summaries[index] ?? "")],
      ...row.map((value, column) => (column === index ? "–" : value?.toFixed(1) ?? ""))]),
  )] : []));
}
