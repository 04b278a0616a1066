"""The cell of a search: one candidate's trials on every domain and seed, a rung at a time."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from pydantic import TypeAdapter

from coref.active.records import CycleRecord
from coref.active.strategies import question_of
from coref.settings import TrialSettings
from ray_jobs.cells.active import Stage
from ray_jobs.cells.inputs import Shared
from ray_jobs.cells.protocol import Description, Note, Step
from ray_jobs.cells.timeouts import each_within
from ray_jobs.cells.user_code import UserCode
from ray_jobs.cells.workspace import Workspace

if TYPE_CHECKING:
    from coref.active.simulation import Simulation

CANDIDATE = "candidate"
RUNGS = 6
"""Scores are compared at each sixth of the budget, since cycles differ in length."""

SCORES = ("f1", "muc_f1", "f1_without_singletons")
"""A search maximises the first. The others show whether links improved."""

_CYCLES = TypeAdapter(list[list[CycleRecord]])


@dataclass(frozen=True)
class CandidateCell:
    """Runs one candidate on every domain and seed, and gives their mean scores at each rung."""

    description: Description
    stages_by_model: Mapping[str, tuple[tuple[int, Stage], ...]]
    """For each source model of the search, a (seed, stage) for each domain and seed."""
    model: str
    settings: TrialSettings
    hours: float | None = None
    """The budget in annotator hours. If None, the budget is `settings.spans`."""
    code: tuple[UserCode, ...] = ()
    trains_encoder: bool = False
    """Whether any candidate of the search may train an encoder."""

    @property
    def stages(self) -> tuple[tuple[int, Stage], ...]:
        """The (seed, stage) pairs of this candidate's source model."""
        return self.stages_by_model[self.model]

    @property
    def needs(self) -> tuple[Shared[object], ...]:
        every = (stage for stages in self.stages_by_model.values() for _, stage in stages)
        return tuple(need for stage in every for need in stage.needs)

    def steps(
        self, workspace: Workspace, history: Sequence[Step], parent: Sequence[Step]
    ) -> Iterator[Step | Note]:
        for code in self.code:
            code.install()
        simulations = yield from self._simulations(workspace)
        curves: list[list[CycleRecord]] = [[] for _ in self.stages]
        for step in history:
            for curve, more in zip(
                curves, _CYCLES.validate_python(step.checkpoint["cycles"]), strict=True
            ):
                curve += more
        trials = [
            simulation.run(self.settings.model_copy(update={"seed": seed}), tuple(curve))
            for (seed, _), simulation, curve in zip(self.stages, simulations, curves, strict=True)
        ]
        trials = [each_within(self.description.cycle_timeout, trial) for trial in trials]
        for rung in range(len(history) + 1, RUNGS + 1):
            new = [self._extend(*pair, rung / RUNGS) for pair in zip(curves, trials, strict=True)]
            *scores, spans = np.mean([self._read(curve, rung / RUNGS) for curve in curves], axis=0)
            firsts = [curve[0].evaluation.scores for curve in curves]
            metrics = {
                **{f"dev_{name}": float(mean) for name, mean in zip(SCORES, scores, strict=True)},
                **{f"source_{n}": float(np.mean([own[n] for own in firsts])) for n in SCORES},
                "spans": float(spans),
                "queries": sum(curve[-1].spans for curve in curves),
            }
            checkpoint = {"cycles": _CYCLES.dump_python(new, mode="json")}
            yield Step(position=rung, metrics=metrics, checkpoint=checkpoint)

    def _simulations(self, workspace: Workspace) -> Generator[Note, None, list[Simulation]]:
        key = tuple(need.key for _, stage in self.stages for need in stage.needs)
        if kept := workspace.recall(key):
            return kept
        simulations = []
        for _, stage in self.stages:
            simulations.append((yield from stage.simulation(workspace)))
        return workspace.keep(key, simulations)

    def _extend(
        self, curve: list[CycleRecord], trial: Iterator[CycleRecord], share: float
    ) -> list[CycleRecord]:
        """Run cycles until this share of the budget is spent, and return them."""
        before = len(curve)
        while not (curve and self._spent(curve[-1]) >= share) and (record := next(trial, None)):
            curve.append(record)
        return curve[before:]

    def _read(self, curve: Sequence[CycleRecord], share: float) -> list[float]:
        """The `SCORES` and the spans asked for at this share of the budget, by interpolation."""
        spent = [self._spent(record) for record in curve]
        rows = [[record.evaluation.scores[name] for record in curve] for name in SCORES]
        rows.append([self._asked(record) for record in curve])
        return [float(np.interp(share, spent, row)) for row in rows]

    def _spent(self, record: CycleRecord) -> float:
        if self.hours is None:
            return self._asked(record) / self.settings.spans
        amounts = record.spans, record.words_read, record.corrections
        return question_of(self.settings.strategy).hours(self.settings.costs, *amounts) / self.hours

    def _asked(self, record: CycleRecord) -> int:
        return min(record.cycle * self.settings.k, self.settings.spans)
