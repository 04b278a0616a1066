"""The simulated annotator: the only holder of the pool's gold clusters."""

from collections.abc import Sequence
from functools import cache

from coref.active.records import Kind, Label, Passage
from coref.document import Document, Span
from coref.pronouns import SUBJECT_FORM
from coref.training.knowledge import most_recent_antecedents, reading_key


class SimulatedAnnotator:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._antecedents = cache(lambda i: most_recent_antecedents(documents[i].clusters))

    def label(self, document: int, span: Span) -> Label:
        antecedents = self._antecedents(document)
        if span not in antecedents:
            return Label(document=document, span=span, answer="not-mention")
        if antecedents[span] is None:
            return Label(document=document, span=span, answer="first-mention")
        return Label(document=document, span=span, answer="linked", antecedent=antecedents[span])

    def read(self, document: int, after: Span | None, most: int) -> tuple[list[Label], Passage]:
        """Read on from a span, marking every mention, until `most` are marked or the text ends."""
        mentions = self._antecedents(document)
        ahead = [span for span in mentions if not after or reading_key(span) > reading_key(after)]
        final_word = self._documents[document].sentence_starts[-1] - 1
        last = ahead[most - 1] if len(ahead) >= most else (final_word, final_word)
        labels = [self.label(document, span) for span in ahead[:most]]
        return labels, Passage(document=document, last=last)

    def kind(self, label: Label) -> Kind:
        """For the record only. `linked` is any other mention of an entity that has several."""
        if label.answer == "not-mention":
            return "non_mention"
        document, (start, end) = self._documents[label.document], label.span
        if start == end and document.words[start].lower() in SUBJECT_FORM:
            return "pronoun"
        return "singleton" if (label.span,) in document.clusters else "linked"
