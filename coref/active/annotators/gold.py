"""The annotator that reads its answers off clusters: the gold ones, or a program's."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from coref.active.records import Kind, Label
from coref.document import Document, Span, reading_key
from coref.english import SUBJECT_FORM
from coref.training.partial_annotation import most_recent_antecedents

CONFUSABLE = 5
"""A wrong link goes to one of this many of the nearest earlier mentions of other entities."""

NEAR_MISS = 0.5
"""A near miss shares an end with a mention, and at least this share of the longer one's words."""


class GoldAnnotator:
    """An `Annotator` that is right, but for the share `error` of its answers.

    The seed and the span decide which answers are wrong, so every strategy meets the same mistakes.
    """

    def __init__(self, documents: Sequence[Document], error: float = 0.0, seed: int = 0) -> None:
        self._documents, self._error, self._seed = documents, error, seed
        self._noticed = cache(self._notice_mentions)
        self._antecedents = cache(lambda i: most_recent_antecedents(documents[i].clusters))

    def judge_span(self, document: int, span: Span, may_correct: bool = False) -> Label:
        label = self._right_label(document, span)
        if self._error and (random := self._random(document, *span)).random() < self._error:
            label = self._wrong_label(label, random)
        if may_correct and label.answer == "not-mention":
            meant = self._nearly(document, span)
            if meant and (corrected := self.judge_span(document, meant)).answer != "not-mention":
                return corrected.model_copy(update={"asked": span})
        return label

    def read_document(self, document: int, after: Span | None = None) -> Iterator[Label]:
        for span in _following(self._antecedents(document), after):
            yield self.judge_span(document, span)

    def mark_passage(
        self, document: int, passage: Span, seen: Container[int], after: Span | None = None
    ) -> Iterator[tuple[Span, Span | None]]:
        for span in _following(self._noticed(document), after):
            if passage[0] <= span[0] <= passage[1]:
                yield span, self._antecedent_among(document, span, seen)

    def true_kind(self, label: Label) -> Kind:
        """What a labelled span is by the gold clusters, whatever the answer was."""
        if label.span not in self._antecedents(label.document):
            return "non_mention"
        document, (start, end) = self._documents[label.document], label.span
        if start == end and document.words[start].lower() in SUBJECT_FORM:
            return "pronoun"
        return "singleton" if (label.span,) in document.clusters else "linked"

    def _random(self, *place: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, *place])

    def _right_label(self, document: int, span: Span) -> Label:
        antecedents = self._antecedents(document)
        if span not in antecedents:
            return Label(document=document, span=span, answer="not-mention")
        return Label.of_link(document, span, antecedents[span])

    def _wrong_label(self, right: Label, random: np.random.Generator) -> Label:
        """Draw one of the kinds of wrong answer that are possible for the span, evenly."""
        document, span = right.document, right.span
        own = next((c for c in self._documents[document].clusters if span in c), ())
        earlier = [m for m in self._antecedents(document) if reading_key(m) < reading_key(span)]
        wrong = [
            Label(document=document, span=span, answer=answer)
            for answer in ("not-mention", "first-mention")
            if answer != right.answer
        ]
        if others := [mention for mention in earlier if mention not in own][-CONFUSABLE:]:
            wrong.append(Label.of_link(document, span, others[random.integers(len(others))]))
        return wrong[random.integers(len(wrong))]

    def _nearly(self, document: int, span: Span) -> Span | None:
        """The mention of which a span is a near miss, if there is one."""

        def overlap(other: Span) -> float:
            shorter, longer = sorted(end - start + 1 for start, end in (span, other))
            return shorter / longer

        sharing = [m for m in self._antecedents(document) if m[0] == span[0] or m[1] == span[1]]
        nearest = max(sharing, key=overlap, default=span)
        return nearest if nearest != span and overlap(nearest) >= NEAR_MISS else None

    def _notice_mentions(self, number: int) -> dict[Span, int]:
        """The mentions that a reader of passages marks, in reading order, each with its entity.

        A third of the errors overlook a mention, and a third move its end by a word. The rest
        are the wrong links of `_antecedent_among`.
        """
        document = self._documents[number]
        gold = {span: i for i, cluster in enumerate(document.clusters) for span in cluster}
        marked = dict(gold)
        for (start, end), entity in gold.items() if self._error else ():
            draw = 3 * self._random(number, start, end).random()
            if draw < 2 * self._error:
                del marked[start, end]
            moved = start, end - 1 if end > start else end + 1
            is_free = moved not in gold and moved[1] < len(document.words)
            if draw < self._error and is_free:
                marked.setdefault(moved, entity)
        return {span: marked[span] for span in sorted(marked, key=reading_key)}

    def _antecedent_among(self, document: int, span: Span, seen: Container[int]) -> Span | None:
        entities = self._noticed(document)
        earlier = [x for x in entities if reading_key(x) < reading_key(span) and x[0] in seen]
        own = [other for other in earlier if entities[other] == entities[span]]
        if self._error and (random := self._random(document, *span, 1)).random() < self._error / 3:
            others = [other for other in earlier if entities[other] != entities[span]]
            wrong = [*others[-CONFUSABLE:], *([None] if own else [])]
            return wrong[random.integers(len(wrong))] if wrong else None
        return own[-1] if own else None


def _following(spans: Iterable[Span], after: Span | None) -> Iterator[Span]:
    return (span for span in spans if not after or reading_key(span) > reading_key(after))
