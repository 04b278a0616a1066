"""MUC, B³, CEAF-φ4 and mention detection, as the official CoNLL scorer (v8.01) computes them.

A document is reduced to sixteen counts. Counts add up over documents, so a corpus, or any
resampling of one, is scored by summing rows.

>>> counts = count([[(0, 0), (2, 2), (5, 6)]], [[(0, 0), (2, 2)], [(5, 6)]])
>>> round(float(f1_scores(counts)["muc_f1"]), 3)
0.667
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from coref.document import Span

METRICS = ("muc", "bcubed", "ceafe", "mention")
COUNT_COLUMNS = tuple(
    f"{metric}_{measure}_{part}"
    for metric in METRICS
    for measure in ("precision", "recall")
    for part in ("numerator", "denominator")
)

_Pair = tuple[int, int]  # a key cluster's index, and a response cluster's


def count(
    key_clusters: Iterable[Collection[Span]],
    response_clusters: Iterable[Collection[Span]],
    singletons: bool = True,
) -> np.ndarray:
    """One document's `COUNT_COLUMNS`. Without `singletons`, clusters of one mention are ignored."""
    key = _cluster_of_span(key_clusters, singletons)
    response = _cluster_of_span(response_clusters, singletons)
    key_sizes, response_sizes = Counter(key.values()), Counter(response.values())
    overlaps = Counter((index, response[span]) for span, index in key.items() if span in response)
    return count_overlaps(key_sizes, response_sizes, overlaps)


def count_overlaps(
    key_sizes: Mapping[int, int], response_sizes: Mapping[int, int], overlaps: Mapping[_Pair, int]
) -> np.ndarray:
    """`COUNT_COLUMNS` from the clusters' sizes, and the mentions that each pair has in common."""
    in_key, in_response = sum(key_sizes.values()), sum(response_sizes.values())
    mentions = sum(overlaps.values())
    links = mentions - len(overlaps)
    precision = sum(size * size / response_sizes[j] for (_, j), size in overlaps.items())
    recall = sum(size * size / key_sizes[i] for (i, _), size in overlaps.items())
    aligned = _best_alignment(
        {(i, j): 2 * size / (key_sizes[i] + response_sizes[j]) for (i, j), size in overlaps.items()}
    )
    by_metric = [
        (links, in_response - len(response_sizes), links, in_key - len(key_sizes)),
        (precision, in_response, recall, in_key),
        (aligned, len(response_sizes), aligned, len(key_sizes)),
        (mentions, in_response, mentions, in_key),
    ]
    return np.array(by_metric, dtype=np.float64).ravel()


def precision_recall_f1(counts: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For counts of shape (..., 16), three arrays of shape (..., 4), in the order of `METRICS`."""
    table = np.asarray(counts, dtype=np.float64)
    table = table.reshape(*table.shape[:-1], len(METRICS), 4)
    precision = _ratio(table[..., 0], table[..., 1])
    recall = _ratio(table[..., 2], table[..., 3])
    return precision, recall, _ratio(2 * precision * recall, precision + recall)


def f1_scores(counts: ArrayLike) -> dict[str, np.ndarray]:
    """Each metric's F1, and their CoNLL average as `f1`, for summed counts of shape (..., 16)."""
    f1 = precision_recall_f1(counts)[2]
    by_metric = {f"{metric}_f1": f1[..., index] for index, metric in enumerate(METRICS)}
    return {"f1": f1[..., :3].mean(axis=-1), **by_metric}


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator != 0)


def _cluster_of_span(clusters: Iterable[Collection[Span]], singletons: bool) -> dict[Span, int]:
    owners: dict[Span, int] = {}
    for index, cluster in enumerate(clusters):
        if singletons or len(cluster) > 1:
            for span in cluster:
                owners.setdefault(span, index)
    return owners


def _best_alignment(similarity: dict[_Pair, float]) -> float:
    """The greatest total similarity of a one-to-one matching of clusters."""
    total = 0.0
    for pairs in _connected_groups(similarity):
        keys, responses = map(set, zip(*pairs, strict=True))
        if len(keys) == 1 or len(responses) == 1:
            total += max(similarity[pair] for pair in pairs)
        else:
            total += sum(similarity[pair] for pair in _best_pairs(pairs, similarity))
    return total


def _best_pairs(pairs: list[_Pair], similarity: dict[_Pair, float]) -> list[_Pair]:
    """The pairs of the best matching, found in memory that is proportional to their number."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in zip(*pairs, strict=True))
    if rows.max() > columns.max():
        rows, columns = columns, rows
    # SciPy matches every row, so each gets a spare column that stands for no match. It takes a
    # weight of 0 for no edge, so every weight is raised by 1.
    spare = np.arange(rows.max() + 1)
    weights = 1 + np.r_[[similarity[pair] for pair in pairs], np.zeros(len(spare))]
    places = np.array([np.r_[rows, spare], np.r_[columns, columns.max() + 1 + spare]], np.int32)
    _, matched = min_weight_full_bipartite_matching(csr_array((weights, places)), maximize=True)
    return list(compress(pairs, matched[rows] == columns))


def _connected_groups(pairs: Iterable[_Pair]) -> Iterator[list[_Pair]]:
    """Group the pairs that compete for a cluster, directly or not, to align each group alone."""
    responses_of, keys_of = defaultdict(list), defaultdict(list)
    for i, j in pairs:
        responses_of[i].append(j)
        keys_of[j].append(i)
    for first in list(responses_of):
        group, waiting = [], [first]
        while waiting:
            i = waiting.pop()
            for j in responses_of.pop(i, ()):
                group.append((i, j))
                waiting.extend(keys_of.pop(j, ()))
        if group:
            yield group
