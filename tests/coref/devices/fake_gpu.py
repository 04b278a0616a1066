"""A torch device, `fake`, that computes on the CPU and enforces CUDA's rules on mixing devices.

Importing this module registers the device for good. Use it inside `with active():`.
"""

import os
from collections import Counter
from contextlib import contextmanager, nullcontext

import torch
from torch.utils import backend_registration
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

os.environ["USE_HUB_KERNELS"] = "0"

RNG = torch.Generator()
"""The device has a generator of its own, as CUDA does."""

counts = Counter()
"""The `kernels` launched, and the `syncs`: the times that the host would wait for the device."""

_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
_SYNCING = {
    *("_local_scalar_dense", "nonzero", "bincount", "_unique2", "repeat_interleave"),
    *("equal", "allclose", "masked_select", "is_nonzero"),
}


class _Backend(backend_registration._DummyBackendModule):
    _initialized = True

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]

    def get_rng_state(self, device=None):
        return RNG.get_state()

    def set_rng_state(self, state, device=None):
        RNG.set_state(state)

    def manual_seed_all(self, seed):
        RNG.manual_seed(seed)

    def device(self, index):
        return nullcontext()


backend_registration._setup_privateuseone_for_python_backend("fake", _Backend())


class OnDevice(torch.Tensor):
    """A tensor that claims to be on the device. `host` holds its values."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        self = torch.Tensor._make_wrapper_subclass(
            cls,
            host.shape,
            strides=host.stride(),
            storage_offset=host.storage_offset(),
            dtype=host.dtype,
            device=torch.device("fake", 0),
        )
        self.host = host
        return self

    def __repr__(self):
        return f"fake({self.host})"

    def tolist(self):
        return self.detach().cpu().tolist()

    def numpy(self, **_):
        raise TypeError("can't convert fake:0 device type tensor to numpy")

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return _run(op, args, kwargs or {})


class _Mode(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        return _run(op, args, kwargs or {})


@contextmanager
def active():
    """Let tensors be made on the device."""
    torch._C._set_only_lift_cpu_tensors(True)
    try:
        with torch.autograd.set_multithreading_enabled(False), _Mode():
            yield
    finally:
        torch._C._set_only_lift_cpu_tensors(False)


def _run(op, args, kwargs):
    """Check and count one operator's call, and compute it on the CPU."""
    tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
    there = [t for t in tensors if isinstance(t, OnDevice)]
    asked = kwargs.get("device")
    if not there and (asked is None or asked.type != "fake"):
        return op(*args, **kwargs)
    name = op.overloadpacket.__name__
    # Indices and scalars may be on the CPU.
    is_indexed = name in _INDEXING and isinstance(args[0], OnDevice)
    checked = [args[0], *args[2:3]] if is_indexed else tensors
    if there and name != "copy_" and any(not isinstance(t, OnDevice) and t.dim() for t in checked):
        raise RuntimeError(f"{op}: expected all tensors to be on the same device")
    stays = asked is None or asked.type == "fake"
    is_masked = name in _INDEXING and any(i is not None and i.dtype == torch.bool for i in args[1])
    is_transfer = not stays or (name in ("_to_copy", "copy_") and len(there) < len(tensors))
    counts["kernels"] += not op.is_view
    counts["syncs"] += name in _SYNCING or is_masked or is_transfer
    if asked is not None:
        kwargs = kwargs | {"device": torch.device("cpu")}
    mutated = {id(_host(t)): t for t in tensors} if op._schema.is_mutable else {}
    with _own_generator() if torch.Tag.nondeterministic_seeded in op.tags else nullcontext():
        results = op(*tree_map(_host, args), **tree_map(_host, kwargs))

    def placed(result):
        if not isinstance(result, torch.Tensor):
            return result
        if (given := mutated.get(id(result))) is None:
            return OnDevice(result) if stays else result
        is_reshaped = (given.shape, given.stride()) != (result.shape, result.stride())
        if isinstance(given, OnDevice) and is_reshaped:  # As by `squeeze_` or `resize_`.
            given.data = OnDevice(result)
            given.host = result
        return given

    return tree_map(placed, results)


def _host(value):
    return value.host if isinstance(value, OnDevice) else value


@contextmanager
def _own_generator():
    host_state = torch.get_rng_state()
    torch.set_rng_state(RNG.get_state())
    yield
    RNG.set_state(torch.get_rng_state())
    torch.set_rng_state(host_state)
