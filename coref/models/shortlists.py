"""A frozen span scorer's output, computed once for each text and shared between processes."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from coref.document import Span, Text
from coref.encoding.shelf import Shelf, weights_hash
from coref.models.model import Model, Shortlist
from coref.models.spans import Spans, reading_order
from coref.models.words import read_words


class ShortlistCache:
    """Serves every model that differs from `model` only in its linker and last mention layer."""

    def __init__(self, model: Model) -> None:
        self._model = model
        settings = model.settings.model_dump(exclude={"encoder"})
        weights = weights_hash(model.spans.state_dict())
        self._shelf = Shelf("shortlists", model.features.recipe, settings, weights)
        self._open: dict[str, list[Shortlist]] = {}
        self._words = lru_cache(maxsize=64)(lambda text: read_words(text, model.features(text)))
        self._describe = lru_cache(maxsize=10_000)(self._describe_alone)

    def __call__(self, text: Text) -> list[Shortlist]:
        if text.text_hash not in self._open:
            entry = self._shelf.get_or_make(text.text_hash, lambda: self._compute(text))
            sizes, words = entry.pop("blocks").T.tolist()
            spans = Spans(**entry).map(lambda tensor: tensor.to(self._model.device))
            blocks = zip(*(tensor.split(sizes) for tensor in spans), strict=True)
            self._open[text.text_hash] = [
                Shortlist(Spans(*block), count) for block, count in zip(blocks, words, strict=True)
            ]
        return self._open[text.text_hash]

    def spans(self, text: Text, wanted: Sequence[Span]) -> Spans:
        """Particular spans in reading order, whether or not they made the shortlist."""
        shortlists = [block.spans for block in self(text)]
        order = reading_order(shortlists[0].place.new_tensor(wanted).view(-1, 2))
        parts = [spans.take(torch.isin(spans.order, order).nonzero()[:, 0]) for spans in shortlists]
        found = {(start, end) for part in parts for start, end in part.bounds.tolist()}
        parts += [self._describe(text, span) for span in wanted if span not in found]
        spans = Spans.concatenate(parts)
        return spans.take(spans.order.argsort())

    @torch.no_grad()
    def _compute(self, text: Text) -> dict[str, Tensor]:
        blocks = list(self._model.shortlists(text))
        sizes = torch.tensor([[len(block.spans), block.words] for block in blocks])
        return vars(Spans.concatenate([block.spans for block in blocks])) | {"blocks": sizes}

    @torch.no_grad()
    def _describe_alone(self, text: Text, span: Span) -> Spans:
        """From the span's surroundings alone, so that no other label affects its rounding."""
        model = self._model
        reach = model.settings.max_span_width + model.settings.context_layers
        start = max(0, span[0] - reach)
        words = self._words(text)[start : span[1] + reach + 1]
        boundaries = model.spans.boundaries(words.map(lambda tensor: tensor.to(model.device)))
        first, last = torch.tensor(span, device=model.device)[:, None] - start
        return model.spans.describe(boundaries, first, last)
