"""The online resolver for live chat: raw turns in, mentions in characters out."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self

from coref.document import Span, Text
from coref.errors import CorpusError, ModelError
from coref.formats import RawText, rules_for, tokenise
from coref.inference.mentions import Mention, Phrase, entities_of
from coref.inference.rewriting import MIN_CONFIDENCE
from coref.models.confidence import confidence
from coref.online import saving
from coref.online.resolver import OnlineResolver

if TYPE_CHECKING:
    from coref.inference.resolver import LoadedModel


@dataclass(frozen=True)
class TurnMention(Mention):
    """A mention in a conversation. Its offsets count from the start of its own turn."""

    turn: int
    """The number of the turn, from 0."""
    entity: int
    """A number that all the mentions of an entity share."""


class Conversation:
    """A live chat, made by `Resolver.conversation`. One thread at a time may feed it."""

    def __init__(self, loaded: LoadedModel, language: str, rollback: int) -> None:
        if loaded.model.settings.architecture != "icoref":
            raise ModelError("a conversation needs an ICoref model, and this one is C2F")
        self._loaded, self._language, self._rollback = loaded, language, rollback
        self._online = OnlineResolver(loaded.masked, rollback)
        self._turns: list[RawText] = []
        self._starts = [0]
        """The offset in words of each turn, and of the next."""

    def feed(self, text: str, speaker: str = "") -> list[TurnMention]:
        """Resolve the next turn, and return its mentions. If it raises, the turn was not read."""
        if not isinstance(text, str) or not isinstance(speaker, str):
            raise CorpusError("a turn and its speaker are each one string")
        raw = tokenise("", text, rules_for(self._language), keep_names=True)
        speakers = (speaker,) * len(raw.sentences)
        return self._read(RawText("", raw.sentences, speakers, text, raw.characters))

    @property
    def clusters(self) -> list[list[TurnMention]]:
        """The clusters of two mentions or more, over all the turns so far."""
        entities: dict[int, list[TurnMention]] = {}
        for mention in map(self._mention, range(len(self._online.links))):
            entities.setdefault(mention.entity, []).append(mention)
        return [entity for entity in entities.values() if len(entity) > 1]

    def resolved(self, turn: int = -1, min_confidence: float = MIN_CONFIDENCE) -> str:
        """A turn, by default the last, with its pronouns replaced by names from any turn."""
        if not -len(self._turns) <= turn < len(self._turns):
            raise CorpusError(f"there is no turn {turn} among {len(self._turns)}")
        entities = entities_of(self._online.links, self._phrase)
        rewriter = self._loaded.rewriter(entities, self._language)
        return rewriter.resolved(self._turns[turn], min_confidence)

    def save(self) -> bytes:
        """Bytes from which `Resolver.conversation` can continue. They hold the turns' text."""
        settings = self._loaded.fingerprint, self._language, self._rollback
        turns = [asdict(turn) for turn in self._turns]
        return saving.pack(self._online, {"settings": settings, "turns": turns})

    @classmethod
    def restored(cls, model_for: Callable[[str], LoadedModel], state: bytes) -> Self:
        """Continue from what `save` returned. `model_for` gives the model of a language."""
        with saving.unpacked(state) as (about, restore):
            fingerprint, language, rollback = about["settings"]
            if (loaded := model_for(language)).fingerprint != fingerprint:
                raise ModelError(
                    "the conversation was saved with another model; load that one, or feed its "
                    "turns to a new conversation"
                )
            conversation = cls(loaded, language, rollback)
            restore(conversation._online)
            turns = [
                RawText(**turn | {"characters": tuple(map(tuple, turn["characters"]))})
                for turn in about["turns"]
            ]
        settled = len(turns) - len(turns) % max(rollback, 1)
        for turn in turns[:settled]:
            conversation._add(turn)
        for turn in turns[settled:]:
            conversation._read(turn)
        return conversation

    def _read(self, turn: RawText) -> list[TurnMention]:
        count = len(self._online.feed_sentences(Text("", turn.sentences, turn.speakers)).mentions)
        self._add(turn)
        total = len(self._online.links)
        return list(map(self._mention, range(total - count, total)))

    def _add(self, turn: RawText) -> None:
        self._turns.append(turn)
        self._starts.append(self._starts[-1] + len(turn.words))

    def _mention(self, rank: int) -> TurnMention:
        links = self._online.links
        phrase = self._phrase(links[rank].span, confidence(links[rank], links))
        turn = bisect_right(self._starts, links[rank].span[0]) - 1
        return TurnMention(
            **vars(phrase.in_characters()), turn=turn, entity=self._online.entities[rank]
        )

    def _phrase(self, span: Span, confidence: float) -> Phrase:
        turn = bisect_right(self._starts, span[0]) - 1
        start = self._starts[turn]
        return Phrase(self._turns[turn], (span[0] - start, span[1] - start), confidence)
