"""What a trial leaves behind: offsets and counts, never words. Imports no torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from coref.document import Span

METHOD_VERSION = 1
"""Part of every cell's identity. Raise it when the same settings would give other numbers."""

Answer = Literal["not-mention", "first-mention", "linked"]
Kind = Literal["non_mention", "pronoun", "singleton", "linked"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Label(Record):
    """The annotator's answer about one span."""

    document: int
    """A position in the pool. Ids are left out, since a user's may hold names."""
    span: Span
    answer: Answer
    antecedent: Span | None = None
    """The most recent earlier mention of the same entity, when the answer is `linked`."""


class Passage(Record):
    """A document read from its start by `whole-doc`.

    Every span up to `last` in reading order that has no label is known not to be a mention.
    """

    document: int
    last: Span


class Evaluation(Record):
    """A model's scores on the evaluation documents, as fractions."""

    scores: dict[str, float]
    """`f1`, `muc_f1`, `bcubed_f1`, `ceafe_f1`, `mention_f1`, `f1_with_singletons` and
    `f1_without_singletons`. All but the last two follow the corpus's own rule on singletons."""
    document_counts: tuple[tuple[float, ...], ...]
    """A row of `coref.metrics.COUNT_COLUMNS` for each evaluation document."""


class CycleRecord(Record):
    """One cycle. Cycle 0 is the source model. A trial's records are its checkpoint."""

    format_version: Literal[1] = 1
    cycle: int
    spans: int
    """Spans labelled so far. Like the next three, it counts from the start of the trial."""
    documents_read: int
    words_read: int
    kinds: dict[Kind, int]
    labels: tuple[Label, ...]
    """This cycle's labels."""
    passages: tuple[Passage, ...] = ()
    evaluation: Evaluation
    seconds: dict[str, float]
    """Wall time of `select`, `fine_tune` and `evaluate`, and `cpu` for all three."""
