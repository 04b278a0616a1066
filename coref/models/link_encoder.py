"""Makes a span's link vector from the encoder's features, bypassing the span scorer's layers.

So a linker can be trained on the mentions of many corpora at once, and learning what counts as a
mention does not disturb it.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from coref.models.pair_features import ATTENTION_SIZE
from coref.models.tensors import Rows
from coref.settings import ModelSettings

HIDDEN_SIZE = 256
_WIDTHS = 10


@dataclass
class LinkInputs(Rows):
    """What the link encoder reads of each span."""

    features: Tensor  # [spans, size]: the head word's features, then the ends' components
    shapes: Tensor  # [spans] a number for the span's width, and whether it is quoted


class LinkEncoder(nn.Module):
    """Finds a span's head word, and holds the layers that make its link and attention vectors."""

    def __init__(self, settings: ModelSettings, feature_size: int, components: int) -> None:
        super().__init__()
        self.widths = settings.max_span_width
        # These two are not trained with the rest. The first learns from a treebank's head words.
        # The second copies the queries, then the keys, of some of the encoder's attention heads.
        self.head_word = nn.Linear(feature_size, 1).requires_grad_(False)
        self.attended = feature_size // len(settings.encoder.layers)
        size = 2 * ATTENTION_SIZE * len(settings.attention_heads)
        self.attention = nn.Parameter(torch.zeros(self.attended, size), requires_grad=False)
        self.hidden = nn.Linear(feature_size + 2 * components, HIDDEN_SIZE)
        self.shape = nn.Parameter(torch.zeros(2 * _WIDTHS, HIDDEN_SIZE))
        self.output = nn.Linear(HIDDEN_SIZE, settings.link_size)

    def head_scores(self, logits: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """[spans, widths]: the log-odds that each word is the first in its span to head a phrase.

        `logits` [words] are the output of `head_word`.
        """
        inside = first[:, None] + torch.arange(self.widths, device=first.device)
        own = logits[inside.minimum(last[:, None])]
        passed = functional.logsigmoid(-own)
        scores = functional.logsigmoid(own) + passed.cumsum(1) - passed
        return scores.masked_fill(inside > last[:, None], -torch.inf)

    def shapes(self, first: Tensor, last: Tensor, quoted: Tensor) -> Tensor:
        """[spans]: a number for each span's width, and for whether it is quoted."""
        return (last - first).clamp(max=_WIDTHS - 1) + _WIDTHS * quoted[first]

    def states(self, inputs: Tensor, shapes: Tensor) -> Tensor:
        return (self.hidden(inputs) + self.shape.index_select(0, shapes)).relu()

    def attention_vectors(self, inputs: Tensor) -> Tensor:
        """The copied attention heads' queries, then their keys, for each span's head word."""
        return inputs[:, : self.attended] @ self.attention
