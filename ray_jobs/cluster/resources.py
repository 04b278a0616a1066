"""What each actor asks of the cluster, and whether the cluster can ever give it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, PositiveInt

from coref.settings import Settings
from ray_jobs.errors import ClusterError

Node = Mapping[str, float]
"""Ray's resources of one node, such as `{"CPU": 8, "GPU": 1}`."""

_RAY_PRECISION = 10_000


class Resources(Settings):
    """The keys of a spec that say where, and how many at once, its cells run."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` takes GPUs where the cluster has any, or can add any."""
    trials_per_gpu: int | None = Field(None, ge=1, le=100)
    """Actors that each load their own model onto one GPU. Left out under `cuda`, it is 1."""
    cpus_per_trial: PositiveInt = 1
    actors: PositiveInt | None = None
    """The most cells that run at once. Left out, as many as the cluster holds."""

    @property
    def shares_gpus(self) -> bool:
        """Whether every core gets an actor, and a GPU only encodes for them."""
        return self.device == "auto" and self.trials_per_gpu is None


@dataclass(frozen=True)
class Allocation:
    """The share of a node that one actor holds."""

    cpus: int
    gpus: float
    needs_cuda: bool = False
    """Whether a cell fails, and does not use the CPU, if torch cannot use the GPU."""
    encodes_only: bool = False
    """Whether the actor, which has no `gpus`, has its texts encoded by any that its node has."""

    def slots(self, nodes: Sequence[Node]) -> int:
        """How many such actors the nodes hold.

        >>> Allocation(cpus=1, gpus=0.5).slots([{"CPU": 8, "GPU": 1}, {"CPU": 4}])
        2
        """
        total = 0
        for node in nodes:
            by_cpu = int(node.get("CPU", 0) // self.cpus)
            by_gpu = int(node.get("GPU", 0)) * int(1 / self.gpus) if self.gpus else by_cpu
            total += min(by_cpu, by_gpu)
        return total

    def __str__(self) -> str:
        cores = f"{self.cpus} core{'s' * (self.cpus > 1)}"
        if self.encodes_only:
            return f"{cores} and its node's GPUs for encoding"
        return f"{cores} and {self.gpus:.2g} GPU" if self.gpus else cores


def allocate(resources: Resources, nodes: Sequence[Node]) -> Allocation:
    """Size an actor for these nodes. Raises `ClusterError` if none of them can hold it."""
    cpus = resources.cpus_per_trial
    with_gpus = [node for node in nodes if node.get("CPU", 0) >= cpus and node.get("GPU", 0) >= 1]
    if resources.device == "cpu" or (resources.device == "auto" and not with_gpus):
        allocation = Allocation(cpus, 0)
    elif not resources.shares_gpus:
        allocation = Allocation(
            cpus, _share(resources.trials_per_gpu or 1), resources.device == "cuda"
        )
    else:
        allocation = Allocation(cpus, 0, encodes_only=True)
    if not allocation.slots(nodes):
        sizes = {f"{node.get('CPU', 0):g} cores and {node.get('GPU', 0):g} GPUs" for node in nodes}
        raise ClusterError(
            f"each trial asks for {allocation}, which no node can give: the cluster's nodes have "
            f"{'; '.join(sorted(sizes))}. Add a node, change `device` or `cpus_per_trial`, or "
            "name the nodes that an autoscaler can add in COREFSWEEP_AUTOSCALING"
        )
    return allocation


def _share(actors: int) -> float:
    return math.floor(_RAY_PRECISION / actors) / _RAY_PRECISION
