"""Encoding on a node's GPUs, for actors that are on the CPU and cannot see them.

A process that touches a GPU holds some hundreds of megabytes there until it ends. So each GPU has
one process for all the node's actors, which books it from Ray, and ends once it is idle.
"""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import ray
from ray.exceptions import RayActorError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed
from torch import Tensor

from coref.devices import cuda_problem
from coref.document import Text
from coref.encoding.cache import GPU_SHARE_WORDS
from coref.encoding.placement import SharedGpu
from coref.settings import EncoderSettings
from ray_jobs.cluster.gpus import on_node
from ray_jobs.cluster.loopback import restore_user_home

IDLE_SECONDS = 15.0
"""About what it takes to start a process again and load its encoder."""


class _Server:
    def __init__(self) -> None:
        restore_user_home()
        self._gpu, self._handle = SharedGpu(), ray.get_runtime_context().current_actor
        self._end_if_idle()

    def call(self, method: str, *arguments: Any) -> Any:
        self._ending.cancel()
        try:
            return getattr(self, method)(*arguments)
        finally:
            self._end_if_idle()

    def ready(self) -> list[Tensor]:
        return []

    def survey(self) -> tuple[str | None, str, str]:
        if problem := cuda_problem():
            return problem, "", ""
        return None, self._gpu.arithmetic, self._gpu.description

    def encode(self, *arguments: Any) -> list[Tensor]:
        return self._gpu.encode(*arguments)

    def _end_if_idle(self) -> None:
        self._ending = threading.Timer(IDLE_SECONDS, ray.kill, [self._handle])
        self._ending.daemon = True
        self._ending.start()


_replacing_failed_servers = retry(
    retry=retry_if_exception_type((RayActorError, RuntimeError)),
    stop=stop_after_attempt(5),
    wait=wait_fixed(1),
    reraise=True,
)


class NodeGpus(SharedGpu):
    """The `count` GPUs of the calling actor's node. `problem` is why torch cannot use them."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self._count = count
        self._servers: set[Any] = set()  # Ray ends a process when its starter drops the handle.
        self.problem, self.arithmetic, self.description = self._survey()

    @_replacing_failed_servers
    def encode(
        self, settings: EncoderSettings, weights: Mapping[str, Tensor], texts: Sequence[Text]
    ) -> list[Tensor]:
        """Each text's features, from as many of the GPUs as the texts give work to.

        Each share goes to the next process that is free, so none waits for another job's GPU.
        """
        shares = divide([len(text.words) for text in texts], self._count)
        servers = [self._server(f"encoder {number}", gpus=1) for number in range(len(shares))]
        asked: dict[Any, tuple[Any, list[int]]] = {s.call.remote("ready"): (s, []) for s in servers}
        features: dict[int, Tensor] = {}
        while len(features) < len(texts):
            (answer,), _ = ray.wait(list(asked))
            server, share = asked.pop(answer)
            try:
                features.update(zip(share, ray.get(answer), strict=True))
            except RuntimeError:  # CUDA's errors, after which a process cannot use it again.
                ray.kill(server)
                raise
            if shares:
                share = shares.pop()
                answer = server.call.remote("encode", settings, weights, [texts[n] for n in share])
                asked[answer] = server, share
        return [features[at] for at in range(len(texts))]

    @_replacing_failed_servers
    def _survey(self) -> tuple[str | None, str, str]:
        return ray.get(self._server("survey", gpus=0).call.remote("survey"))

    def _server(self, name: str, gpus: int) -> Any:
        """The node's process of this name. It books no core, since the actors hold every one."""
        node = ray.get_runtime_context().get_node_id()
        kind = ray.remote(num_cpus=0, num_gpus=gpus)(_Server)
        server = kind.options(name=f"{name} {node}", get_if_exists=True, **on_node(node)).remote()
        self._servers.add(server)
        return server


def divide(lengths: Sequence[int], gpus: int) -> list[list[int]]:
    """Deal texts of these lengths out evenly, by position, to the GPUs that are worth starting."""
    count = min(gpus, len(lengths), max(sum(lengths) // GPU_SHARE_WORDS, 1))
    longest_first = sorted(range(len(lengths)), key=lambda at: -lengths[at])
    return [longest_first[number::count] for number in range(count)]
