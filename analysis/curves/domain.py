"""Turns a domain's rows into its plans' curves, and finds the budgets to compare them at."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.axes import (
    PICKED_COLUMNS,
    PLAN,
    PLAN_AXES,
    SOURCE,
    STRATEGY,
    TRIAL,
    Axis,
    Plan,
    varying_axes,
)
from analysis.curves.budget import Budget, Unit, likely_unit
from analysis.curves.documents import resample_documents, seeds_scored_apart
from analysis.curves.interpolation import padded_rows
from analysis.curves.plan import FAR_SHORT, PlanCurves
from analysis.curves.prices import hours_by_price
from analysis.curves.totals import with_totals
from analysis.names import counted, listed
from coref.settings import AnnotationCosts

_CURVES = (
    *("spans", "hours", "documents_read", "words_read", "corrections"),
    *("f1", "muc_f1", "f1_without_singletons", "error_counts"),
)


@dataclass(frozen=True)
class Domain:
    name: str
    plans: tuple[PlanCurves, ...]
    """Empty when no trial has got past cycle 0."""
    costs: AnnotationCosts | None
    """The prices of the hours, or None where the table's own hours do not reveal them."""
    paid: tuple[str, ...]
    """The fields of `costs` that some plan pays."""
    test_documents: int
    """How many are resampled for the intervals; 0 when the intervals are over seeds alone."""
    notes: tuple[str, ...]

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        """Those on which its plans differ."""
        return varying_axes(curves.plan for curves in self.plans)

    @cached_property
    def budget(self) -> Budget:
        """The median plan's, in hours if the trials end far more alike in hours than in spans."""
        spans = np.concatenate([curves.spans[:, -1] for curves in self.plans])
        hours = np.concatenate([curves.hours[:, -1] for curves in self.plans])
        return _median_end(self.plans, likely_unit(spans, hours))

    def budgets_above(self, budget: Budget) -> list[Budget]:
        """Those of the plans that went on much further, smallest first."""
        further = [c for c in self.plans if FAR_SHORT * c.end(budget.unit) > budget.amount]
        if not further:
            return []
        above = _median_end(further, budget.unit)
        return [above, *self.budgets_above(above)]


def matched(plans: Sequence[PlanCurves], axis: Axis) -> list[list[PlanCurves]]:
    """Groups of the plans that differ on this axis alone."""
    groups = defaultdict(list)
    for curves in plans:
        groups[curves.plan.without(axis)].append(curves)
    return list(groups.values())


def domains(table: pd.DataFrame, costs: AnnotationCosts | None = None) -> Iterator[Domain]:
    """Each domain of a tidy table. Without `costs`, the hours are those that it records."""
    for name, rows in table.groupby("domain"):
        notes: list[str] = []
        rows, prices = with_totals(rows, costs, notes)
        rows = _without_unfinished(rows, notes)
        if rows.empty:
            yield Domain(str(name), (), prices, (), 0, tuple(notes))
            continue
        shifts, test_documents = resample_documents(rows["document_counts"])
        if shifts is None and (seeds := seeds_scored_apart(rows)):
            notes.append(
                f"Trials with seed {seeds[0]} were scored on different documents, so their "
                "comparison is unsound."
            )
        plans = sorted(_plans(rows, shifts, test_documents), key=lambda c: c.plan.sort_key())
        paid = tuple(hours_by_price(rows, prices)) if prices else ()
        yield Domain(str(name), tuple(plans), prices, paid, test_documents, tuple(notes))


def _median_end(plans: Sequence[PlanCurves], unit: Unit) -> Budget:
    return Budget(statistics.median_low(curves.end(unit) for curves in plans), unit)


def _naming_axes(rows: pd.DataFrame) -> list[Axis]:
    return [axis for axis in PLAN_AXES if axis is STRATEGY or rows[axis.name].nunique() > 1]


def _without_unfinished(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out the odd trial that stopped far short of its plan's others, or at cycle 0."""
    trials = rows.groupby(list(TRIAL))
    ends = trials[["cycle", "spans"]].max()
    plans = ends.groupby(list(PLAN))
    dropped = (ends["cycle"] == 0) | (
        (ends["cycle"] < plans["cycle"].transform("max"))
        & (ends["spans"] < FAR_SHORT * plans["spans"].transform(statistics.median_high))
    )
    if dropped.any() and not dropped.all():
        axes = _naming_axes(rows)
        names = (
            f"seed {trial['seed']} of {Plan.of(trial).label(axes)}"
            for trial in ends[dropped].reset_index().to_dict("records")
        )
        notes.append(
            f"The tables and curves leave out {counted(dropped.sum(), 'trial')} that ended far "
            f"short of the rest: {listed(names, 3)}."
        )
    return rows[~dropped.to_numpy()[trials.ngroup().to_numpy()]]


def _plans(
    rows: pd.DataFrame, shifts: np.ndarray | None, test_documents: int
) -> Iterator[PlanCurves]:
    column = {name: rows[name].to_numpy() for name in rows.select_dtypes(["number", "bool"])}
    column["error_counts"] = rows["error_counts"].to_numpy()
    axes = _naming_axes(rows)
    for values, positions in rows.groupby(list(PLAN)).indices.items():
        plan = Plan.of(dict(zip(PLAN, values, strict=True)))
        grid = positions[padded_rows(column["seed"][positions])]  # [seeds, points]
        yield PlanCurves(
            plan=plan,
            name=plan.label(axes),
            seeds=column["seed"][grid[:, 0]],
            cycles=column["cycle"][grid],
            **{name: column[name][grid] for name in _CURVES},
            kinds=np.stack([column[name][grid[:, -1]] for name in PICKED_COLUMNS], axis=1),
            ceiling=np.fmax.reduce(column["ceiling_f1"][grid], axis=1),
            sources=tuple(filter(None, rows[SOURCE].iloc[positions].unique())),
            sibling=bool(column["sibling"][grid].any()),
            shifts=None if shifts is None else shifts[grid],
            test_documents=test_documents,
        )
