"""What a trial leaves behind: offsets and counts, never words. Imports no torch."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from coref.document import Span

METHOD_CHANGES = {
    2: "the recipes are settings of one gradient trainer, `passages` chooses in another way, "
    "`default` is the source that fits the guidelines, a name can return after it was evicted, and "
    "splits keep dev documents and copies apart from test ones",
}
"""What each version changed, for users. Add one when the same settings would give other numbers."""

METHOD_VERSION = max(METHOD_CHANGES)
"""Part of every cell's identity. Results of two versions are never mixed."""

Answer = Literal["not-mention", "first-mention", "linked", "mention"]
"""`mention` says that a span is one, and nothing of its links."""
Kind = Literal["non_mention", "pronoun", "singleton", "linked"]
"""What a span truly is. `linked` is any other mention of an entity that has several."""


class Record(BaseModel):
    """Stored data: immutable, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Label(Record):
    """The annotator's answer about one span."""

    document: int
    """A position in the pool. Ids are left out, since a user's may hold names."""
    span: Span
    answer: Answer
    antecedent: Span | None = None
    """The most recent earlier mention of the same entity, when the answer is `linked`.

    In a passage, it is the most recent one that the annotator has read.
    """
    searched_from: int = 0
    """The annotator looked for an antecedent back to this word, and may have missed one before."""
    asked: Span | None = None
    """The span that was shown, where the annotator corrected its boundary."""

    @classmethod
    def of_link(
        cls, document: int, span: Span, antecedent: Span | None, searched_from: int = 0
    ) -> Self:
        """Label a mention whose annotator read all the text from the word `searched_from` on."""
        is_most_recent = antecedent and antecedent[0] >= searched_from
        return cls(
            document=document,
            span=span,
            answer="linked" if antecedent else "first-mention",
            antecedent=antecedent,
            searched_from=0 if is_most_recent else searched_from,
        )


class Passage(Record):
    """Text in which the annotator marked every mention.

    A span with no label, from the word `start` up to `last` in reading order, is no mention.
    """

    document: int
    start: int = 0
    last: Span
    read_up_to: bool = False
    """Whether the text before `start` had to be read too."""


class Evaluation(Record):
    """A model's scores on the evaluation documents, as fractions."""

    scores: dict[str, float]
    """`f1`, `muc_f1`, `bcubed_f1`, `ceafe_f1`, `mention_f1`, `f1_with_singletons` and
    `f1_without_singletons`. All but the last two follow the corpus's own rule on singletons."""
    document_counts: tuple[tuple[float, ...], ...]
    """A row of `coref.metrics.COUNT_COLUMNS` for each evaluation document."""
    errors: dict[str, tuple[int, float]] | None = None
    """For each kind of error, how many there are and the F1 that they cost."""


class CycleRecord(Record):
    """One cycle. Cycle 0 is the source model. A trial's records are its checkpoint."""

    format_version: Literal[1, 2] = 2
    cycle: int
    spans: int
    """Spans labelled so far. Like the next three, it counts from the start of the trial."""
    documents_read: int
    words_read: int
    kinds: dict[Kind, int]
    corrections: int = 0
    """Boundaries corrected so far or, where people check a program, labels mended."""
    hours: float | None = None
    """Annotator hours so far. Where they were not recorded, `QuestionKind.hours` gives them."""
    out_of_hours: bool = False
    """The budget in hours cut this cycle short, so it is the last."""
    source: str | None = None
    """The source model that the labels chose, where there were several."""
    labels: tuple[Label, ...]
    """This cycle's labels."""
    passages: tuple[Passage, ...] = ()
    evaluation: Evaluation
    seconds: dict[str, float]
    """Wall time of `select`, `fine_tune` and `evaluate`, and `cpu` for all three."""
