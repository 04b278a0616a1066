"""Caches a frozen span scorer's output for each text on disk, where processes share it."""

from collections.abc import Iterator, Sequence
from functools import partial

import torch
from cachetools import LRUCache, cached
from torch import Tensor

from coref.document import Span, Text
from coref.encoding.tensor_cache import TensorCache, weights_hash
from coref.models.model import Model, Shortlist
from coref.models.spans import Spans


class ShortlistCache:
    """`model`'s shortlists, valid for any model that differs only in linker or `mention_output`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        settings = model.settings.model_dump(exclude={"encoder"})
        weights = weights_hash(model.spans.state_dict())
        # Over a GPU's features, the span scorer may run there or on the CPU.
        inputs = model.features.cache_key, settings, weights, model.device.type
        on_disk = partial(_shortlists, model, TensorCache("shortlists", *inputs))
        self._opened = cached({}, key=lambda text: text.text_hash)(on_disk)
        remember = cached(LRUCache(10_000), key=lambda text, span: (text.text_hash, span))
        self._describe = remember(model.describe_alone)

    def __call__(self, text: Text) -> list[Shortlist]:
        """The shortlist of each of the text's blocks."""
        return self._opened(text)

    def spans(self, text: Text, wanted: Sequence[Span]) -> Spans:
        """Particular spans in reading order, whether or not they made the shortlist."""
        return self.model.described(text, self(text), wanted, self._describe)

    @torch.no_grad()
    def of_descendant(self, model: Model, text: Text, to_link: bool = False) -> Iterator[Shortlist]:
        """Yield `model`'s shortlists: the cached ones if it has the same span scorer and features.

        With `to_link`, only the spans that it takes for mentions may have link vectors.
        """
        if model.spans is self.model.spans and model.features is self.model.features:
            yield from self(text)
        else:
            yield from model.shortlists(text, model.passes_threshold if to_link else None)


def _shortlists(model: Model, cache: TensorCache, text: Text) -> list[Shortlist]:
    @torch.no_grad()
    def compute() -> dict[str, Tensor]:
        blocks = list(model.shortlists(text))
        sizes = torch.tensor([[len(block.spans), block.words] for block in blocks])
        return vars(Spans.concatenate([block.spans for block in blocks])) | {"blocks": sizes}

    entry = cache.get_or_make(text.text_hash, compute)
    sizes, words = entry.pop("blocks").T.tolist()
    blocks = zip(*(tensor.split(sizes) for tensor in Spans(**entry)), strict=True)
    return [Shortlist(Spans(*block), count) for block, count in zip(blocks, words, strict=True)]
