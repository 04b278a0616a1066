"""Where a model runs and what fills its cache, and the words in which a run records that."""

import logging

import torch

from coref.devices import CPU, check_device, cuda_problem, describe
from coref.encoding import quick
from coref.encoding.shared_gpu import SharedGpu
from coref.settings import EncoderSettings

logger = logging.getLogger(__name__)

Device = str | torch.device | SharedGpu | quick.QuickCpu

_FEATURES_BY = ", with features by "


def describe_device(device: Device) -> str:
    """As a run records it, such as `cuda bfloat16 (NVIDIA L4)`."""
    if isinstance(device, SharedGpu):
        return describe(CPU) + _FEATURES_BY + describe(device.device)
    if isinstance(device, quick.QuickCpu):
        return describe(CPU) + _FEATURES_BY + quick.ARITHMETIC
    return describe(check_device(device))


def quickest(device: Device, encoder: EncoderSettings) -> Device:
    return quick.QuickCpu() if device == "cpu" and quick.is_quicker(encoder) else device


def nearest_device(recorded: str, encoder: EncoderSettings, has_gpu: bool = True) -> Device:
    """As near as this machine comes to what `describe_device` said."""
    if recorded.endswith(quick.ARITHMETIC):
        return quickest("cpu", encoder)
    if has_gpu and _FEATURES_BY in recorded and not cuda_problem():
        return SharedGpu()
    return "auto" if has_gpu and not recorded.startswith("cpu") else "cpu"


def warn_if_moved(recorded: str, now: str) -> None:
    if now != recorded:
        logger.warning(
            "the cell was scored on %s, and is rebuilt on %s; rounding may change its model",
            *(recorded or "a device that was not recorded", now),
        )
