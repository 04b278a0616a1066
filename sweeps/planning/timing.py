"""The device on which a sweep's latency is measured, which is part of those cells' identity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ray_jobs.cluster import gpus
from ray_jobs.errors import ClusterError
from ray_jobs.tracking.reader import StoredSweep
from sweeps.planning.targets import Target, short_hash
from sweeps.specs.base import SweepSpec


@dataclass(frozen=True)
class Timing:
    spec: SweepSpec
    stored: StoredSweep

    @cached_property
    def device(self) -> Literal["cpu", "cuda"]:
        if self.spec.device != "auto":
            return self.spec.device
        try:
            return "cuda" if gpus.has_usable_gpu() else "cpu"
        except ClusterError:  # A dry run needs no cluster, and a launch will say what is wrong.
            return "cpu"

    def condition(self, target: Target) -> dict[str, str]:
        """The first release hashed the word `auto`. Such cells stand for as long as it is a CPU."""
        spec, name = self.spec, f"what is timed of {target.name}"
        own, unresolved = (
            short_hash(spec.timed_documents, spec.timed_prefixes, word, spec.cpus_per_trial)
            for word in (self.device, "auto")
        )
        accepted = self.stored.conditions.accepted.get(name, {}).values()
        return {name: unresolved if self.device == "cpu" and unresolved in accepted else own}
