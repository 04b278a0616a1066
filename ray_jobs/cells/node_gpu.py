"""The one process that encodes on a GPU for all the actors that share it.

A process that touches a GPU holds some hundreds of megabytes there until it ends, so 64 actors
could not each have their own encoder on it.
"""

import os
from collections.abc import Mapping, Sequence

import ray
from ray.exceptions import RayActorError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed
from torch import Tensor

from coref.document import Text
from coref.encoding.placement import SharedGpu
from coref.settings import EncoderSettings
from ray_jobs.cluster.gpus import on_node
from ray_jobs.cluster.loopback import restore_user_home

_VISIBLE = "CUDA_VISIBLE_DEVICES"


class _Server(SharedGpu):
    def __init__(self, device: str, visible: str | None) -> None:
        restore_user_home()
        if visible is not None:
            os.environ[_VISIBLE] = visible
        super().__init__(device)


class NodeGpu(SharedGpu):
    """Encodes through the node's one GPU process, which ends with the actor that started it."""

    @retry(
        retry=retry_if_exception_type(RayActorError),
        stop=stop_after_attempt(5),
        wait=wait_fixed(1),
        reraise=True,
    )
    def encode(
        self, settings: EncoderSettings, weights: Mapping[str, Tensor], texts: Sequence[Text]
    ) -> list[Tensor]:
        """Each text's features. If the process has ended, another is started."""
        node, visible = ray.get_runtime_context().get_node_id(), os.environ.get(_VISIBLE)
        # It asks Ray for nothing, since the actors that wait for it hold the GPU and the cores.
        server = ray.remote(num_cpus=0)(_Server).options(
            name=f"encoder {node} {visible}", get_if_exists=True, **on_node(node)
        )
        self._server = server.remote(str(self.device), visible)
        return ray.get(self._server.encode.remote(settings, weights, texts))
