"""Choosing a torch device, naming it, fitting work into its memory, and making that repeat."""

import logging
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from coref.errors import SettingsError

logger = logging.getLogger(__name__)

T = TypeVar("T")

CPU = torch.device("cpu")
GPU = "cuda"

# A CPU compiles a kernel of about 1 MB for each length of input, and two caches would keep 1,024.
# Both read their size on first use.
for _capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_capacity, "128")


def cuda_problem() -> str | None:
    """Why torch cannot compute on this machine's GPU, or None if it can. Takes no GPU memory."""
    if not torch.cuda.is_available():
        if not torch.version.cuda:
            return f"torch {torch.__version__} was built without CUDA"
        return f"torch finds no GPU with a driver for CUDA {torch.version.cuda}"
    built_for = map(int, re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list())))
    major, minor = torch.cuda.get_device_capability()
    if 10 * major + minor < min(built_for, default=0):
        return f"the {torch.cuda.get_device_name()} is too old for torch {torch.__version__}"
    return None


def check_device(device: str | torch.device) -> torch.device:
    """The torch device of a name, or SettingsError. `auto` is CUDA where torch can use it."""
    if device == "auto":
        problem = cuda_problem()
        if problem and torch.cuda.device_count():
            logger.warning("using the CPU, since %s", problem)
        device = "cpu" if problem else "cuda"
    try:
        return torch.zeros(1, device=device).device
    except (AssertionError, RuntimeError) as error:
        cause = cuda_problem() if str(device).startswith("cuda") else None
        raise SettingsError(
            f"cannot use the device {str(device)!r}{f': {cause}' if cause else ''}; try cpu or auto"
        ) from error


def fastest_dtype(device: torch.device) -> torch.dtype:
    """The precision of a frozen encoder. On a CPU that has it, bfloat16 about doubles the speed."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def arithmetic(device: torch.device) -> str:
    """The device's type and precision, such as `cpu bfloat16`, which decide how features round."""
    return f"{device.type} {str(fastest_dtype(device)).removeprefix('torch.')}"


def describe(device: torch.device) -> str:
    """The device's arithmetic, and a GPU's name."""
    card = f" ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else ""
    return arithmetic(device) + card


def synchronise(device: torch.device) -> None:
    """Wait until the device has done its queued work, as a timing must."""
    if device.type != "cpu":
        torch.zeros(1, device=device).item()


def is_broken(device: str) -> bool:
    """Whether the device fails at everything, as CUDA does in a process after an illegal access."""
    try:
        synchronise(torch.device(device))
    except RuntimeError:
        return True
    return False


@dataclass
class _Attempt:
    halvings: int = 0
    can_halve: bool = False


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


def within_memory(task: Callable[[], T]) -> T:
    """Run `task`, and again with half of each `batch_size` whenever a GPU runs out of memory.

    Raises torch's `OutOfMemoryError` once no batch that the task asked for can be smaller.
    """
    token = _attempt.set(attempt := _Attempt())
    try:
        while True:
            try:
                return task()
            except torch.OutOfMemoryError:
                if not attempt.can_halve:
                    raise
            attempt.halvings, attempt.can_halve = attempt.halvings + 1, False
    finally:
        _attempt.reset(token)


def batch_size(largest: int, smallest: int = 1) -> int:
    """`largest`, halved for each time that the task of `within_memory` has run out."""
    attempt = _attempt.get() or _Attempt()
    size = max(largest >> attempt.halvings, smallest)
    attempt.can_halve |= size > smallest
    return size


@contextmanager
def repeatable(device: torch.device, seed: int) -> Iterator[None]:
    """Seed the CPU's and the device's generators for this block only.

    A GPU also gives up the kernels that add in whatever order their threads finish.
    """
    with ExitStack() as stack:
        if device.type == "cpu":
            stack.enter_context(torch.random.fork_rng([]))
        else:
            stack.enter_context(torch.random.fork_rng([device], device_type=device.type))
            stack.enter_context(sdpa_kernel(SDPBackend.MATH))
            stack.callback(torch.set_deterministic_debug_mode, torch.get_deterministic_debug_mode())
            torch.set_deterministic_debug_mode("warn")
            # The only sum of that kind, over a span's words, chooses its head and has no gradient.
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "cumsum")
        torch.manual_seed(seed)
        yield
