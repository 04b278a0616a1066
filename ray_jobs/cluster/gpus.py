"""Whether torch can use the cluster's GPUs. Ray counts a GPU whatever its driver or its age."""

import logging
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
        nodes = [node for node in ray.nodes() if node["Alive"] and _has_gpu(node["Resources"])]
        if not nodes:
            return any(map(_has_gpu, connection.addable_nodes()))
        ask = ray.remote(num_cpus=0, max_calls=1)(_problem)
        problems = ray.get([ask.options(**on_node(node["NodeID"])).remote() for node in nodes])
    if all(problems):
        logger.warning("torch cannot use the cluster's GPUs: %s", problems[0])
    return not all(problems)


def this_node_has_gpu() -> bool:
    """Whether Ray declares a GPU on the calling actor's node."""
    import ray

    own = ray.get_runtime_context().get_node_id()
    return any(node["NodeID"] == own and _has_gpu(node["Resources"]) for node in ray.nodes())


def on_node(node_id: str) -> dict[str, Any]:
    """The Ray options that pin a task or an actor to this node."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node_id, soft=False)}


def _has_gpu(resources: Node) -> bool:
    return bool(resources.get("GPU") and resources.get("CPU"))


def _problem() -> str | None:
    from coref.devices import cuda_problem

    return cuda_problem()
