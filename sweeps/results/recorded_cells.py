"""A trial in MLflow, with its data and its source model found again."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from analysis.names import listed
from coref.active.records import CycleRecord
from coref.corpora import Corpus, Split
from coref.errors import SettingsError
from coref.models.store import SavedModel
from coref.threads import use_one_thread
from ray_jobs.cells.active import TRIAL, cycle_records
from ray_jobs.cells.protocol import Step
from ray_jobs.tracking.reader import StoredRun, StoredSweep, read_steps, read_sweep
from ray_jobs.tracking.store import open_store
from sweeps.results import cell_inputs
from sweeps.results.leaders import leading_trials
from sweeps.results.plans import plan_name, plan_of, settings_of

if TYPE_CHECKING:
    from coref.encoding.placement import Device

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RecordedCell:
    """The paths say where its inputs are, if not where the sweep's spec has them."""

    sweep: StoredSweep
    run: StoredRun
    steps: tuple[Step, ...]
    """Up to the cycle that was asked for."""
    corpus_path: str | None
    model_path: str | None

    @cached_property
    def records(self) -> list[CycleRecord]:
        return cycle_records(self.steps)

    @cached_property
    def data(self) -> tuple[Corpus, Split]:
        launched = cell_inputs.launched_corpora(self._spec).get(self.run.params["domain"])
        return cell_inputs.split_of(self.run, self.corpus_path or launched)

    def source(self, cycle: int) -> SavedModel:
        """The model that this cycle started from."""
        if chosen := self.records[cycle].source:
            return cell_inputs.chosen_source(self.run, chosen)
        launched = cell_inputs.launched_models(self._spec)
        return cell_inputs.source_of(self.run, self.model_path, launched)

    def placed(self, device: str) -> "Device":
        """`auto` is as near as can be to the trial's own device, and `cpu` the same with no GPU."""
        from coref.encoding.placement import nearest_device

        if device not in ("auto", "cpu"):
            return device
        encoder = self.source(0).settings.encoder
        return nearest_device(self.steps[-1].device, encoder, has_gpu=device == "auto")

    def model(self, device: str) -> SavedModel:
        """The last cycle's, from the labels."""
        settings, last = settings_of(self.run), self.records[-1]
        cell_inputs.check_recipe(self.run, settings.fine_tuning)
        source, (corpus, split) = self.source(last.cycle), self.data
        trained_on = "private" if corpus.private else corpus.name

        from coref.active.rebuilding import rebuilt_model
        from coref.encoding.placement import describe_device, warn_if_moved

        use_one_thread()
        chosen = self.placed(device)
        warn_if_moved(self.steps[-1].device, describe_device(chosen))
        model = rebuilt_model(source, split, settings, self.records, trained_on, chosen)
        logger.info("rebuilt cycle %d of %s from %d labels", last.cycle, self.run.name, last.spans)
        return model

    @cached_property
    def _spec(self) -> dict:
        return cell_inputs.launched_spec(self.sweep)


def open_cell(
    sweep: str, cell: str | None, cycle: int | None, corpus: str | None, model: str | None
) -> RecordedCell:
    """With no `cycle`, the last. With no `cell`, the best plan of a sweep of one domain."""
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
    """By its run's id or name, by enough words of its name, or as its domain's best plan."""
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
    """Those of a trial's names, and `axis=value` for the defaults that its names leave out."""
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
