"""A linear layer that multiplies 8-bit integers, in half the time of float32 on a CPU.

Encoders have a few huge features, and a few subwords with huge vectors, which one scale for a
whole input would let drown the rest. So each subword has its own scale, and half of each
feature's range moves into the weights, after Xiao et al., "SmoothQuant" (2023).
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from coref.jit import compiled

_LARGEST_WEIGHT = 63
"""AVX2 adds pairs of products in 16 bits, which 255 * 64 * 2 would all but fill."""


class Int8Linear(nn.Module):
    """A linear map in 8 bits, scaled for inputs like the [subwords, features] of `example`."""

    def __init__(self, weight: Tensor, bias: Tensor, example: Tensor) -> None:
        super().__init__()
        weight, sizes = weight.detach(), example.abs() + 1e-20
        shares = (sizes / sizes.amax(1, keepdim=True)).amax(0).clamp(min=0.02)
        smoothing = (shares / weight.abs().amax(0).clamp(min=1e-4)).sqrt()
        scaled = weight * smoothing
        self._steps = scaled.abs().amax(1).clamp(min=1e-8) / _LARGEST_WEIGHT
        whole = (scaled / self._steps[:, None]).round()
        rounded = whole * self._steps[:, None]
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._input_scales, self._sums = (1 / smoothing).numpy(), rounded.sum(1).numpy()
        mean_error = (weight - rounded / smoothing) @ example.mean(0)
        self._bias = (bias.detach() + mean_error).numpy()

    def forward(self, input: Tensor) -> Tensor:
        rows = input.detach().flatten(0, -2).contiguous().numpy()
        whole, steps, lowest = _rounded(rows, self._input_scales)
        output = torch.ops.onednn.qlinear_pointwise(
            *(torch.from_numpy(whole), 1.0, 0),
            *(self._packed, self._steps, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        _restore(output.numpy(), steps, lowest, self._sums, self._bias)
        return output.unflatten(0, input.shape[:-1])


def use_in_training(linear: Any, forward: nn.Module) -> None:
    """Make a frozen linear map compute with `forward`, and pass gradients back in 8 bits too."""

    @cache
    def backward() -> Int8Linear:
        outputs, inputs = linear.weight.shape
        centred = torch.tensor([[1.0], [-1.0]]).expand(2, outputs)  # As gradients are, on average.
        return Int8Linear(linear.weight.T.contiguous(), torch.zeros(inputs), centred)

    linear.forward = lambda input: _Frozen.apply(input, forward, backward)


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, forward: nn.Module, backward: Any) -> Tensor:
        ctx.transposed = backward
        return forward(input)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.transposed()(gradient), None, None


@cache
def has_int8() -> bool:
    """Whether torch's undocumented 8-bit operators work here, tried on the largest products."""
    if not torch.cpu.get_capabilities().get("avx2", False):
        return False
    with torch.random.fork_rng([]), torch.no_grad():
        linear, rows = nn.Linear(64, 16), torch.ones(2, 64)
        nn.init.ones_(linear.weight)
        try:
            return torch.allclose(
                Int8Linear(linear.weight, linear.bias, rows)(rows), linear(rows), rtol=1e-3
            )
        except (AttributeError, RuntimeError, TypeError):
            return False


@compiled
def _rounded(rows: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`rows * scales` is about `whole * steps + lowest`, with a step and a lowest for each row."""
    whole = np.empty(rows.shape, np.uint8)
    steps, lowest = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    scaled = np.empty(len(scales), np.float32)
    for row in range(len(rows)):
        low = high = np.float32(0)
        for column in range(len(scales)):
            value = scaled[column] = rows[row, column] * scales[column]
            low, high = (value if value < low else low), (value if value > high else high)
        steps[row], lowest[row] = np.maximum(high - low, 1e-12) / 255, low
        factor = np.float32(1) / steps[row]
        for column in range(len(scales)):
            whole[row, column] = np.int32((scaled[column] - low) * factor + np.float32(0.5))
    return whole, steps, lowest


@compiled
def _restore(
    output: np.ndarray, steps: np.ndarray, lowest: np.ndarray, sums: np.ndarray, bias: np.ndarray
) -> None:
    for row in range(len(output)):
        step, low = steps[row], lowest[row]
        for column in range(len(bias)):
            output[row, column] = output[row, column] * step + low * sums[column] + bias[column]
