"""How the analysis reads the columns of the two results tables, and which of them it needs."""

import re
from dataclasses import dataclass

from analysis.axes import ACTIVE_COLUMNS, PLAN, PLAN_AXES, ROLLBACK, SEED, SOURCE, TRIAL


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table, by how they are parsed."""

    name: str
    required: tuple[str, ...]
    key: tuple[str, ...]
    """The columns that identify a row, in the order that rows are sorted by."""
    run: tuple[str, ...]
    """The columns whose rows come from one run, and so share one unit."""
    texts: tuple[str, ...]
    counts: tuple[str, ...]
    scores: tuple[str, ...]
    """A row without the first of these scores is left out."""
    measures: tuple[str, ...] = ()
    shares: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()
    """Long text that is parsed only where it is used."""

    @property
    def columns(self) -> tuple[str, ...]:
        numbers = (*self.counts, *self.scores, *self.measures, *self.shares)
        return (*self.texts, *numbers, *self.flags, *self.verbatim)


def _active(kind: type) -> tuple[str, ...]:
    return tuple(name for name, own in ACTIVE_COLUMNS.items() if own is kind)


def _plan(kind: type) -> tuple[str, ...]:
    return tuple(axis.name for axis in PLAN_AXES if axis.kind is kind)


ACTIVE = Layout(
    name="active-learning",
    required=(
        "domain",
        *(a.name for a in PLAN_AXES if a.default is None),
        SEED.name,
        "cycle",
        "f1",
    ),
    key=(*TRIAL, "cycle"),
    run=TRIAL,
    texts=_active(str),
    counts=_active(int),
    scores=("f1", "ceiling_f1", "f1_without_singletons", "muc_f1"),
    measures=("hours",),
    shares=_plan(float),
    flags=_active(bool),
    verbatim=("document_counts", "error_counts"),
)

VARIANT_COLUMNS = ("architecture", "train_mask", "inference_mask")
"""With the plan that it may have come from, these tell the models of an online table apart."""
_EVALUATION = ("domain", "system", ROLLBACK.name, *VARIANT_COLUMNS, *PLAN, SEED.name)

ONLINE = Layout(
    name="online",
    required=("domain", "system", ROLLBACK.name, SEED.name, "final_f1", "wait_ms"),
    key=_EVALUATION,
    run=_EVALUATION,
    texts=("domain", "system", *VARIANT_COLUMNS, *_plan(str), SOURCE),
    counts=(ROLLBACK.name, SEED.name, *_plan(int)),
    scores=("final_f1", "running_f1"),
    measures=("wait_ms", "latency_p95_ms", "rollback_rate"),
    shares=_plan(float),
)


def column_name(header: object) -> str:
    """The column that a header means, however it is spaced and capitalised.

    >>> column_name(" Documents Read "), column_name("F1 (%)"), column_name("wordsRead")
    ('documents_read', 'f1', 'words_read')
    """
    name = re.sub(r"[\W_]+", "", str(header)).lower()
    return _BY_LETTERS.get(name, name)


_BY_LETTERS = {name.replace("_", ""): name for name in (*ACTIVE.columns, *ONLINE.columns)}
