"""The kinds of question that an annotator can be asked. Imports no torch."""

from coref.active.questions.documents import DocumentQuestion
from coref.active.questions.passages import MentionsQuestion, PassageQuestion
from coref.active.questions.question import Answers, Question
from coref.active.questions.spans import SpanQuestion

__all__ = [
    "Answers",
    "DocumentQuestion",
    "MentionsQuestion",
    "PassageQuestion",
    "Question",
    "SpanQuestion",
]
