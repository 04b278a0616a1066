"""Read this document from its start, and mark and link every mention."""

from dataclasses import dataclass

import numpy as np

from coref.active.annotator import SimulatedAnnotator
from coref.active.questions.question import Answers, Question


@dataclass(frozen=True)
class DocumentQuestion(Question):
    name = "document"
    price = "mention_seconds"
    by_passage = True
    allowed = ("not-mention", "first-mention", "linked")

    def simulate(
        self,
        annotator: SimulatedAnnotator,
        batch: np.ndarray,
        earlier: Answers,
        k: int,
        m: int | None,
    ) -> Answers:
        reached = {passage.document: passage.last for passage in earlier.passages}
        answers = Answers()
        for document in batch[:m, 0].tolist():
            if not (room := k - len(answers.labels)):
                break
            labels, passage = annotator.read(document, reached.get(document), room)
            answers += Answers(tuple(labels), (passage,))
        return answers
