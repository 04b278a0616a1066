// The question about one span: is it a mention, and what is its antecedent?
import { button, byId, inOrder, isSame, make, shared, width } from "./elements.js";

const BEHIND = 2000;
const AHEAD = 200;

// As the server has it: one mention with two sets of boundaries.
function isNearMiss(one, other) {
  const [shorter, longer] = [width(one), width(other)].sort((a, b) => a - b);
  return one[0] === other[0] || (one[1] === other[1] && (shorter > 1 || longer <= 3));
}

export class SpanQuestion {
  prompt = "Is the highlighted span a mention? If so, which is the most recent earlier mention of the same entity?";

  constructor(asked, text, page) {
    const [, start, end] = asked.task;
    const { span = [start, end], antecedent } = asked.versions?.[0].reply ?? {}; // An answer reopens as it stands.
    Object.assign(this, { asked, page, reader: page.reader, original: [start, end], span, antecedent, suggestions: asked.suggestions });
    const first = Math.min(start - BEHIND, antecedent?.[0] ?? start, ...asked.suggestions.map(([word]) => word));
    this.reader.open(text, { first, last: end + AHEAD, place: start });
    this.reader.onSelect = () => this.#showControls();
    this.#show();
  }

  load({ reply }) {
    this.page.answer(reply);
  }

  #show() {
    const { suggestions, span } = this;
    const known = this.asked.known.flat().filter((other) => ![span, ...suggestions].some((each) => isSame(each, other)));
    const marks = suggestions.map((other, n) => ({ span: other, colour: "suggested", number: n + 1 }));
    this.reader.mark([...marks, ...known.map((other) => ({ span: other, colour: "known" }))], { asked: span, linking: this.antecedent });
    this.#showControls();
  }

  #answer(answer, antecedent = null) {
    const isAdjusted = ["first-mention", "linked"].includes(answer) && !isSame(this.span, this.original);
    const place = isAdjusted ? { span: this.span, asked: this.original } : { span: this.original };
    return () => this.page.answer({ document: this.asked.task[0], ...place, answer, antecedent });
  }

  #adjust(span) {
    return () => this.page.act(async () => {
      const [document, start, end] = this.asked.task;
      this.suggestions = await this.page.server.get(`suggestions/${document}/${start}/${end}?start=${span[0]}&end=${span[1]}`);
      this.span = span;
      this.reader.selection = null;
      this.#show();
    });
  }

  #showControls() {
    const { reader, span, original } = this;
    const { selection } = reader;
    const quoted = (words) => `“${reader.brief(words)}”`;
    const canLink = selection && inOrder(selection, span) < 0 && !isNearMiss(selection, span);
    const canAdjust = selection && shared(selection, original) && !isSame(selection, span);
    const offers = (isSame(span, original) ? this.asked.adjustments : [original]);
    byId("controls").replaceChildren(...[
      make("h2", { id: "asked" }, reader.brief(span)),
      button("f", "First mention of its entity", this.#answer("first-mention"), { id: "first" }),
      button("n", "Not a mention", this.#answer("not-mention"), { id: "none" }),
      button("s", "Skip", this.#answer("skip"), { id: "skip" }),
      button("enter", canLink ? `Link to ${quoted(selection)}` : "Link to selected earlier words", canLink && this.#answer("linked", selection), { id: "link", className: "primary" }),
      button("a", canAdjust ? `Adjust the span to ${quoted(selection)}` : "Nearly right? Select the right words", canAdjust && this.#adjust(selection), { id: "adjust" }),
      ...offers.map((offer, n) => button("bw"[n], `Adjust the span to ${quoted(offer)}`, this.#adjust(offer))),
      this.suggestions.length && make("h3", {}, "Or link it to a suggestion"),
      ...this.suggestions.map((other, n) => button(String(n + 1), [reader.brief(other), reader.inContext(other)], this.#answer("linked", other))),
    ].filter(Boolean));
    this.page.showSteps();
  }
}
