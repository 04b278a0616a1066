"""A family of models: one for each guideline, with all but a few weights in common."""

from copy import deepcopy

import torch
from safetensors import safe_open

from coref.encoding.hub import fetch_encoder
from coref.models.cards import GUIDELINES
from coref.models.model import Model
from coref.models.pair_features import ATTENTION_SIZE

Family = dict[str, Model]

OWN_WEIGHTS = (
    "spans.rating.weight",
    "spans.rating.bias",
    "spans.link_encoder.hidden.bias",
    "linker.span_term.bias",
    "linker.output.bias",
)


def family_of(model: Model) -> Family:
    shared = {id(w): w for name, w in model.named_parameters() if name not in OWN_WEIGHTS}
    return {guideline: deepcopy(model, dict(shared)) for guideline in GUIDELINES}


@torch.no_grad()
def copy_attention(model: Model) -> None:
    """From a RoBERTa checkpoint. They take standardised features, so both are centred."""
    scorer, encoder = model.spans, model.spans.link_encoder
    with safe_open(fetch_encoder(model.settings.encoder) / "model.safetensors", "pt") as file:
        rows = [
            file.get_tensor(f"roberta.encoder.layer.{layer - 1}.attention.self.{role}.weight")[
                head * ATTENTION_SIZE : (head + 1) * ATTENTION_SIZE
            ]
            for role in ("query", "key")
            for layer, head in model.settings.attention_heads
        ]
    # A third of the encoder's own logit has about the spread of the other pair features.
    scale = scorer.feature_scale[: encoder.attended, None] * (3 * ATTENTION_SIZE**0.5) ** 0.5
    encoder.attention.copy_(torch.cat(rows).T / scale)
