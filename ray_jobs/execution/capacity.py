"""Which actors a launch's cells need, and how many to have under way as nodes come and go."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ray_jobs.cells.online import LatencyCell
from ray_jobs.cells.protocol import Cell
from ray_jobs.cluster import connection, gpus
from ray_jobs.cluster.loopback import restore_user_home
from ray_jobs.cluster.resources import Allocation, Resources
from ray_jobs.errors import ClusterError

logger = logging.getLogger(__name__)

T = TypeVar("T")

SURVEY_SECONDS = 5.0
NODE_PATIENCE_SECONDS = 300.0
"""How long a sweep waits for a new node after losing the last one that fits a trial."""
AUTOSCALER_PATIENCE_SECONDS = 1800.0
"""The same where an autoscaler can add one, which may have to boot a machine and pull an image."""


def phases(cells: Sequence[Cell], given: Resources) -> Iterator[tuple[list[Cell], Resources]]:
    """Group the cells by the actors that they need. One group ends before the next starts.

    First come those that share GPUs, then those that own one, then latency cells one at a time.
    """
    timed = [cell for cell in cells if isinstance(cell, LatencyCell)]
    rest = [cell for cell in cells if not isinstance(cell, LatencyCell)]
    owners = [cell for cell in rest if cell.trains_encoder]
    if owners and given.shares_gpus and gpus.has_usable_gpu():
        rest = [cell for cell in rest if not cell.trains_encoder]
    else:
        owners = []
    if rest:
        yield rest, given
    if owners:
        yield [*owners], given.model_copy(update={"trials_per_gpu": 1})
    if timed:
        alone = {"actors": 1, "trials_per_gpu": 1, "device": timed[0].device}
        yield [*timed], given.model_copy(update=alone)


def run_task(allocation: Allocation, task: Callable[..., T], *arguments: Any, node: str = "") -> T:
    """Call `task` in a new process that has an actor's resources, on the given node or on any.

    Raises `ClusterError` if no node comes to fit it, or if its process is lost.
    """
    import ray
    from ray.exceptions import RayError, RayTaskError

    def run(*given: Any) -> T:
        restore_user_home()
        gpus.hide_unless_given()
        return task(*given)

    remote = ray.remote(num_cpus=allocation.cpus, num_gpus=allocation.gpus, max_calls=1)(run)
    result = remote.options(**gpus.on_node(node) if node else {}).remote(*arguments)
    capacity = Capacity(allocation, 1, announced=1)
    while not ray.wait([result], timeout=SURVEY_SECONDS)[0]:
        capacity.trials()
    try:
        return ray.get(result)
    except RayTaskError:
        raise
    except RayError as error:
        raise ClusterError(f"its worker was lost ({type(error).__name__})") from error


class Capacity:
    """Watches the cluster for how many actors of one size it can hold."""

    def __init__(
        self, allocation: Allocation, most_actors: int | None, announced: int | None = None
    ) -> None:
        self._allocation = allocation
        self._most_actors = most_actors
        self._slots = announced
        self._trials = 0
        self._surveyed = self._last_possible = time.monotonic()

    def trials(self) -> int:
        """How many Tune trials to have under way.

        Raises `ClusterError` once no node has fitted for a while, where Tune would wait for ever.
        """
        if self._slots is None or time.monotonic() - self._surveyed >= SURVEY_SECONDS:
            self._survey()
        return self._trials

    def _survey(self) -> None:
        self._surveyed = time.monotonic()
        slots = self._limited(self._allocation.slots(connection.live_nodes()))
        can_grow = self._allocation.slots(connection.addable_nodes()) > 0
        if slots != self._slots:
            self._announce(slots)
        self._slots = slots
        # Trials that wait are the autoscaler's signal: ask for twice what there is.
        self._trials = self._limited(max(2 * slots, 1) if can_grow else slots)
        waited = self._surveyed - self._last_possible
        if slots:
            self._last_possible = self._surveyed
        elif can_grow and waited > AUTOSCALER_PATIENCE_SECONDS:
            raise ClusterError(
                f"the autoscaler has added no node with {self._allocation} in "
                f"{AUTOSCALER_PATIENCE_SECONDS / 60:.0f} minutes. Check its log, your quota and "
                "COREFSWEEP_AUTOSCALING; the same command resumes"
            )
        elif not can_grow and waited > NODE_PATIENCE_SECONDS:
            raise ClusterError(
                f"the cluster has lost every node with {self._allocation}; "
                "add one, and run the same command to resume"
            )

    def _limited(self, count: int) -> int:
        return min(count, self._most_actors or count)

    def _announce(self, slots: int) -> None:
        if slots:
            logger.info("room for %d at a time, each with %s", slots, self._allocation)
        else:
            logger.warning("no node has %s; waiting for one to join", self._allocation)
