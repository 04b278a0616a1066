"""BADGE and core-set against versions that recompute every distance at every pick."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from coref.active.answers import Answers
from coref.active.learner import Learner
from coref.active.loop import Loop
from coref.active.records import Label
from coref.active.strategies.diversity import badge, core_set
from coref.corpora import load_corpus
from coref.models.store import read_model
from coref.settings import TrialSettings

cases = given(st.integers(0, 999), st.integers(1, 40), st.sampled_from([1, 2, 4, None]))


def made_up(seed, labelled=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(30, 5))
    return SimpleNamespace(
        spans=np.column_stack([np.sort(random.integers(6, size=30)), *[np.arange(30)] * 2]),
        span_embeddings=points,
        gradient_embeddings=points,
        labelled_embeddings=random.normal(size=(labelled, 5)),
    )


def plain(pool, centres, batch, k, m, pick):
    while len(batch) < k:
        read = {pool.spans[row, 0] for row in batch}
        rows = [
            r for r in range(30) if r not in batch and (len(read) != m or pool.spans[r, 0] in read)
        ]
        if not rows:
            break
        every = [*centres, *pool.span_embeddings[batch]]
        distances = [min(((pool.span_embeddings[r] - c) ** 2).sum() for c in every) for r in rows]
        batch.append(rows[pick(np.array(distances))])
    return batch


@cases
def test_core_set_takes_the_farthest_span_each_time(seed, k, m):
    pool = made_up(seed, labelled=3)
    expected = plain(pool, pool.labelled_embeddings, [], k, m, np.argmax)
    assert core_set(pool, k, m, np.random.default_rng(0)) == expected


@cases
def test_badge_draws_in_proportion_to_squared_distance(seed, k, m):
    pool, random = made_up(seed), np.random.default_rng(seed)
    longest = int(np.linalg.norm(pool.gradient_embeddings, axis=1).argmax())
    expected = plain(pool, [], [longest], k, m, lambda d: random.choice(len(d), p=d / d.sum()))
    assert badge(pool, k, m, np.random.default_rng(seed)) == expected


@pytest.mark.parametrize("strategy", [badge, core_set])
def test_identical_spans_still_fill_a_batch(strategy):
    pool = made_up(0)
    pool.span_embeddings[:] = 0
    assert len(set(strategy(pool, 30, None, np.random.default_rng(0)))) == 30


SEEN = []


def spy(pool, k, m, random):
    SEEN.append(pool)
    return [0]


def test_the_pool_s_gradients_are_autograd_s_and_its_costs_charge_reading_once(small_model):
    model = read_model(small_model).load()
    texts = [document.text for document in load_corpus("sample-quiz").documents[:2]]
    learner = Learner(model, texts)
    everything = learner.score(model, np.zeros((0, 3), dtype=int))
    document, *span = everything.spans[8].tolist()
    label = Label(document=document, span=span, answer="not-mention")
    loop = Loop({"": learner}, TrialSettings(strategy=f"{__name__}:spy"), Answers((label,)))
    loop.model = model  # So that the embeddings are still the source's.
    loop.query(1, cycle=1)
    pool = SEEN.pop()

    assert pool.labels == (label,)
    assert pool.labelled_embeddings == pytest.approx(everything.embeddings()[[8]])
    for row in range(0, len(pool.spans), 9):
        layer = torch.nn.Linear(pool.span_embeddings.shape[1], 1)
        layer.load_state_dict(model.mention_output.state_dict())
        logit = layer(torch.from_numpy(pool.span_embeddings[row]))
        torch.nn.functional.binary_cross_entropy_with_logits(logit, (logit > 0).float()).backward()
        gradient = torch.cat([layer.weight.grad[0], layer.bias.grad])
        assert pool.gradient_embeddings[row] == pytest.approx(gradient, abs=1e-4)
        number, _, end = pool.spans[row]
        unread = max(0, end - span[1]) if number == document else end + 1
        assert pool.seconds[row] == pytest.approx(32 + 0.13 * unread)
