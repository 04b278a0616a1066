"""The columns of the two results tables."""

import re
from dataclasses import dataclass

KIND_COLUMNS = ("picked_non_mention", "picked_pronoun", "picked_singleton", "picked_linked")


@dataclass(frozen=True)
class Layout:
    name: str
    required: tuple[str, ...]
    key: tuple[str, ...]
    """The columns that identify a row."""
    run: tuple[str, ...]
    """The columns whose rows come from one run, and so share one unit."""
    texts: tuple[str, ...]
    counts: tuple[str, ...]
    scores: tuple[str, ...]
    """The first is the one that a row is useless without."""
    measures: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()
    """Long text that is parsed only where it is used."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.texts, *self.counts, *self.scores, *self.measures, *self.verbatim)


ACTIVE = Layout(
    name="active-learning",
    required=("domain", "strategy", "k", "m", "seed", "cycle", "f1"),
    key=("domain", "strategy", "k", "m", "seed", "cycle"),
    run=("domain", "strategy", "k", "m", "seed"),
    texts=("domain", "strategy", "m"),
    verbatim=("document_counts",),
    counts=("k", "seed", "cycle", "spans", "documents_read", "words_read", *KIND_COLUMNS),
    scores=("f1", "ceiling_f1", "f1_without_singletons"),
)

MODEL_COLUMNS = ("architecture", "train_mask", "inference_mask", "strategy", "k", "m")
"""What tells the models of an online table apart."""

ONLINE = Layout(
    name="online",
    required=("domain", "system", "rollback", "seed", "final_f1", "wait_ms"),
    key=("domain", "system", "rollback", *MODEL_COLUMNS, "seed"),
    run=("domain", "system", "rollback", *MODEL_COLUMNS, "seed"),
    texts=("domain", "system", "architecture", "train_mask", "inference_mask", "strategy", "m"),
    counts=("rollback", "seed", "k"),
    scores=("final_f1", "running_f1"),
    measures=("wait_ms", "latency_p95_ms", "rollback_rate"),
)


def column_name(header: object) -> str:
    """
    >>> column_name(" Documents Read "), column_name("F1 (%)"), column_name("wordsRead")
    ('documents_read', 'f1', 'words_read')
    """
    name = re.sub(r"[\W_]+", "", str(header)).lower()
    return _BY_LETTERS.get(name, name)


_BY_LETTERS = {name.replace("_", ""): name for name in (*ACTIVE.columns, *ONLINE.columns)}
