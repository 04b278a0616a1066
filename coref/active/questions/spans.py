"""Is this span a mention, and what is its most recent antecedent?"""

from dataclasses import dataclass

import numpy as np

from coref.active.annotator import SimulatedAnnotator
from coref.active.questions.question import Answers, Question
from coref.active.records import Label


@dataclass(frozen=True)
class SpanQuestion(Question):
    name = "span"
    price = "span_seconds"
    by_passage = False
    allowed = ("not-mention", "first-mention", "linked")

    correct: bool = False
    """Shown a near miss, the annotator corrects its boundary and answers for that mention."""

    def simulate(
        self,
        annotator: SimulatedAnnotator,
        batch: np.ndarray,
        earlier: Answers,
        k: int,
        m: int | None,
    ) -> Answers:
        asked = [(document, (start, end)) for document, start, end in batch[:k].tolist()]
        taken = {*asked, *((label.document, label.span) for label in earlier.labels)}
        labels: list[Label] = []
        for document, span in asked:
            label = annotator.label(document, span)
            meant = annotator.near_miss(document, span) if self.correct else None
            if meant and label.answer == "not-mention" and (document, meant) not in taken:
                corrected = annotator.label(document, meant)
                if corrected.answer != "not-mention":
                    label = corrected.model_copy(update={"asked": span})
                    taken.add((document, meant))
            labels.append(label)
        return Answers(tuple(labels))
