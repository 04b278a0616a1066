"""The actor: a Ray Tune trainable that runs one cell after another, a step at a time."""

import math
import os
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray import cloudpickle, tune

from ray_jobs.cells.protocol import Cell, Note, Step
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.gpus import hide_unless_given
from ray_jobs.cluster.loopback import restore_user_home
from ray_jobs.cluster.resources import Allocation
from ray_jobs.errors import ClusterError, CycleTimeout
from ray_jobs.tracebacks import format_traceback


class Job:
    """A cell and its past, sealed so that Tune neither copies nor prints what is inside."""

    def __init__(self, cell: Cell, history: Sequence[Step], parent: Sequence[Step]) -> None:
        self._content = cloudpickle.dumps((cell, history, parent))

    def start(self, workspace: Workspace) -> Iterator[Step | Note]:
        """Unseal the cell in an actor, and yield what it gives."""
        cell, history, parent = cloudpickle.loads(self._content)
        yield from cell.steps(workspace, history, parent)

    def __repr__(self) -> str:
        return "job"


@dataclass(frozen=True)
class Ending:
    """The last event of a cell."""

    traceback: str = ""
    """Empty when the cell finished."""


@dataclass(frozen=True)
class ActorMessage:
    """An event of the running cell, and where the actor is."""

    event: Step | Note | Ending
    placement: dict[str, str]
    gpu_problem: str | None


class CellActor(tune.Trainable):
    """Runs cells, and survives their exceptions.

    Tune sees an error only if the actor dies or its GPU fails, and then starts another actor.
    """

    def setup(
        self, config: dict[str, Any], inputs: Mapping[str, ray.ObjectRef], allocation: Allocation
    ) -> None:
        restore_user_home()
        hide_unless_given()
        self._workspace = Workspace(lambda key: ray.get(inputs[key]), allocation)
        self._placement = {
            "host": socket.gethostname(),
            "node": ray.get_runtime_context().get_node_id()[:12],
            "process": str(os.getpid()),
            "gpus": ",".join(map(str, ray.get_gpu_ids())),
        }
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._events = new_config["job"].start(self._workspace)
        return True

    def step(self) -> dict[str, Any]:
        event, workspace = self._next_event(), self._workspace
        placement = self._placement | {"device": workspace.device_used}
        if isinstance(event, Step):
            event = event.model_copy(update={"device": workspace.device_used})
        return {
            "report": ActorMessage(event, placement, workspace.gpu_problem),
            "done": isinstance(event, Ending),
        }

    def _next_event(self) -> Step | Note | Ending:
        started = time.perf_counter()
        try:
            event = next(self._events, Ending())
            return _stamp(event, started) if isinstance(event, Step) else event
        except (Exception, SystemExit, CycleTimeout) as error:
            # What the cell left half done must not reach the next one.
            self._workspace.forget()
            traceback = format_traceback(error, self._workspace.private_texts)
            if not self._workspace.needs_new_process(error):
                return Ending(traceback)
        raise ClusterError(f"its GPU failed\n{traceback}")  # Out here, it quotes no private text.


def _stamp(step: Step, started: float) -> Step:
    for name, value in step.metrics.items():
        if not math.isfinite(value):
            raise FloatingPointError(f"{name} is {value} at step {step.position}")
    metrics = {**step.metrics, "seconds": round(time.perf_counter() - started, 4)}
    return step.model_copy(update={"metrics": metrics, "time": time.time_ns() // 10**6})
