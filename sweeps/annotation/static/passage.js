// The passage editor. Nothing leaves the browser until the annotator confirms.
import { Draft } from "./draft.js";
import { button, byId, colourOf, holds, inOrder, isSame, make, shared, width } from "./elements.js";

const NEARBY = 150;
const EARLIER = 2000;
const FOLLOWING = 40;
const DIGITS_MILLISECONDS = 800;
const FASTEST_WORD_SECONDS = 0.05;
const LISTED_EARLIER = 12;

export class PassageEditor {
  #linking = null; // The span that waits for its other end, and whether its whole entity follows.
  #chosen = null; // The mention that was last selected, which a resize prefers.
  #digits = { typed: "", at: 0 };
  #doubt = null;
  #slots = new Map(); // Of the entities that have a colour. Each keeps its own for as long as it has one.

  constructor(asked, text, page) {
    const [, start, end, kind] = asked.task;
    Object.assign(this, { asked, page, kind, reader: page.reader, passage: [start, end], hasLinks: kind !== "mentions" });
    this.draft = new Draft(this.passage, page.drafts.get(asked) ?? asked, this.hasLinks ? asked.known : []);
    const anchors = this.draft.clusters.map(([[first]]) => first - 10);
    const first = Math.max(start - EARLIER, Math.min(start - (asked.read_up_to ? EARLIER : NEARBY), ...anchors));
    this.reader.open(text, { first, last: end + FOLLOWING, place: start, passage: this.passage });
    this.reader.onSelect = () => {
      this.#chosen = (this.reader.selection && this.draft.at(this.reader.selection)?.span) ?? this.#chosen;
      this.#showControls();
    };
    this.#show();
  }

  get prompt() {
    const { read_up_to: readsAll, task: [, start] } = this.asked;
    if (this.kind === "held-out") {
      const repeated = this.page.about.singletons ? "every mention" : "every entity that has two or more mentions in the passage";
      return `This passage measures the model, so nothing is filled in. Mark and link ${repeated}; the earlier text needs no links.`;
    }
    const reading = readsAll && start ? "Read the earlier text first. " : "";
    const origin = this.asked.labelled_by ? `These marks are by ${this.asked.labelled_by}. Your answer replaces them, and a skip discards them. ` : "";
    return `${origin}${reading}Correct the mentions${this.hasLinks ? " and their entities" : ""} in the passage, add any that are missing, then confirm.`;
  }

  load({ clusters }) {
    this.#edit(() => this.draft.replace(clusters));
  }

  step(way) {
    this.#edit(() => this.draft[way]());
  }

  // A second digit, typed quickly, makes a number of two.
  type(digit) {
    const { typed, at, span } = this.#digits;
    const { selection } = this.reader;
    if (!this.hasLinks || !this.#isMarkable(selection) || this.#linking || this.page.isWaiting) return;
    const goesOn = performance.now() - at < DIGITS_MILLISECONDS && isSame(span, selection) && this.#digits.entities.has(Number(typed + digit));
    if (goesOn && this.#digits.changed) this.draft.undo();
    const entity = Number(goesOn ? typed + digit : digit);
    const { entities } = this.draft;
    this.#digits = { typed: String(entity), at: performance.now(), span: selection, entities, changed: entities.has(entity) };
    if (entities.has(entity)) this.#edit(() => this.draft.assign(selection, entity));
  }

  #isMarkable(span) {
    return Boolean(span) && holds(this.passage, span);
  }

  // While the server is awaited, an edit could not be part of what it stores.
  #edit(change) {
    if (this.page.isWaiting) return;
    change();
    this.#linking = this.#doubt = null;
    this.page.drafts.keep(this.asked, this.draft.saved);
    this.#show();
  }

  // The passage's entities, and then the latest of those before it.
  get #listed() {
    const entities = [...this.draft.entities];
    const earlier = entities.filter(([, spans]) => !this.#isHere(spans)).sort((a, b) => inOrder(b[1].at(-1), a[1].at(-1)));
    return [...entities.filter(([, spans]) => this.#isHere(spans)), ...earlier.slice(0, LISTED_EARLIER)];
  }

  #isHere(spans) {
    return spans.some((span) => this.draft.isInside(span));
  }

  #shareOutColours() {
    const wanted = this.#listed.filter(([, spans]) => spans.length > 1).map(([entity]) => entity);
    this.#slots = new Map([...this.#slots].filter(([entity]) => wanted.includes(entity)));
    for (const entity of wanted.filter((each) => !this.#slots.has(each))) {
      const used = new Set(this.#slots.values());
      this.#slots.set(entity, wanted.findIndex((_, slot) => !used.has(slot)));
    }
  }

  #colour(entity, spans) {
    return spans.length > 1 ? colourOf(this.#slots.get(entity) ?? Infinity) : "alone";
  }

  #show() {
    this.#shareOutColours();
    const marks = [...this.draft.entities].flatMap(([entity, spans]) => spans.map((span) => (
      this.hasLinks ? { span, colour: this.#colour(entity, spans), number: entity } : { span, colour: "e0" })));
    this.reader.mark(marks, { linking: this.#linking?.span });
    this.#showControls();
  }

  #showControls() {
    byId("controls").replaceChildren(...(this.#linking ? this.#linkControls() : this.#editControls()).filter(Boolean));
    this.page.showSteps(this.draft);
  }

  #quoted(span) {
    return `“${this.reader.brief(span)}”`;
  }

  #editControls() {
    const { draft, reader, hasLinks } = this;
    const { selection } = reader;
    const span = this.#isMarkable(selection) ? selection : null;
    const [exact, around] = span ? [draft.at(span), draft.around(span)] : [];
    const resized = span && !exact && this.#toResize(span);
    const own = exact ? draft.entities.get(exact.entity) : [];
    const edit = (isPossible, change) => isPossible && (() => this.#edit(change));
    const link = (whole) => () => {
      this.#linking = { span, whole };
      this.#show();
    };
    const outer = selection && draft.mentions.filter((m) => holds(m.span, selection) && !isSame(m.span, selection)).sort((a, b) => width(a.span) - width(b.span))[0];
    return [
      make("div", { className: "pair" },
        button("c", this.#doubt ? "Confirm anyway" : "Confirm", () => this.#confirm(), { id: "confirm", className: "primary" }),
        button("s", this.asked.changes === undefined ? "Skip" : "Withdraw", () => this.page.answer({ task: this.asked.task, answer: "skip" }), { id: "skip" })),
      this.#doubt && make("p", { id: "doubt", className: "problem" }, this.#doubt),
      make("h3", { id: "selection" }, !selection ? "Click, drag or use the arrows to select" : span ? `Selected: ${this.#quoted(span)}` : "The selection is outside the passage"),
      this.#moves(),
      button("o", outer ? `Select ${this.#quoted(outer.span)}` : "Select the mention around it", outer && (() => reader.select(outer.span)), { className: "quoting" }),
      button("m", !hasLinks ? "Mark as a mention" : exact ? "Make it an entity of its own" : "Mark as a new entity",
        edit(span && (!exact || own.length > 1), () => draft.assign(span)), { id: "mark" }),
      button("r", resized ? `Resize ${this.#quoted(resized)} to this` : "Resize a mention to the selection", edit(resized, () => draft.resize(resized, span)), { id: "resize", className: "quoting" }),
      button("x delete backspace", around ? `Remove ${this.#quoted(around.span)}` : "Remove a mention",
        edit(around && draft.isInside(around.span), () => draft.remove(around.span)), { id: "remove", className: "quoting" }),
      ...(hasLinks ? [
        make("div", { className: "pair" },
          button("l", "Link it to…", span && link(false), { id: "link" }),
          button("j", "Join its entity to…", exact && link(true), { id: "join" })),
        own.some((other) => !draft.isInside(other)) && button("d", "Detach its entity from the earlier text", edit(true, () => draft.detach(exact.entity))),
        make("h3", {}, "Entities: choose one, or type its number, to add the selection"),
        ...this.#entityButtons((entity) => edit(span, () => draft.assign(span, entity))),
      ] : []),
    ];
  }

  #linkControls() {
    const { span, whole } = this.#linking;
    const { selection } = this.reader;
    const reach = [this.kind === "held-out" ? this.passage[0] : 0, this.passage[1]];
    const isTarget = (other) => other && !isSame(other, span) && holds(reach, other) && (holds(this.passage, other) || other[1] < this.passage[0]);
    const mention = selection && !isSame(selection, span) && this.draft.around(selection)?.span;
    const [first, second] = [mention, !isSame(mention, selection) && selection].filter(isTarget);
    const linkTo = (target) => () => {
      this.#edit(() => this.draft.link(span, target, whole));
      this.reader.select(span);
    };
    return [
      make("h2", {}, `${whole ? "Join the entity of" : "Link"} ${this.#quoted(span)} to…`),
      make("p", { className: "muted" }, `Select another mention of the same entity${reach[0] ? "" : ", here or in the earlier text"}.`),
      this.#moves(),
      button("enter l j", first ? this.#quoted(first) : "Nothing else is selected yet", first && linkTo(first), { id: "target", className: "primary" }),
      second && button("m", `Just ${this.#quoted(second)}`, linkTo(second)),
      button("escape", "Cancel", () => {
        this.#linking = null;
        this.#show();
      }),
      make("h3", {}, "Or choose an entity"),
      ...this.#entityButtons((_, spans) => {
        const target = spans.find((other) => !isSame(other, span));
        return target && linkTo(target);
      }),
    ];
  }

  #moves() {
    return make("div", { className: "pair moves" }, button("p", "Previous mention", () => this.#go(-1)), button("n", "Next mention", () => this.#go(1)));
  }

  #entityButtons(actionFor) {
    return this.#listed.map(([entity, spans]) => {
      const names = [...new Set(spans.map((span) => this.reader.quote(span)))].join(", ");
      const node = button("", `${this.#isHere(spans) ? "" : "Earlier: "}${names}`, actionFor(entity, spans), { className: `entity ${this.#colour(entity, spans)}`, title: names });
      node.prepend(make("kbd", {}, String(entity)));
      return node;
    });
  }

  #toResize(span) {
    const touched = this.draft.inside.map((mention) => mention.span).filter((other) => shared(other, span));
    const likeness = (other) => shared(other, span) / (width(other) + width(span));
    return touched.find((other) => isSame(other, this.#chosen)) ?? touched.sort((a, b) => likeness(b) - likeness(a))[0];
  }

  #go(step) {
    const from = this.reader.selection ?? [this.passage[0], Infinity];
    const spans = this.draft.mentions.map(({ span }) => span).sort((a, b) => step * inOrder(a, b));
    const next = spans.find((span) => step * inOrder(span, from) > 0);
    if (next) this.reader.select(next);
  }

  // Whatever is not marked is learned as no mention, so a passage that cannot have been read is queried.
  #confirm() {
    if (!this.page.isReady) return;
    const { links } = this.draft;
    const isHasty = this.asked.changes === undefined && this.page.seconds() < FASTEST_WORD_SECONDS * width(this.passage);
    if (this.#doubt || (links.length && !isHasty)) return this.page.answer({ task: this.asked.task, answer: "confirmed", links });
    this.#doubt = `${links.length ? "That was quick. Have you read it all?" : "Nothing is marked."} Confirming says that no other words here are a mention. If you are not sure, skip.`;
    this.page.settle();
    this.#showControls();
  }
}
