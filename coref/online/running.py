"""Running F1: the score of each prefix's output against the gold clusters cut to that prefix.

The metrics' counts add up over groups of clusters that share no mention with any other group, so a
step recounts only the groups that it touches, and those by cluster and not by mention.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from coref.document import Cluster, Span
from coref.metrics import COUNT_COLUMNS, count_overlaps, f1_scores
from coref.online.updates import Update

_KEY, _RESPONSE = 0, 1
_Node = tuple[int, int]  # a side, and a cluster's number
_KEY_MENTIONS = COUNT_COLUMNS.index("mention_recall_denominator")


@dataclass(frozen=True)
class _Group:
    nodes: set[_Node]
    counts: np.ndarray


class PrefixScorer:
    """Keeps one document's metric counts up to date as its updates arrive."""

    def __init__(self, key: Sequence[Cluster], singletons: bool) -> None:
        gold = ((span, number) for number, cluster in enumerate(key) for span in cluster)
        self._unread = deque(sorted(gold, key=lambda mention: mention[0][1]))
        self._smallest = 1 if singletons else 2
        self._numbers: dict[Span, int] = {}
        self._owners: tuple[dict[Span, _Node], ...] = ({}, {})
        self._sizes: Counter[_Node] = Counter()
        self._overlaps: defaultdict[_Node, Counter[_Node]] = defaultdict(Counter)
        self._groups: dict[_Node, _Group] = {}
        self._touched: set[_Node] = set()
        self._counts = np.zeros(len(COUNT_COLUMNS))

    def step(self, update: Update, words: int) -> np.ndarray:
        """The counts of the prefix of this many words, whose last sentence gave `update`."""
        while self._unread and self._unread[0][0][1] < words:
            span, number = self._unread.popleft()
            self._move(span, (_KEY, number), 1)
        for span, before, _ in update.revisions:
            if before:
                self._move(span, self._owners[_RESPONSE][span], -1)
        for mention in (*(revision.after for revision in update.revisions), *update.mentions):
            if mention:
                number = self._numbers.setdefault(mention.entity, len(self._numbers))
                self._move(mention.span, (_RESPONSE, number), 1)
        self._recount()
        return self._counts.clip(min=0)  # Subtraction can leave a rounding error below zero.

    def _move(self, span: Span, node: _Node, change: int) -> None:
        side = node[0]
        if change > 0:
            self._owners[side][span] = node
        else:
            del self._owners[side][span]
        self._sizes[node] += change
        self._touched.add(node)
        if other := self._owners[1 - side].get(span):
            self._overlaps[node][other] += change
            self._overlaps[other][node] += change
            self._touched.add(other)

    def _recount(self) -> None:
        loose, self._touched = self._touched, set()
        for node in list(loose):
            if group := self._groups.get(node):
                self._counts -= group.counts
                loose |= group.nodes
                for member in group.nodes:
                    del self._groups[member]
        for node in sorted(loose):
            if node not in self._groups:
                group = self._group_of(node)
                self._counts += group.counts
                self._groups.update(dict.fromkeys(group.nodes, group))

    def _group_of(self, first: _Node) -> _Group:
        nodes, waiting = {first}, [first]
        while waiting:
            neighbours = (+self._overlaps[waiting.pop()]).keys() - nodes
            nodes |= neighbours
            waiting += neighbours
        scored = [node for node in nodes if self._sizes[node] >= self._smallest]
        key, response = (
            {node[1]: self._sizes[node] for node in scored if node[0] == side}
            for side in (_KEY, _RESPONSE)
        )
        overlaps = {
            (i, j): size
            for i in key
            for (_, j), size in self._overlaps[_KEY, i].items()
            if size and j in response
        }
        return _Group(nodes, count_overlaps(key, response, overlaps))


def running_f1(documents: Iterable[Sequence[np.ndarray]]) -> float:
    """The mean over documents of their prefixes' mean F1, from the counts of each prefix.

    A prefix with no gold mention is left out, since even a perfect answer to it scores 0. So is a
    document that has only such prefixes.
    """
    scorable = ([row for row in prefixes if row[_KEY_MENTIONS]] for prefixes in documents)
    means = [f1_scores(rows)["f1"].mean() for rows in scorable if rows]
    return float(np.mean(means)) if means else 0.0
