"""The shipped models, `adapt` and the eight strategies, against the first release's own trials.

Another CPU rounds differently, and may swap two spans that nearly tie. So each cycle starts from
the stored labels, and a difference cannot grow.
"""

from functools import cache

import pytest
import torch

from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.models.store import read_model
from coref.settings import TrainingSettings
from ray_jobs.cells.active import cycle_records
from ray_jobs.tracking.reader import read_steps, read_sweep
from ray_jobs.tracking.store import open_store
from sweeps.results.plans import settings_of

STRATEGIES = "random random-ment ment-ent clust-ent cond-ent joint-ent li-clust-ent whole-doc"


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    """As the stored trials were encoded."""
    without = {**torch.cpu.get_capabilities(), "avx512_bf16": False}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: without)


@cache
def simulation(model):
    return Simulation(read_model(model).load(), load_corpus("sample-quiz").split(0))


@pytest.mark.parametrize(
    ("sweep", "strategy"),
    [
        *(("finished", name) for name in STRATEGIES.split()),
        ("c2f", "ment-ent"),
        ("c2f", "li-clust-ent"),
    ],
)
def test_each_cycle_asks_and_scores_as_it_did(stored, sweep, strategy):
    (run,) = (run for run in read_sweep(sweep).runs if run.params.get("strategy") == strategy)
    assert read_model(run.tags["model"]).fingerprint == run.params["model_hash"]
    records = cycle_records(read_steps(open_store(), run))
    assert len(records) == 3
    for then in records:
        now = next(simulation(run.tags["model"]).run(settings_of(run), records[: then.cycle]))
        swapped = len(set(then.labels) - set(now.labels))
        assert len(now.labels) == len(then.labels)
        assert swapped <= 2
        assert now.evaluation.scores == pytest.approx(
            then.evaluation.scores, abs=0.01 + 0.02 * swapped
        )
        assert swapped or (now.words_read, now.kinds) == (then.words_read, then.kinds)


def test_the_ceiling_is_what_it_was(stored):
    (run,) = (run for run in read_sweep("finished").runs if run.kind == "ceiling")
    scores = simulation("default").ceiling(TrainingSettings(epochs=1)).scores
    assert scores["f1"] == pytest.approx(run.curve[0]["f1"], abs=0.02)
