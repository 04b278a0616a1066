"""Low-rank updates of an encoder's linear maps (Hu et al., "LoRA", 2022).

Among a model's trained weights, the update of the map `NAME` is the pair `NAME.down`, of shape
[rank, inputs], and `NAME.up`, of shape [outputs, rank]. Their product is added to its matrix.
"""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

_DOWN, _UP = ".down", ".up"


def add_updates(network: nn.Module, layers: Iterable[nn.Module], rank: int) -> None:
    """Give each linear map in these layers a trainable update, which starts at zero."""
    from peft import LoraConfig, inject_adapter_in_model

    inside = {part for layer in layers for part in layer.modules() if isinstance(part, nn.Linear)}
    names = [name for name, part in network.named_modules() if part in inside]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=names), network)


def with_updates(weights: Mapping[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """The trained `weights` that the network was loaded with, and the updates added since."""
    joined = dict(weights)
    for name, weight in network.named_parameters():
        for theirs, ours, axis in ((".lora_A.", _DOWN, 0), (".lora_B.", _UP, 1)):
            if theirs in name:
                key, found = name.partition(theirs)[0] + ours, weight.detach().cpu()
                joined[key] = torch.cat([joined[key], found], axis) if key in joined else found
    return joined


def with_replacements(
    weights: Mapping[str, Tensor], new: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """The trained `weights`, with `new` whole ones in place of the updates that they include."""
    return {name: w for name, w in weights.items() if _matrix_of(name) not in new} | dict(new)


@torch.no_grad()
def load_weights(network: nn.Module, weights: Mapping[str, Tensor]) -> list[str]:
    """Put in whole weights, then merge the updates. Returns the names that have no place."""
    whole = {name: weight for name, weight in weights.items() if not _matrix_of(name)}
    unknown = network.load_state_dict(whole, strict=False).unexpected_keys
    matrices = dict(network.named_parameters())
    for name in sorted(weights.keys() - whole.keys()):
        owner = name.rpartition(".")[0]
        matrix = matrices.get(_matrix_of(name))
        if matrix is None or not weights.keys() >= {owner + _DOWN, owner + _UP}:
            unknown.append(name)
        elif name.endswith(_UP):
            matrix.copy_(matrix.float() + weights[name].float() @ weights[owner + _DOWN].float())
    return unknown


def _matrix_of(name: str) -> str:
    """The name of the matrix that a factor updates, or "" for any other weight."""
    return name.rpartition(".")[0] + ".weight" if name.endswith((_DOWN, _UP)) else ""
