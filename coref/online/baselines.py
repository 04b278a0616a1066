"""The rivals of the streaming resolver, which resolve a whole text from scratch."""

from collections.abc import Container, Iterable

from coref.document import Predictor, Text
from coref.online.updates import Mention, Update


class Rerunner:
    """Makes an online system of any predictor, by running it on all the sentences so far.

    It runs after every sentence, or only after those whose numbers, from 1, are in `steps`.
    """

    def __init__(self, predictor: Predictor, steps: Container[int] | None = None) -> None:
        self._predictor, self._steps = predictor, steps
        self._sentences: list[tuple[str, ...]] = []
        self._speakers: list[str] = []
        self._words = 0
        self._mentions: tuple[Mention, ...] = ()

    def feed(self, words: Iterable[str], speaker: str = "") -> Update:
        """Read the next sentence, and return what has changed."""
        first_word, before = self._words, self._mentions
        self._sentences.append(tuple(words))
        self._speakers.append(speaker)
        self._words += len(self._sentences[-1])
        if self._words and (self._steps is None or len(self._sentences) in self._steps):
            prefix = Text("", tuple(self._sentences), tuple(self._speakers))
            self._mentions = tuple(
                Mention(span, antecedent, cluster[0])
                for cluster in self._predictor.predict([prefix])[0]
                for span, antecedent in zip(cluster, (None, *cluster), strict=False)
            )
        return Update.between(before, self._mentions, first_word, self._mentions)
