"""The simulated annotator: the only holder of the pool's gold clusters."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from coref.active.records import Kind, Label, Passage
from coref.active.selection import final_span
from coref.document import Document, Span, reading_key
from coref.pronouns import SUBJECT_FORM
from coref.training.knowledge import most_recent_antecedents

CONFUSABLE = 5
"""A wrong link goes to one of this many of the nearest earlier mentions of other entities."""


class SimulatedAnnotator:
    """`error` is the share of wrong answers. The seed and the span decide which those are, so
    every strategy meets the same mistakes."""

    def __init__(self, documents: Sequence[Document], error: float = 0.0, seed: int = 0) -> None:
        self._documents, self._error, self._seed = documents, error, seed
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

    def kind(self, label: Label) -> Kind:
        """What the span truly is. `linked` is any other mention of an entity that has several."""
        if label.span not in self._antecedents(label.document):
            return "non_mention"
        document, (start, end) = self._documents[label.document], label.span
        if start == end and document.words[start].lower() in SUBJECT_FORM:
            return "pronoun"
        return "singleton" if (label.span,) in document.clusters else "linked"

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
