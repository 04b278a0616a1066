"""The streaming resolver, with rollback (Xia and Van Durme, 2022)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import torch

from coref.document import Text
from coref.errors import CorpusError, SettingsError
from coref.models.cards import DEFAULT
from coref.models.linker import NEW
from coref.models.model import Model, Shortlist
from coref.models.store import read_model
from coref.models.words import Surface, block_slices
from coref.online.reading import LiveReader, Reader
from coref.online.updates import Mention, Snapshot, Update
from coref.settings import Mask


@dataclass(frozen=True)
class _State:
    """All that it takes to read on. Nothing changes it, so to roll back is to have kept one."""

    reader: Reader
    surface: Surface
    memory: Any


class OnlineResolver:
    """Resolves one document as its sentences arrive.

    After every `rollback` sentences, it undoes them and resolves them again as one block. The
    model's own mask applies. `reader` stands in for the encoder where features are cached.
    """

    def __init__(self, model: Model, rollback: int = 0, *, reader: Reader | None = None) -> None:
        if not isinstance(rollback, Integral) or rollback < 0:
            raise SettingsError(
                f"rollback is a number of sentences, or 0 for none: not {rollback!r}"
            )
        self._model: Model = model.for_sentences()
        self._interval: int = max(rollback, 1)
        reader = reader or LiveReader(self._model.features.encoder)
        self._start: _State = _State(reader, Surface(), model.linker.start(1))
        self.reset()

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT,
        *,
        rollback: int = 0,
        mask: Mask = "masked",
        device: str = "cpu",
    ) -> Self:
        """From a shipped model's name or a file, and by default from `general`.

        The mask `full` encodes a whole window at each step.
        """
        return cls(read_model(model).load(device).with_mask(mask), rollback)

    def reset(self) -> None:
        """Start another document."""
        self._saved = self._state = self._start
        self._settled: list[Mention] = []
        self._tentative: tuple[Mention, ...] = ()
        self._open = Text("", ())

    def feed(self, words: Iterable[str], speaker: str = "") -> Update:
        """Resolve the next sentence, given as words. If it raises, the sentence was not read."""
        earlier, sentence = self._open, _checked(words, speaker)
        block = Text(
            "", earlier.sentences + sentence.sentences, earlier.speakers + sentence.speakers
        )
        first_word = self._state.surface.offset
        if len(block.sentences) < self._interval:
            found, self._state = self._resolve(sentence, self._state, self._tentative)
            undone: tuple[Mention, ...] = ()
            self._open, self._tentative = block, self._tentative + found
        else:
            found, self._state = self._resolve(block, self._saved, ())
            undone = self._tentative
            self._settled += found
            self._saved, self._open, self._tentative = self._state, Text("", ()), ()
        so_far = Snapshot(self._settled, len(self._settled), self._tentative)
        rolled_back = len(block.sentences) == self._interval > 1
        return Update.between(undone, found, first_word, so_far, rolled_back)

    @torch.no_grad()
    def _resolve(
        self, block: Text, state: _State, tentative: Sequence[Mention]
    ) -> tuple[tuple[Mention, ...], _State]:
        """The mentions of a block that follows the settled and the `tentative` ones."""
        model, settled, memory = self._model, self._settled, state.memory
        features, reader = state.reader.read(block)
        surface = replace(state.surface)
        classes = model.spans.word_classes(features)
        words = surface.read(block.sentences, block.speakers, features.to(model.device), classes)
        recent = list(tentative)
        for part in [words[cut] for cut in block_slices(block) if cut.stop > cut.start]:
            spans = model.mentions(Shortlist(model.spans(part), len(part)))
            (ranks,), memory = model.linker.link([spans], memory)
            for (start, end), rank in zip(spans.bounds.tolist(), ranks, strict=True):
                if rank == NEW:
                    recent.append(Mention((start, end), None, (start, end)))
                else:
                    earlier = settled[rank] if rank < len(settled) else recent[rank - len(settled)]
                    recent.append(Mention((start, end), earlier.span, earlier.entity))
        return tuple(recent[len(tentative) :]), _State(reader, surface, memory)


def _checked(words: Iterable[str], speaker: str | None) -> Text:
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise CorpusError("give a sentence as a list of words, such as ['She', 'left', '.']")
    sentence, speaker = tuple(words), "" if speaker is None else speaker
    for value in (*sentence, speaker):
        if not isinstance(value, str):
            raise CorpusError(f"words and speakers must be strings, not {type(value).__name__}")
    return Text("", (sentence,), (speaker,))
