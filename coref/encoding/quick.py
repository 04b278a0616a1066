"""Features in under half the time, on a CPU without bfloat16. docs/cache.md has their cost."""

from typing import Any

import torch
from torch import Tensor, nn

from coref.devices import CPU, fastest_dtype
from coref.document import Text
from coref.encoding.encoder import Encoder
from coref.settings import EncoderSettings

ARITHMETIC = "cpu int8"
"""It is in the cache's keys and in runs, so a change to these features needs another name."""

CONTEXT = 1 / 16

_MEASURED = ("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base")

_EXAMPLE = (
    "The committee met on Tuesday , and Anna said that she would n't sign its report . "
    '" Why not ? " asked her brother , who had read all 40 pages of it twice .'
)
"""Which of an encoder's features are huge hardly depends on the text."""


def is_quicker(settings: EncoderSettings) -> bool:
    """Whether quick features save time on this CPU, at a cost that has been measured."""
    return settings.name in _MEASURED and fastest_dtype(CPU) == torch.float32 and not obstacle(CPU)


def obstacle(device: torch.device) -> str | None:
    """Why the device cannot compute quick features, or None if it can."""
    from coref.encoding.int8 import has_int8

    if device.type != "cpu":
        return f"{device.type} cannot compute them (the device `cpu` may)"
    return None if has_int8() else "this CPU lacks the 8-bit products that they need"


@torch.no_grad()
def quick_encoder(settings: EncoderSettings) -> Encoder:
    """With 8-bit products, and windows that repeat less of the text before them."""
    from coref.encoding.int8 import Int8Linear

    settings = settings.model_copy(update={"context": min(settings.context, CONTEXT)})
    encoder = Encoder(settings, CPU, dtype=torch.float32)
    layers: Any = encoder.layers()
    linears = {name: part for name, part in layers.named_modules() if isinstance(part, nn.Linear)}
    inputs: dict[nn.Module, Tensor] = {}
    for linear in linears.values():
        linear.register_forward_pre_hook(lambda part, given: inputs.update({part: given[0][0]}))
    encoder.hidden_states(encoder.windows(Text("", (tuple(_EXAMPLE.split()),)))[:1])
    for name, linear in linears.items():
        layers.set_submodule(name, Int8Linear(linear, inputs[linear]))
    return encoder
