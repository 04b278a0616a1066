"""Turns a results table into learning curves, for each domain and rate of annotator error."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

from analysis.axes import (
    ANNOTATOR_ERROR,
    BASELINES,
    PLAN,
    PLAN_AXES,
    SOURCE,
    STRATEGY,
    TRIAL,
    Axis,
    Plan,
    varying_axes,
)
from analysis.curves.budget import Budget, likely_unit
from analysis.curves.documents import resample_documents, seeds_scored_apart
from analysis.curves.plan import (
    BASELINE_PREFIX,
    FAR_SHORT,
    PlanCurves,
    padded_rows,
    paid_by_the_hour,
)
from analysis.curves.prices import hours_by_price, with_totals
from analysis.errors import TableError
from analysis.names import counted, listed
from coref.settings import AnnotationCosts

_SCORES = TypeAdapter(dict[str, Annotated[float, Field(ge=0, le=1)]])


@dataclass(frozen=True)
class DomainCurves:
    """The plans that may be compared: those of one domain, at one rate of annotator error."""

    name: str
    annotator_error: float
    plans: tuple[PlanCurves, ...]
    """Empty when no trial has got past cycle 0."""
    costs: AnnotationCosts | None
    """The prices of the hours, or None where the table's own hours do not reveal them."""
    paid: tuple[str, ...]
    """The fields of `costs` that some plan pays."""
    notes: tuple[str, ...]
    """What was assumed or left out."""

    @property
    def title(self) -> str:
        """The name, with the rate of error unless that is 0."""
        error = f" ({ANNOTATOR_ERROR.label(self.annotator_error)})"
        return self.name + error * bool(self.annotator_error)

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        """The axes on which the plans differ."""
        return varying_axes(curves.plan for curves in self.plans)

    def budget(self, given: Budget | None = None) -> Budget:
        """`given`, or else the median plan's. Raises `TableError` if no plan came near `given`."""
        if given is None:
            return usual_budget(self.plans)
        if not any(len(c.f1_at(given)) and not c.ended_early(given) for c in self.plans):
            spent = np.concatenate([curves[given.unit].ravel() for curves in self.plans])
            raise TableError(
                f"{self.title} has no results at {given}; they run from {spent.min():.4g} to "
                f"{spent.max():.6g} {given.unit}"
            )
        return given


def domains(table: pd.DataFrame, costs: AnnotationCosts | None = None) -> Iterator[DomainCurves]:
    """The curves of a tidy table. Without `costs`, the hours are those that the table records."""
    for (name, error), rows in table.groupby(["domain", ANNOTATOR_ERROR.name]):
        notes: list[str] = []
        rows, prices = with_totals(rows, costs, notes)
        rows = _without_unfinished(rows, notes)
        plans = [] if rows.empty else sorted(_plans(rows, notes), key=lambda c: c.plan.sort_key())
        paid = tuple(hours_by_price(rows, prices)) if prices else ()
        yield DomainCurves(name, error, tuple(plans), prices, paid, tuple(notes))


def usual_budget(plans: Sequence[PlanCurves]) -> Budget:
    """What the median plan spent: in hours, if trials end far more alike in hours than in spans."""
    paid = paid_by_the_hour(plans)
    spans = np.concatenate([curves["spans"][:, -1] for curves in plans])
    unit = likely_unit(spans, np.concatenate([curves["hours"][:, -1] for curves in paid]))
    return Budget(statistics.median_low(curves.end(unit) for curves in paid), unit)


def matched(plans: Sequence[PlanCurves], axis: Axis) -> list[list[PlanCurves]]:
    """Groups of the plans that differ on this axis alone."""
    groups = defaultdict(list)
    for curves in plans:
        groups[curves.plan.without(axis)].append(curves)
    return list(groups.values())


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


def _baseline_columns(texts: pd.Series) -> dict[str, np.ndarray]:
    try:
        scores = {text: _SCORES.validate_json(text or "{}") for text in texts.unique()}
    except ValidationError:
        raise TableError(
            f'{BASELINES} must be a JSON object of fractions, such as {{"maverick": 0.78}}'
        ) from None
    table = pd.DataFrame([scores[text] for text in texts]).add_prefix(BASELINE_PREFIX)
    return {name: table[name].to_numpy() for name in table}


def _plans(rows: pd.DataFrame, notes: list[str]) -> Iterator[PlanCurves]:
    names = [*rows.select_dtypes(["number", "bool"]), "error_counts"]
    columns, axes = {name: rows[name].to_numpy() for name in names}, _naming_axes(rows)
    columns |= _baseline_columns(rows[BASELINES])
    shifts, test_documents = resample_documents(rows["document_counts"])
    if shifts is not None:
        columns["shifts"] = shifts
    elif seeds := seeds_scored_apart(rows):
        notes.append(
            f"Trials with seed {seeds[0]} were scored on different documents, so their "
            "comparison is unsound."
        )
    for values, positions in rows.groupby(list(PLAN)).indices.items():
        plan = Plan.of(dict(zip(PLAN, values, strict=True)))
        grid = positions[padded_rows(columns["seed"][positions])]  # [seeds, points]
        yield PlanCurves(
            plan=plan,
            name=plan.label(axes),
            seeds=columns["seed"][grid[:, 0]],
            columns={name: column[grid] for name, column in columns.items()},
            sources=tuple(filter(None, rows[SOURCE].iloc[positions].unique())),
            sibling=bool(columns["sibling"][grid].any()),
            test_documents=test_documents,
        )
