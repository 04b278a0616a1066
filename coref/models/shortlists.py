"""A frozen span scorer's output, computed once for each text and shared between processes."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from coref.document import Span, Text
from coref.encoding.tensor_cache import TensorCache, weights_hash
from coref.models.model import Model, Shortlist
from coref.models.spans import Projected, Spans
from coref.models.words import Words

PROJECTED_WORDS = 100_000
"""The first layer's output is kept in memory for this many words, at 2 KB each."""


class ShortlistCache:
    """Serves every model that differs from `model` only in its linker and last mention layer."""

    def __init__(self, model: Model) -> None:
        self.model = model
        settings = model.settings.model_dump(exclude={"encoder"})
        weights = weights_hash(model.spans.state_dict())
        # Over a GPU's features, the span scorer may run there or on the CPU.
        device = [] if model.device.type == "cpu" else [model.device.type]
        self._cache = TensorCache("shortlists", model.features.recipe, settings, weights, *device)
        self._open: dict[str, list[Shortlist]] = {}
        self._projected: OrderedDict[str, list[tuple[Words, Projected]]] = OrderedDict()
        self._projected_words = 0
        self._describe = lru_cache(maxsize=10_000)(model.describe_alone)

    def __call__(self, text: Text) -> list[Shortlist]:
        if text.text_hash not in self._open:
            entry = self._cache.get_or_make(text.text_hash, lambda: self._compute(text))
            sizes, words = entry.pop("blocks").T.tolist()
            blocks = zip(*(tensor.split(sizes) for tensor in Spans(**entry)), strict=True)
            self._open[text.text_hash] = [
                Shortlist(Spans(*block), count) for block, count in zip(blocks, words, strict=True)
            ]
        return self._open[text.text_hash]

    def spans(self, text: Text, wanted: Sequence[Span]) -> Spans:
        """Particular spans in reading order, whether or not they made the shortlist."""
        return self.model.described(text, self(text), wanted, self._describe)

    @torch.no_grad()
    def of_descendant(self, model: Model, text: Text, to_link: bool = False) -> Iterator[Shortlist]:
        """Another model's shortlists, from as much cached work as it has in common with ours.

        With `to_link`, only the spans that it takes for mentions may have link vectors.
        """
        wanted = model.is_linked if to_link else None
        if model.spans is self.model.spans:
            yield from self(text)
        elif model.spans.projection is self.model.spans.projection:
            for words, projected in self.projected(text):
                yield Shortlist(model.spans(words, projected, wanted), len(words))
        else:
            yield from model.shortlists(text, wanted)

    @torch.no_grad()
    def projected(self, text: Text) -> list[tuple[Words, Projected]]:
        """Each block, and what the span scorer's first layer makes of it."""
        if text.text_hash not in self._projected:
            while self._projected and self._projected_words + len(text.words) > PROJECTED_WORDS:
                _, oldest = self._projected.popitem(last=False)
                self._projected_words -= sum(len(words) for words, _ in oldest)
            blocks = self.model.blocks(text)
            self._projected[text.text_hash] = [(b, self.model.spans.project(b)) for b in blocks]
            self._projected_words += len(text.words)
        self._projected.move_to_end(text.text_hash)
        return self._projected[text.text_hash]

    @torch.no_grad()
    def _compute(self, text: Text) -> dict[str, Tensor]:
        blocks = list(self.model.shortlists(text))
        sizes = torch.tensor([[len(block.spans), block.words] for block in blocks])
        return vars(Spans.concatenate([block.spans for block in blocks])) | {"blocks": sizes}
