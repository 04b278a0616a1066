"""What an actor keeps from one cell to the next."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from coref.document import Text
from ray_jobs.cells.shared import Shared
from ray_jobs.cluster.resources import Allocation
from ray_jobs.errors import ClusterError

T = TypeVar("T")

# Cells come grouped by split, so an actor needs its current one and, at a boundary, the one before.
_KEPT = 2


class Workspace:
    def __init__(self, fetch: Callable[[str], Any], allocation: Allocation) -> None:
        self._fetch = fetch
        self._allocation = allocation
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self.private_texts: set[Text] = set()

    def fetch(self, shared: Shared[T]) -> T:
        """A new copy of one of the cell's `needs`."""
        return self._fetch(shared.key)

    def recall(self, key: Hashable) -> Any:
        """What was last kept under `key`, or None."""
        if key in self._kept:
            self._kept.move_to_end(key)
        return self._kept.get(key)

    def keep(self, key: Hashable, value: T) -> T:
        self._kept[key] = value
        while len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        return value

    def forget(self) -> None:
        self._kept.clear()

    def protect(self, texts: Iterable[Text]) -> None:
        """Keep these texts' words out of any traceback that leaves the actor."""
        self.private_texts.update(texts)

    @cached_property
    def device(self) -> str:
        """The torch device. Ray's GPUs are only declared, so CUDA has the last word."""
        import torch

        torch.set_num_threads(self._allocation.cpus)
        if self._allocation.gpus and torch.cuda.is_available():
            return "cuda"
        if self._allocation.needs_cuda:
            raise ClusterError(
                "the spec says `device: cuda`, but torch finds no CUDA on this node; "
                "install a CUDA build of torch there, or use `device: auto`"
            )
        return "cpu"
