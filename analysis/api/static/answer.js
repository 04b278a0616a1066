// Shows the advice, and a swept domain's own results.
import { byId, chart, counted, duration, element, points, signed, table } from "./parts.js";

const COLOURS = ["#0b5c8f", "#d55e00", "#009e73", "#b4559a", "#8a6d00", "#56b4e9"];
const GREY = "#b8bfc9";

function showCommand(id, command) {
  const parts = (command ?? "").split(/ (?=--)/).map((part) => element("span", part));
  byId(id).replaceChildren(...parts.flatMap((part) => [" ", part]).slice(1));
}

function gainOf(advice) {
  const range = `Nine runs in ten should end between ${advice.f1_interval.map(points).join(" and ")}.`;
  if (!advice.spans) return range;
  const links = advice.muc_gain === null ? "" : `, and ${signed(advice.muc_gain)} on links alone (MUC)`;
  return `With no labels, expect ${points(advice.start_f1)}. The labels add ${signed(advice.expected_gain)}${links}. ${range}`;
}

function rollbackOf({ rollback }) {
  if (!rollback) return "";
  const plan = rollback.interval ? `roll back every ${rollback.interval} sentences` : "use no rollback";
  return `On live text, ${plan}. Of 100 sentences, 95 take under ${Math.round(rollback.latency_p95_ms)} ms, ` +
    `and F1 changes by ${signed(rollback.final_f1_gain)}.`;
}

function probeOf({ probe }) {
  if (!probe) return "";
  const scores = Object.entries(probe.f1).map(([name, f1]) => `${name} ${points(f1)}`).join(", ");
  return `Your probe has ${counted(probe.mentions, "mention")}, or ${duration(probe.hours)} of the budget. F1 on it: ${scores}.`;
}

export function showAdvice(advice) {
  const plan = advice.label_nothing ? `Label nothing${advice.probe ? " more" : ""}` : `Label for ${duration(advice.hours)}`;
  const texts = {
    headline: `${plan}, and expect ${points(advice.expected_f1)} F1`,
    confidence: `${advice.confidence} confidence`,
    gain: gainOf(advice),
    latency: advice.latency_problem ?? "",
    work: advice.work,
    next: (advice.domain ? "" : `Put your files in ./texts${advice.probe ? " and the probe in ./probe" : ""}, and run this. `) +
      (advice.command.includes(" annotate ") ? "It opens the page where your annotators work." : "It writes out the model's clusters."),
    rollback: rollbackOf(advice),
    "probe-result": probeOf(advice),
    stopping: advice.stopping,
    guidelines: advice.guidelines,
    reason: advice.reason,
    similar: advice.domain ? "" : `Of the corpora studied, your text is most like ${advice.similar_domains.map((near) => near.domain).join(", ")}.`,
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  byId("confidence").className = advice.confidence;
  showCommand("command", advice.command);
  showCommand("probe-command", advice.probe_command);
  byId("probe-offer").hidden = !advice.probe_command;

  const edge = (side) => advice.outlook.map((point) => [point.hours, point.f1_interval[side]]);
  const line = { points: advice.outlook.map((point) => [point.hours, point.f1]), colour: COLOURS[0] };
  chart(byId("curve"), "Expected F1 and its 90% range. The ring is this plan.", [line],
    [...edge(1), ...edge(0).reverse()], [advice.hours, advice.expected_f1]);

  byId("other-guidelines").replaceChildren(...(advice.other_guidelines.length ? [table(
    ["If you marked", "F1, no labels", "F1 after", "Hours"],
    advice.other_guidelines.map((other) => [
      [other.marks, element("small", other.source_model)], points(other.start_f1), points(other.expected_f1), other.hours.toFixed(1)]),
  )] : []));
  byId("alternatives").replaceChildren(table(
    ["Strategy", "F1", "Hours", "Against the best"],
    advice.alternatives.map((other) => [
      [other.strategy, element("small", `from ${other.source_model}, k = ${other.k}, m = ${other.m}`)],
      points(other.expected_f1), other.hours.toFixed(1), other.standing]),
  ));
  const notes = advice.untested.filter((note) => note !== advice.latency_problem);
  byId("untested").replaceChildren(...notes.map((note) => element("li", note)));
  byId("untested-title").hidden = !notes.length;
}

export function showDomain(known) {
  byId("known").hidden = !known;
  if (!known) return;
  const curves = known.curves.toSorted((a, b) => b.f1.at(-1) - a.f1.at(-1));
  const colour = (rank) => COLOURS[rank] ?? GREY;
  const lines = curves.map((curve, rank) => ({ points: curve.hours.map((hours, i) => [hours, curve.f1[i]]), colour: colour(rank) }));
  chart(byId("domain-curves"), "Mean F1 over the seeds", lines.reverse());
  byId("domain-results").replaceChildren(table(["Plan", "F1, no labels", "F1 at the end", "Hours"], curves.map((curve, rank) => {
    const swatch = element("span");
    swatch.className = "swatch";
    swatch.style.background = colour(rank);
    const details = element("small", `${curve.summary ?? ""} From ${curve.source_model}, k = ${curve.k}, m = ${curve.m}.`);
    return [[swatch, curve.strategy, details], points(curve.f1[0]), points(curve.f1.at(-1)), curve.hours.at(-1).toFixed(1)];
  })));
  const { penalty } = known;
  byId("penalty").replaceChildren(penalty ? table(
    ["", ...penalty.strategies.map((_, index) => `${index + 1}`)],
    penalty.matrix.map((row, index) => [`${index + 1}\u00a0${penalty.strategies[index]}`, ...row.map((value, column) => (column === index ? "–" : value.toFixed(1)))]),
  ) : "There are too few strategies or seeds to compare.");
}
