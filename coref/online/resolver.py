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
from coref.models.confidence import Link
from coref.models.linker import NEW
from coref.models.model import Model
from coref.models.store import read_model
from coref.models.words import Surface, block_slices
from coref.online.reading import LiveReader, Reader
from coref.online.updates import Mention, Snapshot, Update
from coref.settings import Mask


@dataclass(frozen=True)
class State:
    """All that a resolver needs to read on. It is immutable, so a rollback reuses an old one."""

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
        self._start: State = State(reader, Surface(), model.linker.start(1))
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
        """Make a resolver from a shipped model's name or a model's file, by default `general`.

        The mask `full` encodes a whole window at each step.
        """
        return cls(read_model(model).load(device).with_mask(mask), rollback)

    def reset(self) -> None:
        """Start another document."""
        self.resume(self._start, ())

    def settled(self) -> tuple[State, list[Link]]:
        """The state and the mentions that no later rollback can change."""
        return self._saved, self.links[: len(self._settled)]

    def resume(self, state: State, links: Sequence[Link]) -> None:
        """Continue from a state and its mentions, as `settled` returned them."""
        self._saved = self._state = state
        self.links: list[Link] = []
        """Every mention so far, in reading order."""
        self.entities: list[int] = []
        """For each of `links`, the position there of its entity's first mention."""
        self._settled = list(self._add(links, 0))
        self._tentative: tuple[Mention, ...] = ()
        self._open, self._feeds = Text("", ()), 0

    def feed(self, words: Iterable[str], speaker: str = "") -> Update:
        """Resolve the next sentence, given as words. If it raises, the sentence was not read."""
        return self.feed_sentences(_checked(words, speaker))

    def feed_sentences(self, new: Text) -> Update:
        """Resolve sentences that arrive together. For rollback, they count as one."""
        earlier, first_word = self._open, self._state.surface.offset
        block = Text("", earlier.sentences + new.sentences, earlier.speakers + new.speakers)
        is_full = self._feeds + 1 == self._interval
        if is_full:
            links, self._state = self._resolve(block, self._saved)
            found, undone = self._add(links, len(self._settled)), self._tentative
            self._settled += found
            self._saved, self._open, self._tentative = self._state, Text("", ()), ()
        else:
            links, self._state = self._resolve(new, self._state)
            found, undone = self._add(links, len(self.links)), ()
            self._open, self._tentative = block, self._tentative + found
        self._feeds = (self._feeds + 1) % self._interval
        so_far = Snapshot(self._settled, len(self._settled), self._tentative)
        return Update.between(undone, found, first_word, so_far, is_full and self._interval > 1)

    @torch.no_grad()
    def _resolve(self, block: Text, state: State) -> tuple[list[Link], State]:
        model, memory, links = self._model, state.memory, list[Link]()
        features, reader = state.reader.read(block)
        surface = replace(state.surface)
        classes = model.spans.word_classes(features)
        words = surface.read(block.sentences, block.speakers, features.to(model.device), classes)
        for part in [words[cut] for cut in block_slices(block) if cut.stop > cut.start]:
            found, memory = model.link_block(part, memory)
            links += found
        return links, State(reader, surface, memory)

    def _add(self, new: Sequence[Link], kept: int) -> tuple[Mention, ...]:
        """Put mentions after the first `kept`, in place of any others."""
        links, entities, mentions = self.links, self.entities, []
        del links[kept:], entities[kept:]
        for link in new:
            is_first = link.antecedent == NEW
            entities.append(len(links) if is_first else entities[link.antecedent])
            links.append(link)
            antecedent = None if is_first else links[link.antecedent].span
            mentions.append(Mention(link.span, antecedent, links[entities[-1]].span))
        return tuple(mentions)


def _checked(words: Iterable[str], speaker: str | None) -> Text:
    if isinstance(words, str | bytes) or not isinstance(words, Iterable):
        raise CorpusError(
            "give a sentence as a list of words, such as ['She', 'left', '.']; for raw turns, use "
            "`coref.load().conversation()`"
        )
    sentence, speaker = tuple(words), "" if speaker is None else speaker
    for value in (*sentence, speaker):
        if not isinstance(value, str):
            raise CorpusError(f"words and speakers must be strings, not {type(value).__name__}")
    return Text("", (sentence,), (speaker,))
