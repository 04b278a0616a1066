"""The shipped models' two encoders, for inference, without transformers.

Importing transformers takes a third of the time to a process's first answer. These classes have
the names and the arithmetic of its own, and the tests hold them to its output.
"""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

NAMES = ("FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base")


class Roberta(nn.Module):
    """The embeddings and the lowest `depth` layers of the checkpoint in `folder`. No dropout."""

    def __init__(self, folder: Path, depth: int, dtype: torch.dtype) -> None:
        super().__init__()
        written = json.loads((folder / "config.json").read_bytes())
        self.config, self.dtype = SimpleNamespace(**written, is_decoder=False), dtype
        with torch.device("meta"):
            self.embeddings = _Embeddings(self.config)
            self.encoder = nn.Module()
            self.encoder.layer = nn.ModuleList(_Layer(self.config) for _ in range(depth))
        with safe_open(folder / "model.safetensors", "pt") as file:
            weights = {n: file.get_tensor(f"roberta.{n}").to(dtype) for n in self.state_dict()}
        self.load_state_dict(weights, assign=True)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **_: object
    ) -> SimpleNamespace:
        """Every layer's states. The mask is [windows, subwords], false for padding, or additive."""
        if (mask := attention_mask) is not None and mask.dim() == 2:
            mask = None if mask.all() else mask[:, None, None]
        states = [self.embeddings(input_ids)]
        for layer in self.encoder.get_submodule("layer").children():
            states.append(layer(states[-1], mask))
        return SimpleNamespace(hidden_states=states)


class Vocabulary:
    """A tokeniser with as much of transformers' interface as `Subwords` uses."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.pad_token_id, self.unk_token_id = map(self._tokenizer.token_to_id, ("<pad>", "<unk>"))

    def __call__(self, text: str, add_special_tokens: bool = True, **_: object) -> dict[str, Any]:
        return {"input_ids": self._tokenizer.encode(text, None, False, add_special_tokens).ids}


def project(attention: Any, states: Tensor) -> list[Tensor]:
    """A layer's queries, keys and values, each [windows, heads, subwords, head size]."""
    return [
        linear(states).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for linear in (attention.query, attention.key, attention.value)
    ]


class _Embeddings(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        self._padding, size = config.pad_token_id, config.hidden_size

        def table(rows: int) -> nn.Embedding:
            return nn.Embedding.from_pretrained(torch.empty(rows, size))

        self.word_embeddings = table(config.vocab_size)
        self.position_embeddings = table(config.max_position_embeddings)
        self.token_type_embeddings = table(config.type_vocab_size)
        self.LayerNorm = nn.LayerNorm(size, config.layer_norm_eps)

    def forward(self, input_ids: Tensor) -> Tensor:
        is_subword = input_ids != self._padding
        positions = is_subword.cumsum(1) * is_subword + self._padding
        typed = self.word_embeddings(input_ids) + self.token_type_embeddings.weight[0]
        return self.LayerNorm(typed + self.position_embeddings(positions))


class _Layer(nn.Module):
    def __init__(self, config: SimpleNamespace) -> None:
        super().__init__()
        size, wide = config.hidden_size, config.intermediate_size
        self.attention: Any = nn.Module()
        self.attention.self = nn.ModuleDict(
            {role: nn.Linear(size, size) for role in ("query", "key", "value")}
        )
        self.attention.self.num_attention_heads = config.num_attention_heads
        self.attention.output = _Residual(size, config)
        self.intermediate = _Widening(size, wide)
        self.output = _Residual(wide, config)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = project(self.attention.self, states)
        attended = scaled_dot_product_attention(query, key, value, mask)
        states = self.attention.output(attended.transpose(1, 2).flatten(2), states)
        return self.output(self.intermediate(states), states)


class _Widening(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, outputs)

    def forward(self, states: Tensor) -> Tensor:
        return gelu(self.dense(states))


class _Residual(nn.Module):
    def __init__(self, inputs: int, config: SimpleNamespace) -> None:
        super().__init__()
        self.dense = nn.Linear(inputs, config.hidden_size)
        self.LayerNorm = nn.LayerNorm(config.hidden_size, config.layer_norm_eps)

    def forward(self, states: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(states) + residual)
