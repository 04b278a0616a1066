"""Mark every mention in these few sentences, which may lie anywhere in their document."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from coref.active.annotator import SimulatedAnnotator
from coref.active.questions.question import Answers, Question
from coref.active.records import Label, Passage
from coref.document import Span, Text, reading_key


@dataclass(frozen=True)
class _Passages(Question):
    by_passage = True

    words: PositiveInt = 100
    """A passage ends with the sentence that brings it to this many words."""

    def open_passages(self, texts: Sequence[Text], read: Sequence[Passage]) -> np.ndarray:
        """Those not read to their end, as rows of (document, start, end) in reading order."""
        reached = {(passage.document, passage.start): passage.last for passage in read}
        rows = []
        for document, text in enumerate(texts):
            start, length = 0, text.sentence_starts[-1]
            for stop in text.sentence_starts[1:]:
                if stop - start >= self.words or start < stop == length:
                    if reached.get((document, start)) != (stop - 1, stop - 1):
                        rows.append((document, start, stop - 1))
                    start = stop
        return np.array(rows, dtype=int).reshape(-1, 3)

    def simulate(
        self,
        annotator: SimulatedAnnotator,
        batch: np.ndarray,
        earlier: Answers,
        k: int,
        m: int | None,
    ) -> Answers:
        """A passage that k cut short is finished before any other."""
        reached = {(passage.document, passage.start): passage.last for passage in earlier.passages}
        answers, opened = Answers(), set[int]()
        for document, start, end in sorted(batch.tolist(), key=lambda r: (*r[:2],) not in reached):
            if not (room := k - len(answers.labels)):
                break
            if document not in opened and len(opened) == m:
                continue
            opened.add(document)
            after = reached.get((document, start))
            ahead = [
                span
                for span in annotator.noticed(document)
                if start <= span[0] <= end
                and not (after and reading_key(span) <= reading_key(after))
            ]
            last = ahead[room - 1] if len(ahead) >= room else (end, end)
            passage = Passage(document=document, start=start, last=last)
            read = (earlier + answers).passages
            passage, labels = self._marked(annotator, passage, ahead[:room], read)
            answers += Answers(tuple(labels), (passage,))
        return answers

    def reading(self, answers: Answers) -> Iterator[tuple[int, int, int]]:
        for label in answers.labels:
            yield label.document, *label.span
        for passage in answers.passages:
            yield passage.document, 0 if passage.read_up_to else passage.start, passage.last[1]

    def _marked(
        self,
        annotator: SimulatedAnnotator,
        passage: Passage,
        spans: Sequence[Span],
        read: Sequence[Passage],
    ) -> tuple[Passage, list[Label]]:
        # Where only repeated entities count, a passage alone does not show what is a mention.
        passage = passage.model_copy(update={"read_up_to": not annotator.singletons})
        return passage, [Label(document=passage.document, span=s, answer="mention") for s in spans]


@dataclass(frozen=True)
class MentionsQuestion(_Passages):
    """The mentions alone, with no links."""

    name = "mentions"
    price = "boundary_seconds"
    allowed = ("mention",)


@dataclass(frozen=True)
class PassageQuestion(_Passages):
    """The mentions and their links."""

    name = "passage"
    price = "mention_seconds"
    allowed = ("first-mention", "linked")

    links: Literal["read", "document"] = "read"
    """Where the annotator looks for an antecedent: in the passages labelled so far, or in all the
    earlier text, which must then be read and paid for."""

    def _marked(
        self,
        annotator: SimulatedAnnotator,
        passage: Passage,
        spans: Sequence[Span],
        read: Sequence[Passage],
    ) -> tuple[Passage, list[Label]]:
        document = passage.document
        if self.links == "document" or not annotator.singletons:
            passage, seen = passage.model_copy(update={"read_up_to": True}), [(0, passage.last[0])]
        else:
            own = [each for each in (*read, passage) if each.document == document]
            seen = _joined([(each.start, each.last[0]) for each in own])
        starts = [start for start, _ in seen]

        def was_seen(span: Span) -> bool:
            position = bisect_right(starts, span[0]) - 1
            return position >= 0 and span[0] <= seen[position][1]

        searched_from = starts[bisect_right(starts, passage.start) - 1]
        labels = []
        for span in spans:
            antecedent = annotator.antecedent_among(document, span, was_seen)
            is_near = antecedent and antecedent[0] >= searched_from
            label = Label(
                document=document,
                span=span,
                answer="linked" if antecedent else "first-mention",
                antecedent=antecedent,
                searched_from=0 if is_near else searched_from,
            )
            labels.append(label)
        return passage, labels


def _joined(ranges: Sequence[Span]) -> list[Span]:
    """
    >>> _joined([(9, 12), (0, 3), (4, 6), (4, 5)])
    [(0, 6), (9, 12)]
    """
    joined: list[Span] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
