"""A piece of work that gives one value and is no cell: run in the driver, or on the cluster."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from coref.errors import CorefsweepError
from ray_jobs.cells.shared import Shared
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster import connection
from ray_jobs.cluster.loopback import restore_user_home
from ray_jobs.cluster.resources import Allocation, Resources, allocate
from ray_jobs.tracebacks import format_traceback, headline

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class TaskError(CorefsweepError):
    """Its message has none of a private corpus's words."""


class Task(Protocol[T_co]):
    @property
    def needs(self) -> Sequence[Shared[object]]: ...

    def run(self, workspace: Workspace) -> T_co: ...


def run_in_driver(task: Task[T], allocation: Allocation) -> T:
    """It needs no Ray, and leaves torch's number of threads as it was."""
    import torch

    inputs, threads = {need.key: need.value for need in task.needs}, torch.get_num_threads()
    try:
        return _value(_outcome(task, inputs.__getitem__, allocation))
    finally:
        torch.set_num_threads(threads)


def run_on_cluster(task: Task[T], resources: Resources) -> T:
    """With the resources of one actor."""
    import ray
    from ray.exceptions import RayError

    def run(task: Task[T], inputs: dict[str, Any], allocation: Allocation) -> T | TaskError:
        restore_user_home()
        return _outcome(task, inputs.__getitem__, allocation)

    with connection.connected():
        allocation = allocate(resources, [*connection.live_nodes(), *connection.addable_nodes()])
        remote = ray.remote(num_cpus=allocation.cpus, num_gpus=allocation.gpus)(run)
        inputs = {need.key: need.value for need in task.needs}
        try:
            return _value(ray.get(remote.remote(task, inputs, allocation)))
        except RayError as error:
            raise TaskError(f"its worker was lost ({type(error).__name__})") from error


def _outcome(task: Task[T], fetch: Callable[[str], Any], allocation: Allocation) -> T | TaskError:
    workspace = Workspace(fetch, allocation)
    try:
        return task.run(workspace)
    except (Exception, SystemExit) as error:  # A user's recipe may raise anything.
        return TaskError(headline(format_traceback(error, workspace.private_texts)))


def _value(outcome: T | TaskError) -> T:
    if isinstance(outcome, TaskError):
        raise outcome
    return outcome
