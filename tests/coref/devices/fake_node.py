"""Gives each of a Ray's processes the simulated device in place of CUDA, unless that is hidden."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

VISIBLE = "CUDA_VISIBLE_DEVICES"


def simulate():
    """Each call of an encoder is logged. A file named `fault` breaks the next one's device."""
    import torch

    from coref import devices

    devices.GPU = "fake"
    devices.cuda_problem = lambda: "hidden" if os.environ.get(VISIBLE) == "" else None
    from coref.encoding.encoder import Encoder
    from ray_jobs.cells import node_gpu
    from tests.coref.devices import checks, fake_gpu

    node_gpu.GPU_SHARE_WORDS = 50
    folder, plain = Path(os.environ["COREFSWEEP_HOME"]), Encoder.encode

    def broken(*_):
        raise torch.AcceleratorError("an illegal memory access")

    def watched(self, *given, **options):
        if self.device.type == checks.GPU:
            with (folder / "encoders").open("a") as log:
                log.write(f"{os.environ[VISIBLE]} {os.getpid()}\n")
            with suppress(FileNotFoundError):
                (folder / "fault").unlink()
                fake_gpu.counts = defaultdict(broken)  # Every operator on the device is counted.
        return plain(self, *given, **options)

    Encoder.encode, fake_gpu.held = watched, fake_gpu.active()
    fake_gpu.held.__enter__()
