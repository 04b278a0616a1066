"""The question about a single span: is it a mention, and what is its most recent antecedent?"""

from collections.abc import Iterator
from dataclasses import dataclass

from coref.active.annotators import Annotator
from coref.active.answers import Answers
from coref.active.questions.kind import Query, QuestionKind
from coref.active.records import Label
from coref.document import Span


@dataclass(frozen=True)
class SpanQuestion(QuestionKind):
    price = "span_seconds"
    by_passage = False
    allowed = ("not-mention", "first-mention", "linked")

    correct: bool = False
    """Shown a near miss, the annotator corrects its boundary and answers for that mention."""

    def ask(self, annotator: Annotator, query: Query) -> Iterator[Answers]:
        """A mention is labelled once, so a correction counts only if nothing else labels it."""
        known = {(label.document, label.span) for label in query.earlier.labels}
        labels: list[Label] = []
        corrected_to: dict[tuple[int, Span], int] = {}  # Positions in `labels`.
        for document, start, end in query.rows[: query.k].tolist():
            label = annotator.judge_span(document, (start, end), self.correct)
            if (position := corrected_to.get((document, (start, end)))) is not None:
                labels[position] = _uncorrected(labels[position])
            if label.asked and (document, label.span) in known:
                label = _uncorrected(label)
            elif label.asked:
                corrected_to[document, label.span] = len(labels)
            known |= {(document, (start, end)), (document, label.span)}
            labels.append(label)
            yield Answers(tuple(labels))


def _uncorrected(label: Label) -> Label:
    return Label(document=label.document, span=label.asked or label.span, answer="not-mention")
