"""What an actor keeps from one cell to the next."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from coref.document import Text
from ray_jobs.cells.inputs import Shared
from ray_jobs.cluster import gpus
from ray_jobs.cluster.resources import Allocation
from ray_jobs.errors import ClusterError

if TYPE_CHECKING:
    from coref.encoding.placement import Device

T = TypeVar("T")

# Cells come grouped by split, so an actor needs its current one and, at a boundary, the one before.
_KEPT = 2


class Workspace:
    """An actor's inputs, its device, and the few slow things that it last made."""

    def __init__(self, fetch: Callable[[str], Any], allocation: Allocation) -> None:
        self._fetch = fetch
        self._allocation = allocation
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self.private_texts: set[Text] = set()
        self.device_used = ""
        """In words, the device that a cell last asked for."""
        self.gpu_problem: str | None = None
        """Why that is the CPU, on a node that has a GPU."""

    def fetch(self, shared: Shared[T]) -> T:
        """A new copy of one of the cell's `needs`."""
        return self._fetch(shared.key)

    def recall(self, key: Hashable) -> Any:
        """What was last kept under `key`, or None."""
        if key in self._kept:
            self._kept.move_to_end(key)
        return self._kept.get(key)

    def keep(self, key: Hashable, value: T) -> T:
        """Keep `value` for a later cell, dropping the least recently used, and return it."""
        self._kept[key] = value
        while len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        return value

    def forget(self) -> None:
        """Drop all that is kept."""
        self._kept.clear()

    def protect(self, texts: Iterable[Text]) -> None:
        """Keep these texts' words out of any traceback that leaves the actor."""
        self.private_texts.update(texts)

    @property
    def device(self) -> "Device":
        """The device to compute on. Asking for it records it in `device_used`."""
        from coref.encoding.placement import describe_device

        self.device_used = describe_device(self._own_device)
        return self._own_device

    def record_features(self, quick: bool) -> None:
        """Say which kind of features the steps that follow are computed from."""
        from coref.encoding.placement import describe_device

        self.device_used = describe_device(self._own_device, quick)

    def needs_new_process(self, error: BaseException) -> bool:
        """Whether this error used up the actor's own GPU, or left it broken for later cells."""
        if not self._allocation.gpus or self.gpu_problem or not self.device_used:
            return False
        import torch

        from coref.devices import GPU, is_broken

        return isinstance(error, torch.OutOfMemoryError) or is_broken(GPU)

    @cached_property
    def _own_device(self) -> "Device":
        """The allocation's device, or the CPU if torch cannot use the GPU that Ray declares."""
        import torch

        from coref.devices import GPU, cuda_problem

        allocation = self._allocation
        torch.set_num_threads(allocation.cpus)
        if allocation.encodes_only and (count := gpus.count_on_this_node()):
            from ray_jobs.cells.node_gpu import NodeGpus

            shared = NodeGpus(count)
            self.gpu_problem = shared.problem
            return "cpu" if shared.problem else shared
        if not allocation.gpus:
            return "cpu"
        self.gpu_problem = cuda_problem()
        if not self.gpu_problem:
            return GPU
        if allocation.needs_cuda:
            raise ClusterError(
                f"this cell must run on a GPU, but has no CUDA on its node: {self.gpu_problem}. "
                "Mend that, or use `device: cpu`"
            )
        return "cpu"
