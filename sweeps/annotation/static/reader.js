// The document, and the selection of words in it. Spans are [first word, last word].
const BEHIND = 2000;
const AHEAD = 1000;

export class Reader {
  selection = null;
  #anchor = 0;
  #focus = 0;
  #dragging = false;
  #first = 0;
  #last = -1;
  #words = [];
  #gaps = [];
  #marks = { marked: [], suggestions: [], asked: null, place: 0 };

  constructor(box, earlierButton, { onSelect, onSuggestion }) {
    Object.assign(this, { box, earlierButton, onSelect });
    const wordAt = (event) => (event.target.dataset.word ? Number(event.target.dataset.word) : null);
    let wasSelected = false;
    box.addEventListener("mousedown", (event) => {
      const word = wordAt(event);
      if (word === null || event.button) return;
      this.#dragging = true;
      wasSelected = Boolean(this.selection) && this.selection[0] <= word && word <= this.selection[1] && this.selection[0] < this.selection[1];
      this.#select(event.shiftKey && this.selection ? this.#anchor : word, word);
    });
    box.addEventListener("mouseover", (event) => {
      if (this.#dragging && wordAt(event) !== null) this.#select(this.#anchor, wordAt(event));
    });
    window.addEventListener("mouseup", (event) => {
      const isClick = this.#dragging && this.#anchor === this.#focus && !event.shiftKey;
      this.#dragging = false;
      const hits = this.#marks.suggestions.filter(([start, end]) => start <= this.#focus && this.#focus <= end);
      // A word of a longer suggestion may be meant by itself, so that waits for Enter.
      if (!isClick || hits.length !== 1) return;
      if (hits[0][0] === hits[0][1]) onSuggestion(hits[0]);
      else if (!wasSelected) this.#select(...hits[0]);
    });
    earlierButton.addEventListener("click", () => this.#reach(this.#first - BEHIND, this.#last));
  }

  show(text, marks) {
    if (text !== this.text) {
      Object.assign(this, { text });
      [this.#first, this.#last] = [Infinity, -1];
    }
    this.#marks = marks;
    this.selection = null;
    this.#reach(Math.min(marks.place - BEHIND, ...marks.suggestions.map(([start]) => start)), marks.place + AHEAD);
    this.#words[marks.place]?.scrollIntoView({ block: "center" });
  }

  quote([start, end]) {
    const { words, gaps } = this.text;
    return words.slice(start, end + 1).map((word, n) => (n ? gaps[start + n] : "") + word).join("").replace(/\s+/g, " ");
  }

  move(step, extend) {
    const from = this.selection ? this.#focus : this.#marks.place;
    const word = Math.max(0, Math.min(this.text.words.length - 1, from + step));
    this.#reach(word, word);
    this.#select(extend && this.selection ? this.#anchor : word, word);
    this.#words[word].scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.selection = null;
    this.#paint();
    this.onSelect();
  }

  #select(anchor, focus) {
    [this.#anchor, this.#focus] = [anchor, focus];
    this.selection = [Math.min(anchor, focus), Math.max(anchor, focus)];
    this.#paint();
    this.onSelect();
  }

  // Only the words near the question are in the page, so that a book stays quick.
  #reach(first, last) {
    const { words, gaps } = this.text;
    first = Math.max(0, Math.min(first, this.#first));
    last = Math.min(words.length - 1, Math.max(last, this.#last));
    if (first !== this.#first || last !== this.#last) {
      [this.#first, this.#last, this.#words, this.#gaps] = [first, last, [], []];
      const nodes = document.createDocumentFragment();
      for (let n = first; n <= last; n++) {
        for (const [list, content] of [[this.#gaps, gaps[n]], [this.#words, words[n]]]) {
          list[n] = nodes.appendChild(document.createElement("span"));
          list[n].textContent = content;
        }
        this.#words[n].dataset.word = n;
      }
      this.box.replaceChildren(nodes);
      this.earlierButton.hidden = !first;
    }
    this.#paint();
  }

  #paint() {
    const { marked, suggestions, asked, place } = this.#marks;
    const [words, gaps] = [[], []];
    const add = (name, [start, end]) => {
      for (let n = Math.max(start, this.#first); n <= Math.min(end, this.#last); n++) {
        words[n] = `${words[n] ?? ""} ${name}`;
        if (n > start) gaps[n] = `${gaps[n] ?? ""} ${name}`;
      }
    };
    if (this.#marks.dimAhead) add("ahead", [(asked?.[1] ?? place) + 1, this.#last]);
    for (const span of marked) add("marked", span);
    for (const span of suggestions) add("suggested", span);
    if (asked) add("asked", asked);
    if (this.selection) add("selected", this.selection);
    for (let n = this.#first; n <= this.#last; n++) {
      for (const [node, names = ""] of [[this.#words[n], words[n]], [this.#gaps[n], gaps[n]]]) {
        if (node.className !== names) node.className = names;
      }
      const numbers = suggestions.flatMap(([, end], index) => (end === n ? [index + 1] : []));
      if (numbers.length) this.#words[n].dataset.number = numbers.join();
      else delete this.#words[n].dataset.number;
    }
  }
}
