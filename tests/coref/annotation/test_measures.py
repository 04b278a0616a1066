import math

import numpy as np
import pytest

from coref.annotation.measuring.accuracy import ALLOWANCE, gain, measure, passage_row, score, within
from coref.annotation.measuring.timing import fit_times
from coref.annotation.storage.events import Batch, Prediction
from coref.annotation.storage.ledger import StoredReply
from coref.annotation.tasks import PassageReply, SpanReply, Task

KEY = tuple(tuple((word, word) for word in range(first, 20, 4)) for first in range(4))


def response(random, accuracy):
    """Each mention is in its own entity with this probability, and otherwise in any."""
    clusters = [[] for _ in KEY]
    for own, cluster in enumerate(KEY):
        for span in cluster:
            clusters[own if random.random() < accuracy else random.integers(4)].append(span)
    return tuple(tuple(cluster) for cluster in clusters if cluster)


def test_a_passage_s_score_is_lowered_by_the_reach_of_the_model_s_entities():
    clusters, outside = within(
        Task(0, 4, 9), [((0, 0), (4, 4), (9, 9), (12, 12)), ((5, 6),), ((1, 1),)]
    )
    assert (clusters, outside) == ((((4, 4), (9, 9)), ((5, 6),)), round(math.log(2), 3))
    rows = np.array([passage_row(clusters, clusters, outside, True)] * 3)
    assert score(rows).value == pytest.approx(1 - ALLOWANCE * outside / 2)


def test_intervals_cover_the_population_s_figures():
    random = np.random.default_rng(0)
    accuracies = random.uniform(0.4, 0.9, 300)
    before, after = (
        np.array([passage_row(KEY, response(random, a + more), 0, True) for a in accuracies])
        for more in (0, 0.1)
    )
    f1, gained = score(after).value, gain(before, after).value
    samples = random.integers(300, size=(300, 8))
    scores, gains = (
        [score(after[s]) for s in samples],
        [gain(before[s], after[s], 0) for s in samples],
    )
    assert 0.85 < np.mean([low < f1 < high for _, low, high in scores]) < 0.99
    assert 0.8 < np.mean([low < gained < high for _, low, high in gains]) < 0.95


@pytest.mark.parametrize(
    ("hours", "last", "stopped"), [(40, 0.6, True), (40, 1, False), (1, 0.6, False)]
)
def test_labels_stop_paying_when_even_the_top_of_the_gain_is_small(hours, last, stopped):
    random, tasks = np.random.default_rng(0), [Task(n, 0, 19, "held-out") for n in range(20)]

    def batch(share, accuracy):
        found = (
            Prediction(
                task=t,
                source=response(random, 0.2),
                adapted=response(random, accuracy),
                outside=(0, 0),
            )
            for t in tasks
        )
        return Batch(
            size=1, budget=1, labels=int(400 * share), hours=hours * share, predictions=tuple(found)
        )

    batches = [batch(0, 0.2), batch(0.25, 0.3), batch(0.5, 0.6), batch(0.75, last), batch(1, last)]
    measured = measure(dict.fromkeys(tasks, KEY), batches, True)
    assert (measured.recent.hours, measured.recent.has_stopped_paying) == (hours / 2, stopped)
    assert [point.labels for point in measured.curve] == [0, 100, 200, 300, 400]
    assert measured.gain.low > 0
    assert measure(dict.fromkeys(tasks[:2], KEY), batches, True) is None


def test_time_is_divided_between_labelling_and_reading():
    random = np.random.default_rng(0)
    steps = random.integers(0, 150, 200)
    entries = [
        StoredReply(SpanReply(document=0, span=(place, place), answer="skip"), "", 1, 0, seconds)
        for seconds, place in zip(
            [*(9 + 0.2 * steps + random.normal(size=200)), 3000],
            [*(steps.cumsum() - 1).tolist(), 0],
            strict=True,
        )
    ]
    timing = fit_times(entries, 0.13)
    assert (timing.label_seconds, timing.word_seconds) == pytest.approx((9, 0.2), rel=0.05)
    assert (timing.answers, timing.price) == (200, "span_seconds")
    assert fit_times(entries[:5], 0.13) is None

    links = [((word, word), None) for word in range(10)]
    tasks = [Task(0, first, first + 99, "passage") for first in (0, 500, 900)]
    passages = [
        StoredReply(PassageReply(task=t, answer="confirmed", links=links), "", 1, 0, 73)
        for t in tasks
    ]
    timing = fit_times(passages, 0.13)
    assert (timing.price, timing.label_seconds) == ("mention_seconds", pytest.approx(6))
