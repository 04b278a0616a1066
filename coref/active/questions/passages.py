"""The questions that have the annotator mark every mention of a document, or of a passage."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from coref.active.annotators import Annotator
from coref.active.answers import Answers, WordSet
from coref.active.questions.kind import Query, QuestionKind
from coref.active.records import Label, Passage
from coref.document import Span, Text


class _Marking(QuestionKind):
    """The annotator reads on until k mentions are marked, which may be within a passage."""

    by_passage = True

    def ask(self, annotator: Annotator, query: Query) -> Iterator[Answers]:
        answers = Answers()
        for passage, labels in self._marked(annotator, query):
            for label in labels:
                answers += Answers((label,))
                so_far = passage.model_copy(update={"last": label.span})
                yield answers + Answers(passages=(so_far,))
                if len(answers.labels) == query.k:
                    return
            answers += Answers(passages=(passage,))
        yield answers

    @abstractmethod
    def _marked(
        self, annotator: Annotator, query: Query
    ) -> Iterator[tuple[Passage, Iterable[Label]]]:
        """Yield each passage as it is when read to its end, with its new labels."""


@dataclass(frozen=True)
class DocumentQuestion(_Marking):
    """Read this document from its start, and mark and link every mention."""

    price = "mention_seconds"
    allowed = ("not-mention", "first-mention", "linked")

    def _marked(
        self, annotator: Annotator, query: Query
    ) -> Iterator[tuple[Passage, Iterable[Label]]]:
        reached = {passage.document: passage.last for passage in query.earlier.passages}
        for document, _, end in query.rows[: query.m].tolist():
            labels = annotator.read_document(document, after=reached.get(document))
            yield Passage(document=document, last=(end, end)), labels


@dataclass(frozen=True)
class _Passages(_Marking):
    """The annotator is shown a few sentences, which may lie anywhere in their document."""

    words: PositiveInt = 100
    """A passage ends with the sentence that brings it to this many words."""

    def cut(self, text: Text) -> Iterator[Span]:
        """Yield the first and last word of each of a text's passages."""
        start, length = 0, text.sentence_starts[-1]
        for stop in text.sentence_starts[1:]:
            if stop - start >= self.words or start < stop == length:
                yield start, stop - 1
                start = stop

    def open_passages(self, texts: Sequence[Text], read: Sequence[Passage]) -> np.ndarray:
        """The passages not read to their end, as rows of (document, start, end) in order."""
        reached = {(passage.document, passage.start): passage.last for passage in read}
        rows = [
            (document, start, end)
            for document, text in enumerate(texts)
            for start, end in self.cut(text)
            if reached.get((document, start)) != (end, end)
        ]
        return np.array(rows, dtype=int).reshape(-1, 3)

    def reads_up_to(self, singletons: bool) -> bool:
        """Whether the annotator must also read all the text before a passage.

        Where only repeated entities count, a passage alone does not show what is a mention.
        """
        return not singletons

    def _marked(
        self, annotator: Annotator, query: Query
    ) -> Iterator[tuple[Passage, Iterable[Label]]]:
        """A passage that an earlier cycle cut short is finished before any other."""
        read_up_to = self.reads_up_to(query.singletons)
        reached: dict[tuple[int, int], Span] = {}
        seen: dict[int, WordSet] = defaultdict(WordSet)
        for earlier in query.earlier.passages:
            reached[earlier.document, earlier.start] = earlier.last
            seen[earlier.document] |= WordSet.between(earlier.start, earlier.last[0])
        opened: set[int] = set()
        rows = sorted(query.rows.tolist(), key=lambda row: (row[0], row[1]) not in reached)
        for document, start, end in rows:
            if document in opened or len(opened) != query.m:
                opened.add(document)
                seen[document] |= WordSet.between(0 if read_up_to else start, end)
                passage = Passage(
                    document=document, start=start, last=(end, end), read_up_to=read_up_to
                )
                after = reached.get((document, start))
                yield passage, self._labels(annotator, passage, seen[document], after)

    @abstractmethod
    def _labels(
        self, annotator: Annotator, passage: Passage, seen: WordSet, after: Span | None
    ) -> Iterator[Label]: ...

    def _stretches_read(self, answers: Answers) -> Iterator[tuple[int, int, int]]:
        for label in answers.labels:
            yield label.document, *label.span
        for passage in answers.passages:
            yield passage.document, 0 if passage.read_up_to else passage.start, passage.last[1]


@dataclass(frozen=True)
class MentionsQuestion(_Passages):
    """Mark every mention in this passage, with no links."""

    price = "boundary_seconds"
    allowed = ("mention",)

    def _labels(
        self, annotator: Annotator, passage: Passage, seen: WordSet, after: Span | None
    ) -> Iterator[Label]:
        words = passage.start, passage.last[0]
        for span, _ in annotator.mark_passage(passage.document, words, (), after):
            yield Label(document=passage.document, span=span, answer="mention")


@dataclass(frozen=True)
class PassageQuestion(_Passages):
    """Mark every mention in this passage, and link each to its antecedent."""

    price = "mention_seconds"
    allowed = ("first-mention", "linked")

    links: Literal["read", "document"] = "read"
    """Where the annotator looks for an antecedent: in the passages labelled so far, or in all the
    earlier text, which must then be read and paid for."""

    def reads_up_to(self, singletons: bool) -> bool:
        return self.links == "document" or super().reads_up_to(singletons)

    def _labels(
        self, annotator: Annotator, passage: Passage, seen: WordSet, after: Span | None
    ) -> Iterator[Label]:
        words, searched_from = (passage.start, passage.last[0]), seen.run_start(passage.start)
        for span, antecedent in annotator.mark_passage(passage.document, words, seen, after):
            yield Label.of_link(passage.document, span, antecedent, searched_from)
