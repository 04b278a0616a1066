"""Describes online cells, for an online sweep and for the trials of an active-learning one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from coref.settings import OnlineSettings
from ray_jobs.cells.active import Stage, TrialCell
from ray_jobs.cells.online import LATENCY, ONLINE, UNADAPTED, LatencyCell, OnlineCell
from ray_jobs.cells.protocol import Cell, Description
from ray_jobs.cells.source_models import SharedModel
from ray_jobs.cluster import gpus
from ray_jobs.errors import ClusterError
from sweeps.planning.targets import Target, short_hash
from sweeps.specs.active import ActiveSpec
from sweeps.specs.base import SweepSpec


@dataclass(frozen=True)
class Timing:
    """How a sweep's latency is measured, which is part of its latency cells' identity."""

    spec: SweepSpec

    @cached_property
    def device(self) -> Literal["cpu", "cuda"]:
        """The device to time. Under `auto`, this asks the cluster whether it has a usable GPU."""
        if self.spec.device != "auto":
            return self.spec.device
        try:
            return "cuda" if gpus.has_usable_gpu() else "cpu"
        except ClusterError:  # A dry run needs no cluster, and a launch will say what is wrong.
            return "cpu"

    def condition(self, target: Target) -> dict[str, str]:
        """A hash of the sample, the device and the cores, as a condition of the domain's cells."""
        spec = self.spec
        timed = (spec.timed_documents, spec.timed_prefixes, self.device, spec.cpus_per_trial)
        return {f"what is timed of {target.name}": short_hash(*timed)}


def accuracy_cell(
    target: Target,
    stage: Stage,
    settings: OnlineSettings,
    seed: int,
    parent: str | None = None,
    kind: str = ONLINE,
) -> OnlineCell:
    """The cell that scores one online system on the stage's model and split."""
    train_mask = stage.source.model.value.settings.encoder.mask
    place = {
        **_place(stage.source, settings),
        "train_mask": train_mask,
        "seed": str(seed),
        "split_hash": stage.split.value.fingerprint,
    }
    name = f"{_label(stage.source, settings)} {train_mask}/{settings.mask} seed={seed}"
    description = target.describe(kind, name, place, parent=parent)
    return OnlineCell(description, stage, settings)


def latency_cell(
    timing: Timing, target: Target, source: SharedModel, settings: OnlineSettings
) -> LatencyCell:
    """The cell that times a system, for all seeds, trials and training masks: no shape differs."""
    spec = timing.spec
    split = target.corpus.split(0, spec.evaluate_on, pool_documents=1)
    description = target.describe(
        LATENCY,
        f"latency {_label(source, settings)} {settings.mask}",
        params=_place(source, settings),
        conditions=timing.condition(target),
    )
    stage = target.stage(source, split.scored_on(spec.timed_documents, 0))
    return LatencyCell(description, stage, settings, spec.timed_prefixes, timing.device)


def joint_cells(
    spec: ActiveSpec, timing: Timing, trials: Sequence[tuple[Target, TrialCell]]
) -> Iterator[Cell]:
    """For each rollback, yield cells to score the final and source models, and time the source."""
    stages = {trial.settings.seed: (target, trial.stage) for target, trial in trials}
    timed = {target.params["model_hash"]: (target, stage) for target, stage in stages.values()}
    for rollback in spec.rollback:
        settings = OnlineSettings(rollback=rollback)
        yield from (_after(trial, target, settings) for target, trial in trials)
        for seed, (target, stage) in stages.items():
            yield accuracy_cell(target, stage, settings, seed, kind=UNADAPTED)
        for target, stage in timed.values():
            yield latency_cell(timing, target, stage.source, settings)


def _after(trial: TrialCell, target: Target, settings: OnlineSettings) -> OnlineCell:
    parent = trial.description
    plain = accuracy_cell(target, trial.stage, settings, trial.settings.seed).description
    description = Description(
        kind=ONLINE,
        name=f"{parent.name} r={settings.rollback}",
        params=parent.params | plain.params,
        conditions=parent.conditions,
        axis_values=parent.axis_values,
        tags=parent.tags,
        chosen=parent.chosen,
        parent=parent.identity,
    )
    return OnlineCell(description, trial.stage, settings, trial.settings, trial.code)


def _place(source: SharedModel, settings: OnlineSettings) -> dict[str, str]:
    return {
        "system": settings.system,
        "architecture": source.model.value.settings.architecture,
        "rollback": str(settings.rollback),
        "inference_mask": settings.mask,
    }


def _label(source: SharedModel, settings: OnlineSettings) -> str:
    if settings.system == "offline":
        return f"offline {source.model.value.settings.architecture}"
    return f"icoref r={settings.rollback}" if settings.system == "icoref" else settings.system
