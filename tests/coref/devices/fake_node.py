"""Gives each of a Ray's processes the simulated device in place of CUDA, unless that is hidden."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

VISIBLE = "CUDA_VISIBLE_DEVICES"


def simulate():
    """Each call of an encoder is logged. A file named `fault` breaks the next one's device.

    While there is a file named `meet`, a call waits until both GPUs have had one.
    """
    import torch

    from coref import devices

    devices.GPU = "fake"
    devices.cuda_problem = lambda: "hidden" if os.environ.get(VISIBLE) == "" else None
    from coref.encoding.encoder import Encoder
    from ray_jobs.cells import node_gpu
    from tests.coref.devices import checks, fake_gpu

    node_gpu.GPU_SHARE_WORDS = 50
    folder, plain = Path(os.environ["COREFSWEEP_HOME"]), Encoder.encode
    log_file = folder / "encoders"

    def broken(*_):
        raise torch.AcceleratorError("an illegal memory access")

    def watched(self, *given, **options):
        if self.device.type == checks.GPU:
            with log_file.open("a") as log:
                log.write(f"{os.environ[VISIBLE]} {os.getpid()}\n")
            while (folder / "meet").exists() and len({*log_file.read_text().split()[::2]}) < 2:
                time.sleep(0.1)
            with suppress(FileNotFoundError):
                (folder / "fault").unlink()
                fake_gpu.counts = defaultdict(broken)  # Every operator on the device is counted.
        return plain(self, *given, **options)

    Encoder.encode, fake_gpu.held = watched, fake_gpu.active()
    fake_gpu.held.__enter__()
