"""Which GPUs a process sees, and whether torch can use them. Ray counts even those it cannot."""

import logging
import os
from typing import Any

from ray_jobs.cluster import connection
from ray_jobs.cluster.resources import Node

logger = logging.getLogger(__name__)


def has_usable_gpu() -> bool:
    """Whether a launch would have a GPU. One that the autoscaler can add is taken on trust."""
    if connection.is_local():
        return _problem() is None
    import ray

    with connection.connected():
        if not (nodes := live_gpu_nodes()):
            return any(map(_has_gpu, connection.addable_nodes()))
        ask = ray.remote(num_cpus=0, max_calls=1)(_problem)
        problems = ray.get([ask.options(**on_node(node)).remote() for node in nodes])
    if all(problems):
        logger.warning("torch cannot use the cluster's GPUs: %s", problems[0])
    return not all(problems)


def live_gpu_nodes() -> dict[str, str]:
    """The host name, by its id, of each node on which Ray declares both a GPU and a core."""
    import ray

    nodes = (node for node in ray.nodes() if node["Alive"] and _has_gpu(node["Resources"]))
    return {node["NodeID"]: node["NodeManagerHostname"] for node in nodes}


def count_on_this_node() -> int:
    """The GPUs that Ray declares on the calling actor's node."""
    import ray

    own = ray.get_runtime_context().get_node_id()
    return int(
        sum(node["Resources"].get("GPU", 0) for node in ray.nodes() if node["NodeID"] == own)
    )


def hide_unless_given() -> None:
    """Hide every GPU from an actor or a task that has booked none. Ray would show it them all."""
    import ray

    if not ray.get_gpu_ids():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def on_node(node_id: str) -> dict[str, Any]:
    """The Ray options that pin a task or an actor to this node."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=False)}


def _has_gpu(resources: Node) -> bool:
    return bool(resources.get("GPU") and resources.get("CPU"))


def _problem() -> str | None:
    from coref.devices import cuda_problem

    return cuda_problem()
