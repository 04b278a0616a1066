"""The rivals of the streaming resolver, which resolve a whole text from scratch."""

from collections.abc import Callable, Container, Iterable

import torch
from torch import Tensor

from coref.document import Text
from coref.models.model import Model, Shortlist
from coref.models.words import block_slices
from coref.online.updates import Mention, Update

Encode = Callable[[Text], Tensor]


class Rerunner:
    """Resolves the whole prefix after each sentence, or only after those numbered in `steps`."""

    def __init__(self, model: Model, encode: Encode, steps: Container[int] | None = None) -> None:
        self._model, self._encode, self._steps = model, encode, steps
        self._sentences: list[tuple[str, ...]] = []
        self._speakers: list[str] = []
        self._words = 0
        self._mentions: tuple[Mention, ...] = ()

    def feed(self, words: Iterable[str], speaker: str = "") -> Update:
        first_word, before = self._words, self._mentions
        self._sentences.append(tuple(words))
        self._speakers.append(speaker)
        self._words += len(self._sentences[-1])
        if self._words and (self._steps is None or len(self._sentences) in self._steps):
            self._mentions = self._resolve(Text("", tuple(self._sentences), tuple(self._speakers)))
        return Update.between(before, self._mentions, first_word, self._mentions)

    @torch.no_grad()
    def _resolve(self, text: Text) -> tuple[Mention, ...]:
        model = self._model
        words = model.words(text, self._encode(text).to(model.device))
        blocks = (words[cut] for cut in block_slices(text))
        (clusters,) = model.resolve([(Shortlist(model.spans(b), len(b)) for b in blocks)])
        return tuple(
            Mention(span, antecedent, cluster[0])
            for cluster in clusters
            for span, antecedent in zip(cluster, (None, *cluster), strict=False)
        )
