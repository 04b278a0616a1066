"""Opens one trial of a stored sweep, and finds its data, its source model and its model again."""

import logging
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from analysis.names import listed
from coref.active.records import METHOD_VERSION, CycleRecord
from coref.corpora import Corpus, Split
from coref.errors import SettingsError
from coref.models.store import SavedModel
from coref.threads import use_one_thread
from ray_jobs.cells.active import TRIAL, cycle_records
from ray_jobs.cells.protocol import Step
from ray_jobs.tracking.models import ModelListing, download_model, find_cycle_model
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_steps, read_sweep
from ray_jobs.tracking.store import open_store, retry
from sweeps.results import cell_inputs
from sweeps.results.leaders import leading_trials
from sweeps.results.migrations import marked_as_quick
from sweeps.results.plans import plan_name, plan_of, settings_of

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

    from coref.encoding.placement import Device

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RecordedCell:
    """A stored trial, up to one of its cycles."""

    sweep: StoredSweep
    run: StoredRun
    steps: tuple[Step, ...]
    """Up to the cycle that was asked for."""
    corpus_path: str | None
    """Where the corpus is, if not where the sweep's spec says."""
    model_path: str | None
    """Where the source model is, if not where the sweep's spec says."""

    @cached_property
    def records(self) -> list[CycleRecord]:
        """The record of each cycle, with its labels."""
        return cycle_records(self.steps)

    @cached_property
    def data(self) -> tuple[Corpus, Split]:
        """The corpus, and the split that the trial had."""
        launched = cell_inputs.launched_corpora(self._spec).get(self.run.params["domain"])
        corpus = cell_inputs.corpus_of(self.run, self.corpus_path or launched)
        return corpus, cell_inputs.split_of(self.run, corpus)

    @property
    def listing(self) -> ModelListing:
        """Where MLflow has, or would have, the model that the last cycle scored."""
        return ModelListing.of_cycle(self.sweep.experiment_id, self.run, self.steps[-1])

    @property
    def is_outdated(self) -> bool:
        """Whether the last cycle's model was fitted by a method that has since changed."""
        return self.run.method != METHOD_VERSION and self.records[-1].cycle > 0

    @property
    def is_refitted(self) -> bool:
        """Whether the model that was scored is gone, so that `model` gives another."""
        return self.is_outdated and self._logged is None

    def had_quick_features(self, cycle: int = -1) -> bool:
        """Whether this cycle was computed from quick features."""
        from coref.encoding.placement import had_quick_features

        return had_quick_features(self.steps[cycle].device)

    def source(self, cycle: int) -> SavedModel:
        """The model that this cycle started from, with the kind of features that it had."""
        if chosen := self.records[cycle].source:
            saved = cell_inputs.chosen_source(self.run, chosen)
        else:
            saved = cell_inputs.source_of(self.run, self.model_path, self._spec.get("model", ()))
        return saved.with_features(self.had_quick_features(cycle))

    def placed(self, device: str) -> "Device":
        """The device to rebuild on. `auto` and `cpu` come as near as they can to the trial's."""
        from coref.encoding.placement import nearest_device

        if device not in ("auto", "cpu"):
            return device
        return nearest_device(self.steps[-1].device, has_gpu=device == "auto")

    def model(self, device: str) -> SavedModel:
        """The last cycle's model, fitted again to its labels.

        If the trial ran under an earlier method and its model was logged, that one is returned.
        """
        if self.is_outdated and self._logged:
            logger.info("taking the logged model of %s", self.run.name)
            saved = retry(partial(download_model, self._logged))
            return marked_as_quick(saved) if self.had_quick_features() else saved
        self.warn_if_refitted()
        settings, last = settings_of(self.run), self.records[-1]
        cell_inputs.check_recipe(self.run, settings.fine_tuning)
        source, (corpus, split) = self.source(last.cycle), self.data
        trained_on = "private" if corpus.private else corpus.name

        from coref.active.rebuilding import rebuilt_model

        use_one_thread()
        rebuilt = rebuilt_model(
            source, split, settings, self.records, trained_on, self.placed(device)
        )
        logger.info("fitted cycle %d of %s to its %d labels", last.cycle, self.run.name, last.spans)
        if difference := rebuilt.difference(last, self.steps[-1].device):
            logger.warning("%s", difference)
        return rebuilt.model

    def warn_if_refitted(self) -> None:
        """Warn if `model` gives another model than the one that was scored."""
        if self.is_refitted:
            logger.warning(
                "this is not the model that was scored: %s ran under an earlier method, and the "
                "model of its cycle %d was not logged. It is a new one, which today's method fits "
                "to the same labels",
                *(self.run.name, self.records[-1].cycle),
            )

    @cached_property
    def _logged(self) -> "LoggedModel | None":
        return retry(partial(find_cycle_model, open_store(), self.listing))

    @cached_property
    def _spec(self) -> dict:
        return cell_inputs.launched_spec(self.sweep)


def open_cell(
    sweep: str, cell: str | None, cycle: int | None, corpus: str | None, model: str | None
) -> RecordedCell:
    """Open a sweep's trial at a cycle, by default its last. Raises `SettingsError` if none fits.

    `cell` is a run's id or name, or a domain for its best plan. A sweep of one domain needs none.
    """
    stored = read_sweep(sweep)
    run = _find(stored, cell)
    steps = read_steps(open_store(), run)
    if cycle is None and len(steps) < max(len(run.curve), 1):
        raise SettingsError(
            f"{run.name} has no recorded labels, or has lost some with its artifacts"
        )
    if cycle is not None and not 0 <= cycle < len(steps):
        raise SettingsError(f"{run.name} has recorded {len(steps)} cycles from 0, not {cycle}")
    return RecordedCell(stored, run, steps if cycle is None else steps[: cycle + 1], corpus, model)


def _find(stored: StoredSweep, cell: str | None) -> StoredRun:
    """The trial with this id or name, or with all these words in its name, or a domain's best."""
    for run in stored.every_run.values():
        if run.kind == TRIAL and run.run_id == cell:
            return run
    trials = [run for run in stored.runs if run.kind == TRIAL]
    if cell is None or cell in {run.params["domain"] for run in trials}:
        return _leader(stored, cell)
    names = {
        f"{plan_name(run.params['domain'], plan_of(run, stored))} seed={run.params['seed']}": run
        for run in trials
    }
    if exact := ({run.name: run for run in trials} | names).get(cell):
        return exact
    if exact := names.get(" ".join(cell.split())):
        return exact
    found = [name for name, run in names.items() if set(cell.split()) <= _words(name, run, stored)]
    if len(found) == 1:
        return names[found[0]]
    if found:
        raise SettingsError(
            f"{cell!r} fits {len(found)} trials, such as {found[0]!r}; give one's whole name"
        )
    example = f", such as {next(iter(names))!r}" if names else ""
    raise SettingsError(
        f"{stored.name} has no trial {cell!r}; give a run's id or its name{example}"
    )


def _words(name: str, run: StoredRun, stored: StoredSweep) -> set[str]:
    """The words that find a trial: those of its names, and `axis=value` for every axis."""
    values = (f"{axis}={value}" for axis, value in plan_of(run, stored).params.items())
    return {*name.split(), *run.name.split(), *values}


def _leader(stored: StoredSweep, domain: str | None) -> StoredRun:
    leaders = [run for name, run in leading_trials(stored).items() if domain in (None, name)]
    if not leaders:
        raise SettingsError(f"{domain or stored.name} has no finished trial with labels")
    if len(leaders) > 1:
        domains = listed([run.params["domain"] for run in leaders], 8)
        raise SettingsError(
            f"{stored.name} has the domains {domains}; give one as --cell for its best plan, "
            "or give a trial's name"
        )
    return leaders[0]
