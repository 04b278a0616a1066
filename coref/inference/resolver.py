"""The resolver that `coref.load` returns. It finds the clusters of raw strings, and caches none."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, groupby
from pathlib import Path
from threading import Lock
from typing import Any

import torch
from torch import Tensor

from coref.devices import check_device
from coref.document import AnyText, Text, in_groups
from coref.encoding.quick import is_quicker
from coref.errors import CorpusError
from coref.formats import RawText, language_code, rules_for, tokenise
from coref.formats.language import ENGLISH, detect
from coref.inference.conversation import Conversation
from coref.inference.mentions import Mention, Phrase, entities_of
from coref.inference.rewriting import MIN_CONFIDENCE, Rewriter
from coref.models.cards import DEFAULT, GENERAL, MULTILINGUAL
from coref.models.confidence import Link
from coref.models.model import Model
from coref.models.routing import warn_if_unknown
from coref.models.store import NAMES, SavedModel, read_model

GROUP_WORDS = 2000
"""A thread's share of the texts that are resolved together. A GPU takes 20 times as many."""


logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resolution:
    """What a resolver found in one text."""

    text: str
    clusters: list[list[Mention]]
    """The clusters in the order of their first mentions, each in reading order."""
    _raw: RawText = field(repr=False, compare=False)
    _rewriter: Rewriter = field(repr=False, compare=False)

    def resolved(self, min_confidence: float = MIN_CONFIDENCE) -> str:
        """The text with he, she, it and they, in all but reflexive forms, replaced by names.

        A pronoun stays if its link is less sure than `min_confidence`, or its entity has no name.
        """
        return self._rewriter.resolved(self._raw, min_confidence)


@dataclass(frozen=True)
class LoadedModel:
    """A model whose encoder is in memory."""

    model: Model
    fingerprint: str
    marks_every_phrase: bool

    @cached_property
    def masked(self) -> Model:
        """The model with later sentences hidden, which all conversations share."""
        model = self.model.with_mask("masked").for_sentences()
        _ = model.features.encoder
        return model

    def rewriter(self, entities: Sequence[Sequence[Phrase]], language: str) -> Rewriter:
        """A rewriter for these entities, told which of their capitalised words are no names."""
        subwords = self.model.features.quickest_encoder.subwords
        phrases = list(chain(*entities))
        opening = {p.words[0] for p in phrases if p.words[0].istitle()} - {"I"}
        # A capital in the middle of a sentence is the word's own.
        own = {p.words[0] for p in phrases if p.span[0] and p.raw.words[p.span[0] - 1].islower()}
        common = frozenset(filter(subwords.is_common, opening - own))
        return Rewriter(entities, language, common, self.marks_every_phrase)


class Resolver:
    """A model for raw strings. Threads can share one, and it can be pickled for other processes."""

    def __init__(self, saved: SavedModel | None, device: str, language: str | None) -> None:
        self._saved, self._device = saved, device
        self._language = language and language_code(language)
        self._by_language: dict[str, LoadedModel] = {}
        self._lock = Lock()
        check_device(device)

    def __reduce__(self) -> tuple[type[Resolver], tuple[Any, ...]]:
        return Resolver, (self._saved, self._device, self._language)

    def in_language(self, language: str | None) -> Resolver:
        """A resolver with the same loaded models, for texts of this language or of any."""
        other = Resolver(self._saved, self._device, language)
        other._by_language, other._lock = self._by_language, self._lock
        return other

    def predict(self, texts: Iterable[str], *, singletons: bool = False) -> list[Resolution]:
        """A result for each string, in order. `singletons` keeps clusters of one mention.

        Raises `coref.errors.CorpusError` for anything but strings.
        """
        return list(self.stream(texts, singletons=singletons))

    def stream(
        self, texts: Iterable[str], *, singletons: bool = False, threads: int = 1
    ) -> Iterator[Resolution]:
        """As `predict`, but it reads and yields a few texts at a time, so memory stays flat.

        `threads` resolve texts side by side. Give torch one of its own if you ask for several.
        """
        sources = _strings(texts)
        tokenised = (tokenise("", source, self.tokeniser_for(source)) for source in sources)
        for raw, links in self.links(tokenised, threads):
            yield self.resolution(raw, links, singletons)

    def conversation(
        self, state: bytes | None = None, *, rollback: int = 0, language: str | None = None
    ) -> Conversation:
        """Start a conversation, or go on with the one whose `save` gave this `state`.

        After every `rollback` turns, those turns are resolved again together. The language is the
        resolver's, or else English. A saved conversation keeps the settings that it had.
        """
        if state is not None:
            return Conversation.restored(self._ready_to_talk, state)
        code = language_code(language or self._language or ENGLISH)
        return Conversation(self._ready_to_talk(code), code, rollback)

    def links(
        self, texts: Iterable[AnyText], threads: int = 1
    ) -> Iterator[tuple[AnyText, list[Link]]]:
        """Yield each text that is already in words, with its linked mentions in words."""
        size = GROUP_WORDS * (threads if check_device(self._device).type == "cpu" else 20)
        with ThreadPoolExecutor(threads) if threads > 1 else nullcontext() as pool:
            each: Callable[..., Iterable[Any]] = pool.map if pool else map
            for group in in_groups(texts, size):
                for language, run in groupby(group, self._language_of):
                    model, own = self.loaded(language).model, list(run)
                    features = model.features.quickest_encoder.encode(own, each=each)
                    yield from zip(own, each(partial(_links, model), own, features), strict=True)

    def resolution(
        self, raw: RawText, links: Sequence[Link], singletons: bool = False
    ) -> Resolution:
        """The result for a text, from what `links` gave for it."""
        entities, language = entities_of(links, partial(Phrase, raw)), self._language_of(raw)
        kept = (entity for entity in entities if singletons or len(entity) > 1)
        clusters = [[mention.in_characters() for mention in entity] for entity in kept]
        rewriter = self.loaded(language).rewriter(entities, language)
        return Resolution(raw.source, clusters, raw, rewriter)

    def tokeniser_for(self, source: str) -> str:
        """The language whose rules divide this text into words. `xx` has general ones."""
        return self._language or rules_for(detect(source))

    def loaded(self, language: str) -> LoadedModel:
        """The model for a language, which is loaded on first use."""
        with self._lock:
            if language not in self._by_language:
                saved = self._saved_for(language)
                same = (m for m in self._by_language.values() if m.fingerprint == saved.fingerprint)
                self._by_language[language] = next(same, None) or self._load(saved)
            return self._by_language[language]

    def _saved_for(self, language: str) -> SavedModel:
        if self._saved:
            warn_if_unknown(language, self._saved, "that was given")
            return self._saved
        if language != ENGLISH:
            logger.info("texts in %s get the model %s", language, MULTILINGUAL)
        return read_model(GENERAL if language == ENGLISH else MULTILINGUAL)

    def _load(self, saved: SavedModel) -> LoadedModel:
        """Load a model's encoder. A user's model keeps the kind of features it was fitted on."""
        device = check_device(self._device)
        if saved.shipped and device.type == "cpu":
            saved = saved.with_features(is_quicker(saved.settings.encoder))
        model = saved.load(device)
        _ = model.features.quickest_encoder
        marks_all = bool(saved.shipped and saved.shipped.source in (GENERAL, "all-entities"))
        return LoadedModel(model, saved.fingerprint, marks_all)

    def _ready_to_talk(self, language: str) -> LoadedModel:
        loaded = self.loaded(language)
        with self._lock:
            _ = loaded.masked
        return loaded

    def _language_of(self, text: Text) -> str:
        source = text.source if isinstance(text, RawText) else " ".join(text.words)
        return self._language or detect(source)


def find_model(name_or_path: str | os.PathLike[str] | None, device: str) -> SavedModel | None:
    """Read a model, or fit a project's. None stands for the default of each text's language."""
    if name_or_path is None or name_or_path == DEFAULT:
        return None
    path = Path(name_or_path).expanduser()
    if name_or_path not in NAMES and path.is_dir():
        from coref.annotation.project import Project

        return Project(path, device).adapted_model()
    return read_model(os.fspath(name_or_path))


@torch.no_grad()
def _links(model: Model, text: Text, features: Tensor) -> list[Link]:
    links, memory = list[Link](), model.linker.start(1)
    for words in model.blocks(text, features) if text.words else ():
        found, memory = model.link_block(words, memory)
        links += found
    return links


def _strings(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str):
        texts = [texts]
    # To iterate over a table or a dict would give its keys.
    if isinstance(texts, Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise CorpusError(
            f"give strings, such as a list or a table's one column, not a {type(texts).__name__}"
        )
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise CorpusError(
                f"the text at position {position} is a {type(text).__name__}; each text is one "
                'string, and "" stands for a missing one'
            )
        yield text
