from itertools import product

import numpy as np
import pytest

from coref.active.learner import Learner
from coref.active.strategies.selection import select
from coref.active.strategies.uncertainty import conditional_entropy, deciding_scores, joint_entropy
from coref.corpora import load_corpus
from coref.models.store import read_model
from coref.settings import TrialSettings


@pytest.mark.parametrize("formula", [conditional_entropy, joint_entropy])
def test_ruling_spans_out_never_changes_the_picks(small_model, formula):
    model = read_model(small_model).load()
    model.mention_output.bias.data -= 3  # In these dense texts, most candidates would count.
    texts = [document.text for document in load_corpus("sample-quiz").split(0).pool]
    learner = Learner(model, texts)
    labelled = learner.score(model, np.zeros((0, 3), dtype=int)).spans[::7]
    pool, skipped = learner.score(model, labelled), []
    full = formula(pool.mention_probability, pool.cluster_entropy)
    for k, m, rule in product((1, 20, 5000), (1, 3, 99, None), ("top-spans", "first-distinct")):
        settings = TrialSettings(m=m, document_rule=rule)
        some = deciding_scores(pool, formula, k, settings)
        picks = [select(pool.spans, s, k, settings, np.random.default_rng(0)) for s in (some, full)]
        assert picks[0].tolist() == picks[1].tolist()
        skipped.append(np.isneginf(some).mean())
    assert max(skipped) > 0.1
