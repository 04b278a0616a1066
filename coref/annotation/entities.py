"""What the annotators' own answers say of one document, and where they contradict each other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from coref.annotation.progress import Progress
from coref.annotation.tasks import PassageReply, Reply, SpanReply, Task, clusters_of
from coref.document import Span, reading_key


class Contradiction(NamedTuple):
    """Answers that cannot all be right."""

    tasks: tuple[Task, ...]
    """Changing any one of their answers may resolve it."""
    wording: str
    """With a `{}` for each span."""
    spans: tuple[Span, ...]


class Entities:
    """The mentions and clusters that some replies about one document make together."""

    def __init__(self, replies: Iterable[Reply]) -> None:
        self._replies = [reply for reply in replies if reply.answer != "skip"]
        self.links = [link for reply in self._replies for link in reply.links]
        self.clusters = clusters_of(self.links)
        self.cluster_of = {span: cluster for cluster in self.clusters for span in cluster}
        self._passages = [r for r in self._replies if isinstance(r, PassageReply)]
        self._marked = {span for span, _ in self.links}
        self._refused = {
            reply.task.span: reply
            for reply in self._replies
            if isinstance(reply, SpanReply) and (reply.asked or not reply.links)
        }

    @classmethod
    def around(cls, progress: Progress, task: Task) -> "Entities":
        """The entities of a task's document, by every reply that trains but the task's own."""
        return cls(
            stored.reply
            for other, stored in progress.counted.items()
            if other.document == task.document and other.kind != "held-out" and other != task
        )

    def denial(self, span: Span) -> Task | None:
        """The task whose answer says that the span is no mention."""
        if span in self._refused:
            return self._refused[span].task
        holding = (passage.task for passage in self._passages if passage.task.holds(span))
        return None if span in self._marked else next(holding, None)

    def as_meant(self, span: Span) -> Span | None:
        """The span as the annotator corrected it, or None if it is no mention."""
        if span in self._refused and self._refused[span].links:
            return self._refused[span].span
        return None if self.denial(span) else span

    def latest(self, span: Span, before: Span) -> Span:
        """The last mention of the span's entity before a place."""
        own = (s for s in self.cluster_of.get(span, ()) if reading_key(s) < reading_key(before))
        return max(own, key=reading_key, default=span)

    def contradictions(self) -> Iterator[Contradiction]:
        """Yield each contradiction among the replies, perhaps more than once."""
        said: dict[Span, list[tuple[Task, Span | None]]] = defaultdict(list)
        for reply in self._replies:
            for span, antecedent in reply.links:
                said[span].append((reply.task, antecedent))
                for each in filter(None, (span, antecedent)):
                    if denial := self.denial(each):
                        wording = "{} is a mention in one answer, and none in another"
                        yield Contradiction((reply.task, denial), wording, (each,))
                if antecedent and is_near_miss(span, antecedent):
                    wording = "{} is linked to {}, which is nearly the same words"
                    yield Contradiction((reply.task,), wording, (span, antecedent))
        for span, answers in said.items():
            if len({antecedent is None for task, antecedent in answers if task.kind == "span"}) > 1:
                wording = "{} is a first mention in one answer, and has an antecedent in another"
                yield Contradiction(tuple(task for task, _ in answers), wording, (span,))
        for passage in (each for each in self._passages if each.task.kind != "mentions"):
            firsts: dict[Span, Span] = {}
            for other in (next(filter(passage.task.holds, own)) for own in passage.clusters):
                if (one := firsts.setdefault(self.cluster_of[other][0], other)) != other:
                    wording = "{} and {} are two entities here, but other links make them one"
                    yield Contradiction((passage.task,), wording, (one, other))
        ordered = sorted(said, key=reading_key)
        for position, one in enumerate(ordered):
            for other in ordered[position + 1 : position + 30]:
                if other[0] > one[1]:
                    break
                if one[0] < other[0] and one[1] < other[1]:
                    tasks = tuple(dict.fromkeys(said[span][0][0] for span in (one, other)))
                    yield Contradiction(tasks, "{} and {} cross each other", (one, other))


@lru_cache(maxsize=1)
def contradictions(progress: Progress) -> list[Contradiction]:
    """All the contradictions in a project. A held-out passage is compared only with itself."""
    by_document = defaultdict(list)
    for task, stored in progress.counted.items():
        if task.document < len(progress.pool):
            by_document[task if task.kind == "held-out" else task.document].append(stored.reply)
    found = (each for own in by_document.values() for each in Entities(own).contradictions())
    return [*dict.fromkeys(found)]


def is_near_miss(span: Span, other: Span) -> bool:
    """Whether two spans look like one mention with two sets of boundaries.

    The last word of a long one is a mention of its own, as in "the man who shot himself".

    >>> [is_near_miss((0, 4), other) for other in ((0, 0), (2, 4), (4, 4), (1, 3))]
    [True, True, False, False]
    """
    shorter, longer = sorted(end - start + 1 for start, end in (span, other))
    ends_alike = span[1] == other[1] and (shorter > 1 or longer <= 3)
    return span != other and (span[0] == other[0] or ends_alike)
