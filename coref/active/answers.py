"""An annotator's answers, what they tell training, and the words that were read to give them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from coref.active.records import Label, Passage
from coref.document import Text
from coref.training.partial_annotation import PartialAnnotation


@dataclass(frozen=True)
class Answers:
    """Labelled spans, and the passages in which every mention is among them."""

    labels: tuple[Label, ...] = ()
    passages: tuple[Passage, ...] = ()

    def __add__(self, more: "Answers") -> "Answers":
        return Answers(self.labels + more.labels, self.passages + more.passages)

    def __bool__(self) -> bool:
        return bool(self.labels or self.passages)

    @property
    def documents(self) -> set[int]:
        """The positions of the documents that have any answer."""
        return {x.document for x in self.labels} | {x.document for x in self.passages}

    def annotations(self, texts: Sequence[Text]) -> list[PartialAnnotation]:
        """What training is told about each of `documents`, in their order."""
        labels, passages = defaultdict(list), defaultdict(list)
        for label in self.labels:
            labels[label.document].append(label)
        for passage in self.passages:
            passages[passage.document].append(passage)
        return [_annotation(texts[n], labels[n], passages[n]) for n in sorted(self.documents)]


NO_ANSWERS = Answers()


def _annotation(text: Text, labels: list[Label], passages: list[Passage]) -> PartialAnnotation:
    linked = [x for x in labels if x.answer in ("first-mention", "linked")]
    refused = [x for x in labels if x.asked or x.answer == "not-mention"]
    return PartialAnnotation(
        text,
        antecedents={x.span: x.antecedent for x in linked},
        non_mentions=frozenset(x.asked or x.span for x in refused),
        complete=tuple({x.start: x.last for x in passages}.items()),
        unlinked=frozenset(x.span for x in labels if x.answer == "mention"),
        searched_from={x.span: x.searched_from for x in labels if x.searched_from},
    )


@dataclass(frozen=True)
class WordSet:
    """Some of a document's words, by position. It holds a bit for each.

    >>> words = WordSet.between(0, 2) | WordSet.between(5, 9)
    >>> len(words), 4 in words, words.run_start(7), bool(words & WordSet.between(3, 4))
    (8, False, 5, False)
    """

    bits: int = 0

    @classmethod
    def between(cls, first: int, last: int) -> "WordSet":
        return cls((1 << last + 1) - (1 << first))

    def __or__(self, other: "WordSet") -> "WordSet":
        return WordSet(self.bits | other.bits)

    def __and__(self, other: "WordSet") -> "WordSet":
        return WordSet(self.bits & other.bits)

    def __sub__(self, other: "WordSet") -> "WordSet":
        return WordSet(self.bits & ~other.bits)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, int) and bool(self.bits >> word & 1)

    def __len__(self) -> int:
        return self.bits.bit_count()

    def run_start(self, word: int) -> int:
        """The first word of the unbroken run that leads up to `word`."""
        return (WordSet.between(0, word) - self).bits.bit_length()

    def run_end(self, word: int) -> int:
        """The last word of the unbroken run that starts at `word`, or `word - 1` if none does."""
        while word in self:
            word += 1
        return word - 1
