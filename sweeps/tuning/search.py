"""Optuna's side of a search: it proposes each candidate, and says when to stop one.

MLflow holds every candidate's values and scores. Each launch rebuilds the Optuna study from them,
so the two cannot disagree, whenever and wherever the last launch was killed.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from coref.storage import make_private_folder
from ray_jobs.cells.protocol import Cell, CellState, Step
from ray_jobs.cells.search import CANDIDATE, RUNGS
from ray_jobs.tracking.reader import StoredRun, StoredSweep
from sweeps.tuning.spec import WHOLE_NUMBERS, Range, TuneSpec

VALUES = "values"
"""The tag that holds a candidate's values, as JSON."""
NUMBER = "candidate"
AS_GIVEN = "as given"
"""In place of a number: the spec's own settings, which the search has to beat."""

_RANDOM_START = 8
_UNSTOPPED = 5
_FIRST_STOP = 2
_MOST_DRAWS = 1000


class Search:
    """Chooses each candidate's values with Optuna, as a `schedule.Steering`.

    `make` gives a placeholder cell its values, and `path` is where the study is written.
    """

    def __init__(
        self,
        spec: TuneSpec,
        make: Callable[[Cell, Mapping[str, Any]], Cell],
        sweep: StoredSweep,
        path: Path,
    ) -> None:
        self._make, self._sweep = make, sweep
        self._space = {
            name: _distribution(name, given) for name, given in spec.space.dimensions().items()
        }
        self._trials: dict[str, optuna.Trial] = {}
        finished = [run for run in candidates(sweep) if run.params[NUMBER] != AS_GIVEN]
        self._study = _new_study(spec, sweep.name, path, len(sweep.runs))
        self._draws = optuna.create_study(sampler=optuna.samplers.RandomSampler(spec.sampler_seed))
        for run in finished:
            scores = {rung: point["dev_f1"] for rung, point in enumerate(run.curve, 1)}
            trial = optuna.create_trial(
                state=TrialState.COMPLETE if RUNGS in scores else TrialState.PRUNED,
                value=scores[len(scores)],
                params=json.loads(run.tags[VALUES]),
                distributions=self._space,
                intermediate_values=scores,
            )
            self._study.add_trial(trial)

    def prepare(self, cell: Cell) -> Cell:
        """The cell with its values: those of its stored run, or else new ones."""
        identity = cell.description.identity
        if cell.description.params[NUMBER] == AS_GIVEN:
            return self._make(cell, {})
        run = self._sweep.every_run.get(identity)
        if run:
            self._study.enqueue_trial(json.loads(run.tags[VALUES]))
        self._trials[identity] = trial = self._study.ask(self._space) if run else self._ask_anew()
        for rung, point in enumerate(run.curve if run else (), 1):
            trial.report(point["dev_f1"], rung)
        return self._make(cell, trial.params)

    def _ask_anew(self) -> optuna.Trial:
        """Scores are repeatable, so values that were tried give way to a random draw."""
        tried = [trial.params for trial in self._study.get_trials(deepcopy=False)]
        trial = self._study.ask(self._space)
        for _ in range(_MOST_DRAWS):
            if trial.params not in tried:
                break
            if (drawn := self._draws.ask(self._space).params) not in tried:
                self._study.tell(trial, state=TrialState.FAIL)
                self._study.enqueue_trial(drawn)
                trial = self._study.ask(self._space)
        return trial

    def should_stop(self, identity: str, step: Step) -> bool:
        """Report a candidate's score at a rung, and say whether Optuna gives up on it."""
        if (trial := self._trials.get(identity)) is None:
            return False
        trial.report(step.metrics["dev_f1"], step.position)
        return step.position < RUNGS and trial.should_prune()

    def ended(self, state: CellState) -> None:
        """Tell the study that a candidate finished, was stopped early, or failed."""
        if (trial := self._trials.pop(state.description.identity, None)) is None:
            return
        if state.status == "FINISHED" and len(state.steps) == RUNGS:
            self._study.tell(trial, state.steps[-1].metrics["dev_f1"])
        else:
            self._study.tell(trial, state=TrialState.FAIL if state.traceback else TrialState.PRUNED)


def candidates(sweep: StoredSweep) -> list[StoredRun]:
    """The runs of the candidates that finished or were stopped early, in order of number."""
    runs = [run for run in sweep.runs if run.kind == CANDIDATE and run.is_finished]
    return sorted(runs, key=lambda run: run.params[NUMBER].replace(AS_GIVEN, "").rjust(9))


def _new_study(spec: TuneSpec, name: str, path: Path, begun: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    seed = spec.sampler_seed + 1000 * begun  # A resumed search must not repeat its first draws.
    sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed)
    if spec.sampler == "tpe":
        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_START, seed=seed)
    pruner = optuna.pruners.MedianPruner(n_startup_trials=_UNSTOPPED, n_warmup_steps=_FIRST_STOP)
    make_private_folder(path.parent)
    for stale in path.parent.glob(f"{path.name}*"):  # A killed launch may have left its lock too.
        stale.unlink()
    return optuna.create_study(
        storage=JournalStorage(JournalFileBackend(str(path))),
        sampler=sampler,
        pruner=pruner if spec.early_stopping else optuna.pruners.NopPruner(),
        study_name=name,
        direction="maximize",
    )


def _distribution(name: str, given: Range | tuple[Any, ...]) -> BaseDistribution:
    if not isinstance(given, Range):
        return CategoricalDistribution(given)
    if name in WHOLE_NUMBERS:
        return IntDistribution(int(given.low), int(given.high), log=given.log)
    return FloatDistribution(given.low, given.high, log=given.log)
