"""The device on which a sweep's latency is measured, which is part of those cells' identity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ray_jobs.cluster import gpus
from ray_jobs.errors import ClusterError
from sweeps.planning.targets import Target, short_hash
from sweeps.specs.base import SweepSpec


@dataclass(frozen=True)
class Timing:
    spec: SweepSpec

    @cached_property
    def device(self) -> Literal["cpu", "cuda"]:
        if self.spec.device != "auto":
            return self.spec.device
        try:
            return "cuda" if gpus.has_usable_gpu() else "cpu"
        except ClusterError:  # A dry run needs no cluster, and a launch will say what is wrong.
            return "cpu"

    def condition(self, target: Target) -> dict[str, str]:
        spec = self.spec
        timed = (spec.timed_documents, spec.timed_prefixes, self.device, spec.cpus_per_trial)
        return {f"what is timed of {target.name}": short_hash(*timed)}
