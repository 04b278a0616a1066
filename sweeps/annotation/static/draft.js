// A passage's mentions and entities while they are being edited. It knows nothing of the page.
import { holds, inOrder, isSame, width } from "./elements.js";

const KEPT_STEPS = 200;

// By number, with their spans in reading order.
function entitiesOf(mentions) {
  const sorted = mentions.toSorted((a, b) => a.entity - b.entity || inOrder(a.span, b.span));
  return new Map([...Map.groupBy(sorted, ({ entity }) => entity)].map(([entity, own]) => [entity, own.map(({ span }) => span)]));
}

export class Draft {
  // Each has a span and an entity's number. Those before the passage are there only to be linked to.
  mentions = [];
  #past = [];
  #future = [];

  // It starts from some clusters, or from another draft's `saved`. `known` are the clusters of the document's other answers.
  constructor(passage, { clusters, past = [], future = [] }, known) {
    this.passage = passage;
    const isEarlier = ([start]) => start < passage[0];
    this.known = known.map((cluster) => cluster.filter(isEarlier)).filter((cluster) => cluster.length).reverse();
    this.mentions = this.#numbered(clusters);
    [this.#past, this.#future] = [past, future].map((steps) => steps.map((step) => this.#numbered(step)));
  }

  // With the steps to undo and redo.
  get saved() {
    const [past, future] = [this.#past, this.#future].map((steps) => steps.slice(-KEPT_STEPS).map((step) => this.#clustersOf(step)));
    return { clusters: this.clusters, past, future };
  }

  get inside() {
    return this.mentions.filter(({ span }) => this.isInside(span)).sort((a, b) => inOrder(a.span, b.span));
  }

  get entities() {
    return entitiesOf(this.mentions);
  }

  // Those in the passage, each after its last earlier mention.
  get clusters() {
    return this.#clustersOf(this.mentions);
  }

  get links() {
    const pairs = this.clusters.flatMap((spans) => spans.map((span, n) => [span, spans[n - 1] ?? null]));
    return pairs.filter(([span]) => this.isInside(span));
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  isInside([start]) {
    return this.passage[0] <= start && start <= this.passage[1];
  }

  at(span) {
    return this.mentions.find((mention) => isSame(mention.span, span));
  }

  // The mention that is these words, or else the narrowest around them.
  around(span) {
    return this.mentions.filter((mention) => holds(mention.span, span)).sort((a, b) => width(a.span) - width(b.span))[0];
  }

  assign(span, entity = this.#unused()) {
    this.#change([...this.#without(span), { span, entity }]);
  }

  remove(span) {
    this.#change(this.#without(span));
  }

  resize(span, resized) {
    this.#change([...this.#without(span), { span: resized, entity: this.at(span).entity }]);
  }

  // Either end is marked if it is no mention yet. With `whole`, the rest of the span's entity follows.
  link(span, target, whole) {
    const entity = this.at(target)?.entity ?? this.#unused();
    const from = whole && this.at(span)?.entity;
    const others = this.#without(span).filter((mention) => !isSame(mention.span, target));
    const moved = others.map((mention) => (mention.entity === from && this.isInside(mention.span) ? { ...mention, entity } : mention));
    this.#change([...moved, { span, entity }, { span: target, entity }]);
  }

  // The entity's mentions in the passage no longer belong to those before it.
  detach(entity) {
    const unused = this.#unused();
    this.#change(this.mentions.map((each) => (each.entity === entity && !this.isInside(each.span) ? { ...each, entity: unused } : each)));
  }

  replace(clusters) {
    this.#change(this.#numbered(clusters));
  }

  undo() {
    this.#future.push(this.mentions);
    this.mentions = this.#past.pop();
  }

  redo() {
    this.#past.push(this.mentions);
    this.mentions = this.#future.pop();
  }

  #clustersOf(mentions) {
    return [...entitiesOf(mentions).values()].flatMap((spans) => {
      const first = spans.findIndex((span) => this.isInside(span));
      return first < 0 ? [] : [spans.slice(Math.max(0, first - 1))];
    });
  }

  #numbered(clusters) {
    const firstInside = (cluster) => cluster.find((span) => this.isInside(span));
    const groups = clusters.filter(firstInside).sort((a, b) => inOrder(firstInside(a), firstInside(b))).map((cluster) => [...cluster]);
    for (const cluster of this.known) {
      const has = (group, span) => group.some((other) => isSame(other, span));
      const joined = groups.find((group) => cluster.some((span) => has(group, span)));
      if (joined) joined.push(...cluster.filter((span) => !groups.some((group) => has(group, span))));
      else groups.push([...cluster]);
    }
    return groups.flatMap((group, n) => group.map((span) => ({ span, entity: n + 1 })));
  }

  #without(span) {
    return this.mentions.filter((mention) => !isSame(mention.span, span));
  }

  #unused() {
    const used = new Set(this.mentions.map(({ entity }) => entity));
    let entity = 1;
    while (used.has(entity)) entity++;
    return entity;
  }

  // An earlier span that is nobody's confirmed mention goes, once nothing in the passage is linked to it.
  #change(mentions) {
    const present = new Set(mentions.filter(({ span }) => this.isInside(span)).map(({ entity }) => entity));
    const isKnown = (span) => this.known.some((cluster) => cluster.some((other) => isSame(other, span)));
    this.#past.push(this.mentions);
    this.#future = [];
    this.mentions = mentions.filter(({ span, entity }) => present.has(entity) || isKnown(span));
  }
}
