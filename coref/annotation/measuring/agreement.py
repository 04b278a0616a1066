"""How far two annotators agree on the tasks that both did, before anything was settled."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from coref.annotation.entities import Entities
from coref.annotation.progress import Progress
from coref.annotation.tasks import PassageReply, Reply, Task
from coref.metrics import count, f1_scores


@dataclass(frozen=True)
class Agreement:
    """How alike the first two replies are, over the tasks that have two."""

    tasks: int
    identical: int
    unsettled: tuple[Task, ...]
    kappa: float | None
    """Cohen's kappa on spans: no mention, a first mention, or linked to the same entity."""
    mention_f1: float | None
    """The F1 of the passages' mentions, with one annotator as the key."""
    f1: float | None
    """The CoNLL F1 of the passages that have links, likewise."""


@lru_cache(maxsize=1)
def agreement(progress: Progress) -> Agreement | None:
    """A project's agreement. None until some task has been labelled twice."""
    pairs = list(_pairs(progress))
    if not pairs:
        return None
    same = [_is_same(progress, *pair) for pair in pairs]
    spans = [(a, b, x) for (a, b), x in zip(pairs, same, strict=True) if a.task.kind == "span"]
    counts = {
        one.task: count(one.clusters, other.clusters)
        for one, other in pairs
        if isinstance(one, PassageReply) and isinstance(other, PassageReply)
    }
    linked = [row for task, row in counts.items() if task.kind != "mentions"]
    differing = (one.task for (one, _), agree in zip(pairs, same, strict=True) if not agree)
    return Agreement(
        tasks=len(pairs),
        identical=sum(same),
        unsettled=tuple(task for task in differing if task not in progress.ledger.settled),
        kappa=_kappa(spans),
        mention_f1=_score(list(counts.values()), "mention_f1"),
        f1=_score(linked, "f1"),
    )


def _pairs(progress: Progress) -> Iterator[tuple[Reply, Reply]]:
    for given in progress.ledger.opinions.values():
        replies = [stored.reply for stored in given.values() if stored.reply.answer != "skip"]
        if len(replies) > 1:
            yield replies[0], replies[1]


def _is_same(progress: Progress, one: Reply, other: Reply) -> bool:
    """Whether two replies agree. Two antecedents do if other replies make them one entity."""
    if one.links == other.links:
        return True
    known = Entities.around(progress, one.task).cluster_of

    def by_entity(reply: Reply) -> list[object]:
        return [(span, known.get(antecedent, antecedent)) for span, antecedent in reply.links]  # type: ignore[arg-type]

    return by_entity(one) == by_entity(other)


def _kappa(spans: list[tuple[Reply, Reply, bool]]) -> float | None:
    if not spans:
        return None
    first = Counter(one.answer for one, _, _ in spans)
    second = Counter(other.answer for _, other, _ in spans)
    chance = sum(first[answer] * second[answer] for answer in first) / len(spans) ** 2
    observed = sum(agree for *_, agree in spans) / len(spans)
    return None if chance == 1 else (observed - chance) / (1 - chance)


def _score(counts: list[np.ndarray], name: str) -> float | None:
    return float(f1_scores(np.sum(counts, 0))[name]) if np.any(counts) else None
