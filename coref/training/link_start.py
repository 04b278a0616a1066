"""Sets the parts of a new link encoder that are then frozen: attention and the head-word finder."""

from collections.abc import Mapping, Sequence
from itertools import chain

import torch
from safetensors import safe_open
from torch import Tensor

from coref.document import Document, Span, Text
from coref.encoding.hub import fetch_encoder
from coref.english import CLAUSE_OPENERS, PREPOSITIONS
from coref.models.model import Model
from coref.models.pair_features import ATTENTION_SIZE
from coref.settings import TrainingSettings
from coref.training.descent import descend, shuffled
from coref.training.losses import head_word_loss

_AFTER_HEAD = PREPOSITIONS | CLAUSE_OPENERS | {"and", "or", ",", "(", ":", ";"}
_FEWEST_STEPS = 200


def start_link_encoder(model: Model, heads: Sequence[tuple[Text, Mapping[Span, int]]]) -> None:
    """Copy the encoder's attention heads, and train the head-word finder on the given `heads`."""
    _copy_attention(model)
    layer, labelled = model.spans.link_encoder.head_word, [each for each in heads if each[1]]

    def loss(step: tuple[Text, Mapping[Span, int]]) -> Tensor:
        text, own = step
        return head_word_loss(model, model.features(text).to(model.device), own) / len(own)

    layer.requires_grad_(True)
    epochs = shuffled(labelled, max(4, _FEWEST_STEPS // max(len(labelled), 1)))
    descend([(layer.parameters(), 3e-3)], epochs, loss, TrainingSettings())
    layer.requires_grad_(False)


def heads_by_rule(document: Document) -> dict[Span, int]:
    """Guess each mention's head with no parse: the word before the first trailing modifier.

    A modifier is an English prepositional or relative phrase, or starts at a comma or a mention.

    >>> words = "le chat de Marie and Ann 's old dog in it".split()
    >>> heads_by_rule(Document("", [words], clusters=[[(0, 3)], [(3, 3)], [(5, 10)], [(5, 6)]]))
    {(0, 3): 1, (3, 3): 3, (5, 6): 5, (5, 10): 8}
    """
    words, spans = [word.lower() for word in document.words], sorted(chain(*document.clusters))
    present, heads = set(spans), {}
    for first, last in spans:
        inside = range(first + 1, last + 1)
        stop = next((at for at in inside if words[at] in _AFTER_HEAD), None)
        inner = next((at for at in inside[1:] if (at, last) in present), None)
        head = (stop or inner or last + 1) - 1
        # What stands before an inner mention is mostly a short preposition.
        is_linking = inner and not stop and len(words[head]) <= 3
        heads[first, last] = max(first, head - bool(is_linking or not words[head][0].isalnum()))
    return heads


@torch.no_grad()
def _copy_attention(model: Model) -> None:
    """Copy query and key weights from a RoBERTa checkpoint, to act on standardised features.

    Queries and keys are therefore both centred.
    """
    if not model.settings.attention_heads:
        return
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
    encoder.attention.copy_(torch.cat(rows).T.to(scale) / scale)
