"""A frozen span scorer's output, computed once for each text and shared between processes."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from coref.document import Span, Text
from coref.encoding.tensor_cache import TensorCache, weights_hash
from coref.models.model import Model, Shortlist
from coref.models.spans import Spans


class ShortlistCache:
    """Serves every model that differs from `model` only in its linker and last mention layer."""

    def __init__(self, model: Model) -> None:
        self._model = model
        settings = model.settings.model_dump(exclude={"encoder"})
        weights = weights_hash(model.spans.state_dict())
        self._cache = TensorCache("shortlists", model.features.recipe, settings, weights)
        self._open: dict[str, list[Shortlist]] = {}
        self._describe = lru_cache(maxsize=10_000)(model.describe_alone)

    def __call__(self, text: Text) -> list[Shortlist]:
        if text.text_hash not in self._open:
            entry = self._cache.get_or_make(text.text_hash, lambda: self._compute(text))
            sizes, words = entry.pop("blocks").T.tolist()
            spans = Spans(**entry).map(lambda tensor: tensor.to(self._model.device))
            blocks = zip(*(tensor.split(sizes) for tensor in spans), strict=True)
            self._open[text.text_hash] = [
                Shortlist(Spans(*block), count) for block, count in zip(blocks, words, strict=True)
            ]
        return self._open[text.text_hash]

    def spans(self, text: Text, wanted: Sequence[Span]) -> Spans:
        """Particular spans in reading order, whether or not they made the shortlist."""
        return self._model.described(text, self(text), wanted, self._describe)

    @torch.no_grad()
    def _compute(self, text: Text) -> dict[str, Tensor]:
        blocks = list(self._model.shortlists(text))
        sizes = torch.tensor([[len(block.spans), block.words] for block in blocks])
        return vars(Spans.concatenate([block.spans for block in blocks])) | {"blocks": sizes}
