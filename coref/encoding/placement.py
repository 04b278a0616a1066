"""Where a model runs and what fills its cache, and the words in which a run records that."""

import torch

from coref.devices import CPU, check_device, cuda_problem, describe
from coref.encoding.quick import ARITHMETIC
from coref.encoding.shared_gpu import SharedGpu

Device = str | torch.device | SharedGpu

_FEATURES_BY = ", with features by "


def describe_device(device: Device, quick: bool = False) -> str:
    """As a run records it, such as `cuda bfloat16 (NVIDIA L4)`. Quick features are named too."""
    if isinstance(device, SharedGpu):
        return describe(CPU) + _FEATURES_BY + describe(device.device)
    return describe(check_device(device)) + (_FEATURES_BY + ARITHMETIC) * quick


def had_quick_features(recorded: str) -> bool:
    """`recorded` is what `describe_device` said."""
    return recorded.endswith(ARITHMETIC)


def nearest_device(recorded: str, has_gpu: bool = True) -> Device:
    """As near as this machine comes to what `describe_device` said."""
    if not has_gpu or had_quick_features(recorded):
        return "cpu"
    if _FEATURES_BY in recorded and not cuda_problem():
        return SharedGpu()
    return "cpu" if recorded.startswith("cpu") else "auto"
