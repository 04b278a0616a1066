"""Keeps a sweep that is resumed on another machine to the kind of features that it began with."""

import logging
from collections import defaultdict
from dataclasses import replace

from ray_jobs.cells.active import CEILING, TRIAL, Stage
from ray_jobs.cells.search import CANDIDATE
from ray_jobs.tracking.conditions import ENCODING
from ray_jobs.tracking.reader import StoredSweep
from sweeps.planning.targets import Target

logger = logging.getLogger(__name__)


class FeaturesSoFar:
    """Whether a sweep's runs under one `encoding` had quick features, by model and by encoder."""

    def __init__(self, sweep: StoredSweep, encoding: str) -> None:
        self._by_model: dict[str, set[bool]] = defaultdict(set)
        self._by_encoder: dict[tuple[str, str], set[bool]] = defaultdict(set)
        accepted = sweep.conditions.requiring(ENCODING, encoding)
        for run in sweep.every_run.values():
            device, is_current = run.placement.get("device"), not accepted.broken(run.conditions)
            if device and is_current and run.kind in (TRIAL, CEILING, CANDIDATE):
                from coref.encoding.placement import had_quick_features

                quick = had_quick_features(device)
                self._by_encoder[run.tags["encoder"], run.tags["train_mask"]].add(quick)
                if run.kind != CANDIDATE:
                    self._by_model[run.params["model_hash"]].add(quick)
        if {True, False} in self._by_model.values():
            logger.warning(
                "%s has cells from both quick and exact features, as it ran on several kinds of "
                "machine. For one kind, launch it with `encoding: exact`",
                sweep.name,
            )

    def kept(self, target: Target, stage: Stage) -> Stage:
        """The stage, with the kind of features that its model, or else its encoder, has had."""
        encoder = target.tags["encoder"], target.tags["train_mask"]
        kinds = self._by_model[target.params["model_hash"]] or self._by_encoder[encoder]
        if len(kinds) != 1:
            return stage
        return replace(stage, quick=True in kinds, began_quick=True in kinds)
