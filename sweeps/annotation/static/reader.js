// A document with its marks, and the selection of words in it.
import { bracket, byId, inOrder, make } from "./elements.js";

const STEP = 300;
const CONTEXT = 6;

export class Reader {
  selection = null;
  onSelect = () => {};
  #box = byId("text");
  #anchor = 0;
  #focus = 0;
  #dragging = false;
  #words = [];
  #gaps = [];
  #painted = [];
  #marks = [];
  #highlights = {};

  constructor() {
    const wordAt = ({ target }) => ("word" in target.dataset ? Number(target.dataset.word) : null);
    this.#box.addEventListener("mousedown", (event) => {
      const word = wordAt(event);
      if (event.button) return;
      if (event.target.span) this.#select(...event.target.span);
      if (word === null) return;
      this.#dragging = true;
      this.#select(event.shiftKey && this.selection ? this.#anchor : word, word);
    });
    this.#box.addEventListener("mouseover", (event) => {
      if (this.#dragging && wordAt(event) !== null) this.#select(this.#anchor, wordAt(event));
    });
    window.addEventListener("mouseup", () => (this.#dragging = false));
    byId("earlier").addEventListener("click", () => {
      const { first } = this;
      this.#reach(first - STEP, this.last);
      this.#words[first].scrollIntoView({ block: "end" });
    });
    byId("later").addEventListener("click", () => this.#reach(this.first, this.last + STEP));
  }

  // Only the words from `first` to `last` are in the page at first, so that a book stays quick.
  open(text, { first, last, place, passage = null }) {
    Object.assign(this, { text, place, passage, selection: null });
    [this.first, this.last] = [Math.max(0, first), Math.min(text.words.length - 1, last)];
  }

  // A mark has a span, a colour and perhaps a number. A highlight is a class for a span.
  mark(marks, highlights = {}) {
    [this.#marks, this.#highlights] = [marks.toSorted((a, b) => inOrder(a.span, b.span)), highlights];
    this.#draw();
  }

  centre() {
    const box = this.#box.querySelector(".passage");
    const fits = box && box.offsetHeight < byId("scroller").clientHeight;
    (fits ? box : this.#words[this.place]).scrollIntoView({ block: box && !fits ? "start" : "center" });
  }

  quote([start, end]) {
    const { words, gaps } = this.text;
    start = Math.max(0, start);
    return words.slice(start, end + 1).map((word, n) => (n ? gaps[start + n] : "") + word).join("").replace(/\s+/g, " ");
  }

  // A long span loses its middle, since its ends are what is in question.
  brief([start, end]) {
    if (end - start <= 2 * CONTEXT) return this.quote([start, end]);
    return `${this.quote([start, start + CONTEXT - 1])} … ${this.quote([end - CONTEXT + 1, end])}`;
  }

  // With the words around it, which tell one "he" from another.
  inContext([start, end]) {
    const before = start ? `…${this.quote([start - CONTEXT, start - 1])} ` : "";
    return make("small", {}, before, make("b", {}, this.brief([start, end])), ` ${this.quote([end + 1, end + CONTEXT])}…`);
  }

  select(span) {
    this.#select(...span);
    this.#words[span[0]].scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.selection = null;
    this.#paint();
    this.onSelect();
  }

  move(key, extend) {
    const from = this.selection ? this.#focus : this.place;
    const steps = { ArrowLeft: () => from - 1, ArrowRight: () => from + 1, ArrowUp: () => this.#beside(from, -1), ArrowDown: () => this.#beside(from, 1) };
    const wanted = this.selection || key === "ArrowLeft" || key === "ArrowUp" ? steps[key]() : from;
    const word = Math.max(0, Math.min(this.text.words.length - 1, wanted));
    this.#select(extend && this.selection ? this.#anchor : word, word);
    this.#words[word].scrollIntoView({ block: "nearest" });
  }

  // The nearest word on the line above or below.
  #beside(from, step) {
    this.#reach(from - 40, from + 40);
    const { top, left } = this.#words[from].getBoundingClientRect();
    let [best, distance, line] = [from, Infinity, null];
    for (let n = from + step; this.#words[n]; n += step) {
      const box = this.#words[n].getBoundingClientRect();
      if (Math.abs(box.top - top) < 8) continue;
      line ??= box.top;
      if (Math.abs(box.top - line) > 8) break;
      if (Math.abs(box.left - left) < distance) [best, distance] = [n, Math.abs(box.left - left)];
    }
    return best;
  }

  #select(anchor, focus) {
    [this.#anchor, this.#focus] = [anchor, focus];
    this.selection = [Math.min(anchor, focus), Math.max(anchor, focus)];
    this.#reach(...this.selection);
    this.#paint();
    this.onSelect();
  }

  #reach(first, last) {
    first = Math.max(0, Math.min(first, this.first));
    last = Math.min(this.text.words.length - 1, Math.max(last, this.last));
    if (first === this.first && last === this.last) return;
    [this.first, this.last] = [first, last];
    this.#draw();
  }

  // Brackets stand between the words, so mentions may nest, or even cross.
  #draw() {
    const { text: { words, gaps }, first, last, passage } = this;
    const [opening, closing, ofWord, ofGap] = [[], [], [], []];
    for (const { span, colour, number } of this.#marks) {
      (opening[span[0]] ??= []).push(Object.assign(bracket("open", colour), { span }));
      (closing[span[1]] ??= []).unshift(Object.assign(bracket("close", colour, number), { span }));
      for (let n = Math.max(first, span[0]); n <= Math.min(last, span[1]); n++) {
        ofWord[n] = `filled ${colour}`;
        if (n > span[0]) ofGap[n] = ofWord[n];
      }
    }
    const blocks = [];
    [this.#words, this.#gaps, this.#painted] = [[], [], []];
    for (let n = first; n <= last; n++) {
      const isStart = n === first || n === passage?.[0] || n - 1 === passage?.[1];
      if (isStart) blocks.push(make("div", { className: !passage ? "" : n === passage[0] ? "passage" : "context" }));
      this.#gaps[n] = make("span", { className: ofGap[n] ?? "" }, isStart ? gaps[n].trimStart() : gaps[n]);
      this.#words[n] = make("span", { className: ofWord[n] ?? "" }, words[n]);
      this.#words[n].dataset.word = n;
      blocks.at(-1).append(this.#gaps[n], ...(opening[n] ?? []), this.#words[n], ...(closing[n] ?? []));
    }
    this.#box.replaceChildren(...blocks);
    byId("earlier").hidden = !first;
    byId("later").hidden = last === words.length - 1;
    this.#paint();
  }

  #paint() {
    for (const [node, name] of this.#painted.splice(0)) node.classList.remove(name);
    for (const [name, span] of Object.entries({ ...this.#highlights, selected: this.selection })) {
      for (let n = span?.[0]; span && n <= span[1]; n++) {
        for (const node of [this.#words[n], n > span[0] && this.#gaps[n]].filter(Boolean)) {
          node.classList.add(name);
          this.#painted.push([node, name]);
        }
      }
    }
  }
}
