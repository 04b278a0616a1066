"""Features for scoring accuracy: what the encoder would give live, computed once for all models."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from coref.document import Text
from coref.encoding.cache import FeatureCache
from coref.encoding.tensor_cache import TensorCache
from coref.online.reading import LiveReader, Reader
from coref.storage import digest

Encode = Callable[[Text], Tensor]


class _Tape:
    """The results of one document's calls to the encoder, in order."""

    def __init__(self, recorded: dict[str, Tensor] | None) -> None:
        self.is_blank = recorded is None
        self.tensors = recorded or {}
        self._calls = 0

    def play(self, compute: Callable[[], Tensor]) -> Tensor:
        self._calls += 1
        if self.is_blank:
            self.tensors[str(self._calls)] = compute().cpu()
        return self.tensors[str(self._calls)]


@contextmanager
def _tape(features: FeatureCache, text: Text, *use: object) -> Iterator[_Tape]:
    cache, key = TensorCache("online", features.live_cache_key), digest(text.text_hash, *use)
    tape = _Tape(cache.get(key))
    yield tape
    if tape.is_blank:
        cache.put(key, tape.tensors)


@dataclass(frozen=True)
class _TapedReader:
    tape: _Tape
    live: Reader | None

    def read(self, block: Text) -> tuple[Tensor, Reader]:
        features, after = self.live.read(block) if self.live else (torch.empty(0), None)
        return self.tape.play(lambda: features), _TapedReader(self.tape, after)


@dataclass(frozen=True)
class _SlicingReader:
    features: Tensor

    def read(self, block: Text) -> tuple[Tensor, Reader]:
        return self.features[: len(block.words)], _SlicingReader(self.features[len(block.words) :])


@contextmanager
def cached_reader(features: FeatureCache, text: Text, rollback: int) -> Iterator[Reader]:
    """Yield a cached stand-in for a `LiveReader`, for a resolver that is fed all of `text`."""
    if features.settings.mask == "masked" and rollback <= 1:
        yield _SlicingReader(features(text))
        return
    with _tape(features, text, "blocks", max(rollback, 1)) as tape:
        yield _TapedReader(tape, LiveReader(features.encoder) if tape.is_blank else None)


@contextmanager
def cached_prefixes(features: FeatureCache, text: Text, steps: Sequence[int]) -> Iterator[Encode]:
    """Yield a cached stand-in for the encoder, for the prefixes of `steps` sentences in turn.

    Under the mask, a prefix has the features that it has in the whole text. With full attention, so
    do all of its windows but the last.
    """
    whole = features(text)
    if features.settings.mask == "masked":
        yield lambda prefix: whole[: len(prefix.words)]
        return

    def last_window(prefix: Text) -> Tensor:
        encoder = features.encoder
        window = encoder.windows(prefix)[-1]
        return encoder.word_features(window, encoder.chosen_states([window])[0])[1]

    with _tape(features, text, "prefixes", steps) as tape:

        def encode(prefix: Text) -> Tensor:
            last = tape.play(lambda: last_window(prefix))
            return torch.cat([whole[: len(prefix.words) - len(last)], last])

        yield encode
