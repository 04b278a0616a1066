"""Features in under half the time, on a CPU without bfloat16. docs/cache.md has their cost."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from coref.devices import CPU, fastest_dtype
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.encoding.roberta import NAMES
from coref.settings import EncoderSettings

ARITHMETIC = "cpu int8"
"""What cache keys and runs call these features. A change to them needs another name."""

CONTEXT = 1 / 16
"""The share of a window that repeats the text before it."""


_EXAMPLE = (
    "The committee met on Tuesday , and Anna said that she would n't sign its report . "
    '" Why not ? " asked her brother , who had read all 40 pages of it twice .'
)
"""The text that sets the scales. Which features are huge hardly depends on the text."""


def is_quicker(settings: EncoderSettings) -> bool:
    """Whether quick features save time on this CPU, at a cost that has been measured."""
    return settings.name in NAMES and fastest_dtype(CPU) == torch.float32 and not obstacle(CPU)


def obstacle(device: torch.device) -> str | None:
    """Why the device cannot compute quick features, or None if it can."""
    from coref.encoding.int8 import has_int8

    if device.type != "cpu":
        return f"{device.type} cannot compute them (the device `cpu` may)"
    return None if has_int8() else "this CPU lacks the 8-bit products that they need"


def quick_encoder(settings: EncoderSettings, weights: Mapping[str, Tensor]) -> Encoder:
    """An encoder with 8-bit products, whose windows repeat less of the text before them."""
    settings = settings.model_copy(update={"context": min(settings.context, CONTEXT)})
    encoder = Encoder(settings, CPU, weights, torch.float32)
    layers: Any = encoder.layers()
    for name, int8 in int8_maps(encoder).items():
        layers.set_submodule(name, int8)
    return encoder


@torch.no_grad()
def int8_maps(encoder: Encoder) -> dict[str, nn.Module]:
    """An 8-bit stand-in for each linear map, by its name within the encoder's layers."""
    from coref.encoding.int8 import Int8Linear

    layers: Any = encoder.layers()
    linears = {name: part for name, part in layers.named_modules() if isinstance(part, nn.Linear)}
    inputs: dict[nn.Module, Tensor] = {}
    with ExitStack() as hooks:
        for linear in linears.values():
            hooks.enter_context(
                linear.register_forward_pre_hook(lambda part, x: inputs.update({part: x[0][0]}))
            )
        encoder.hidden_states(encoder.windows(Text("", (tuple(_EXAMPLE.split()),)))[:1])
    return {
        name: Int8Linear(linear.weight, linear.bias, inputs[linear])
        for name, linear in linears.items()
    }
