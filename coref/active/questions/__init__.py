"""The kinds of question that an annotator can be asked. Imports no torch."""

from coref.active.questions.kind import Query, QuestionKind
from coref.active.questions.passages import DocumentQuestion, MentionsQuestion, PassageQuestion
from coref.active.questions.spans import SpanQuestion

__all__ = [
    "DocumentQuestion",
    "MentionsQuestion",
    "PassageQuestion",
    "Query",
    "QuestionKind",
    "SpanQuestion",
]
