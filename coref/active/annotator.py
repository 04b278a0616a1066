"""The simulated annotator: the only holder of the pool's gold clusters."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from coref.active.records import Kind, Label, Passage
from coref.active.selection import final_span
from coref.document import Document, Span, reading_key
from coref.english import SUBJECT_FORM
from coref.training.partial_annotation import most_recent_antecedents

CONFUSABLE = 5
"""A wrong link goes to one of this many of the nearest earlier mentions of other entities."""

NEAR_MISS = 0.5
"""A near miss shares an end with a mention, and at least this share of the longer one's words."""


class SimulatedAnnotator:
    """`error` is the share of wrong answers. The seed and the span decide which those are, so
    every strategy meets the same mistakes."""

    def __init__(
        self,
        documents: Sequence[Document],
        error: float = 0.0,
        seed: int = 0,
        singletons: bool = True,
    ) -> None:
        self._documents, self._error, self._seed = documents, error, seed
        self.singletons = singletons
        self.noticed = cache(self._noticed)
        self._antecedents = cache(lambda i: most_recent_antecedents(documents[i].clusters))

    def label(self, document: int, span: Span) -> Label:
        right = self._gold(document, span)
        if not self._error:
            return right
        random = np.random.default_rng([self._seed, document, *span])
        return self._mistake(right, random) if random.random() < self._error else right

    def read(self, document: int, after: Span | None, most: int) -> tuple[list[Label], Passage]:
        """Read on from a span, marking every mention, until `most` are marked or the text ends."""
        mentions = self._antecedents(document)
        ahead = [span for span in mentions if not after or reading_key(span) > reading_key(after)]
        last = ahead[most - 1] if len(ahead) >= most else final_span(self._documents[document])
        labels = [self.label(document, span) for span in ahead[:most]]
        return labels, Passage(document=document, last=last)

    def near_miss(self, document: int, span: Span) -> Span | None:
        """The mention that a span nearly is, if it is none itself."""
        mentions = self._antecedents(document)

        def overlap(other: Span) -> float:
            shorter, longer = sorted(end - start + 1 for start, end in (span, other))
            return shorter / longer

        sharing = [other for other in mentions if other[0] == span[0] or other[1] == span[1]]
        nearest = max(sharing, key=overlap, default=span)
        return nearest if nearest != span and overlap(nearest) >= NEAR_MISS else None

    def antecedent_among(
        self, document: int, span: Span, was_seen: Callable[[Span], bool]
    ) -> Span | None:
        """For one of `noticed`: the latest mention of its entity that the annotator has seen."""
        entities = self.noticed(document)
        seen = [x for x in entities if reading_key(x) < reading_key(span) and was_seen(x)]
        own = [other for other in seen if entities[other] == entities[span]][-1:]
        random = np.random.default_rng([self._seed, document, *span, 1]) if self._error else None
        if random and random.random() < self._error / 3:
            others = [other for other in seen if entities[other] != entities[span]]
            wrong = [*others[-CONFUSABLE:], *([None] if own else [])]
            return wrong[random.integers(len(wrong))] if wrong else None
        return own[0] if own else None

    def kind(self, label: Label) -> Kind:
        """What the span truly is. `linked` is any other mention of an entity that has several."""
        if label.span not in self._antecedents(label.document):
            return "non_mention"
        document, (start, end) = self._documents[label.document], label.span
        if start == end and document.words[start].lower() in SUBJECT_FORM:
            return "pronoun"
        return "singleton" if (label.span,) in document.clusters else "linked"

    def _noticed(self, number: int) -> dict[Span, int]:
        """The mentions that a reader of passages marks, in reading order, each with its entity.

        A third of the errors overlook a mention, and a third move its end by a word. The rest
        are wrong links.
        """
        document = self._documents[number]
        gold = {span: i for i, cluster in enumerate(document.clusters) for span in cluster}
        marked = dict(gold)
        for (start, end), entity in gold.items() if self._error else ():
            draw = 3 * np.random.default_rng([self._seed, number, start, end]).random()
            if draw < 2 * self._error:
                del marked[start, end]
            moved = start, end - 1 if end > start else end + 1
            is_free = moved not in gold and moved[1] < len(document.words)
            if draw < self._error and is_free:
                marked.setdefault(moved, entity)
        return {span: marked[span] for span in sorted(marked, key=reading_key)}

    def _gold(self, document: int, span: Span) -> Label:
        antecedents = self._antecedents(document)
        if span not in antecedents:
            return Label(document=document, span=span, answer="not-mention")
        if antecedents[span] is None:
            return Label(document=document, span=span, answer="first-mention")
        return Label(document=document, span=span, answer="linked", antecedent=antecedents[span])

    def _mistake(self, right: Label, random: np.random.Generator) -> Label:
        """Each kind of wrong answer that is possible here is equally likely."""
        document, span = right.document, right.span
        own = next((c for c in self._documents[document].clusters if span in c), ())
        earlier = [m for m in self._antecedents(document) if reading_key(m) < reading_key(span)]
        wrong = [
            Label(document=document, span=span, answer=answer)
            for answer in ("not-mention", "first-mention")
            if answer != right.answer
        ]
        if others := [mention for mention in earlier if mention not in own][-CONFUSABLE:]:
            other = others[random.integers(len(others))]
            wrong.append(Label(document=document, span=span, answer="linked", antecedent=other))
        return wrong[random.integers(len(wrong))]
