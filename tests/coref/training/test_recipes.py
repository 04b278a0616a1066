"""What each built-in recipe moves, and how far."""

import gc
from dataclasses import replace

import pytest
import torch

from coref.active.evaluator import Evaluator
from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.models.store import Origin, read_model, save_model
from coref.settings import FineTuning, TrialSettings
from coref.training import built_in
from sweeps.specs.choices import read_recipe, recipe_name
from tests.coref.encoding.test_quick import needs_avx2

pytestmark = pytest.mark.slow

LINKER = ("linker.", "spans.link_")


@pytest.fixture(scope="module")
def split():
    return load_corpus("sample-quiz").split(0)


@pytest.fixture(scope="module")
def general():
    return read_model("general").load()


def trial(source, split, recipe="head", strategy="random-passages", spans=60):
    """The model after one cycle, and the scores before and after it."""
    simulation, tuning = Simulation(source, split), read_recipe(recipe)
    settings = TrialSettings(strategy=strategy, k=spans, spans=spans, m=None, fine_tuning=tuning)
    records = list(simulation.run(settings))
    return simulation.rebuild(settings, records), *(r.evaluation.scores for r in records)


def changes(source, model):
    after = model.state_dict()
    every = {name: after[name] - weight for name, weight in source.state_dict().items()}
    return {name: change for name, change in every.items() if change.any()}


def test_head_is_the_recipe_wherever_none_is_named():
    assert TrialSettings().fine_tuning == FineTuning(method="head")
    assert recipe_name(read_recipe({"link_freedom": 2})) == "head(link_freedom=2.0)"
    assert read_recipe("encoder(link_freedom=4)") == FineTuning(method="encoder", link_freedom=4)
    assert read_recipe("encoder").trains_encoder and not read_recipe("head").trains_encoder


@pytest.mark.parametrize("strategy", ["random-passages", "ment-ent"])
def test_head_moves_a_source_with_other_guidelines_far(split, strategy):
    source = read_model("ontonotes-rules").load()
    model, before, after = trial(source, split, strategy=strategy, spans=200)
    assert after["f1"] > before["f1"] + 0.08
    wanted = {"spans.projection.weight", "spans.combine.weight", "linker.product_term.weight"}
    assert wanted <= changes(source, model).keys()
    assert not changes(source, read_model("ontonotes-rules").load())


def test_labels_that_agree_with_the_source_leave_it_as_it_is(general, split):
    predicted = general.predict([document.text for document in split.pool])
    own = (replace(d, clusters=found) for d, found in zip(split.pool, predicted, strict=True))
    model, before, after = trial(general, replace(split, pool=tuple(own)), strategy="whole-doc")
    assert model.spans is general.spans and not changes(general, model)
    assert after == before


def test_a_fit_keeps_the_share_of_its_change_that_the_errors_earn(general, split, monkeypatch):
    def with_share(share):
        monkeypatch.setattr(built_in, "kept_share", lambda errors: share)
        return changes(general, trial(general, split, spans=20)[0])

    whole, part = with_share(1.0), with_share(0.25)
    for name, change in whole.items():
        torch.testing.assert_close(part[name], change / 4, atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("recipe", "moved"),
    [
        ("threshold", {"mention_output.bias"}),
        ("adapt(mention_freedom=0,link_freedom=0)", {"mention_output.bias"}),
        ("adapt(link_freedom=0)", {"mention_output.bias", "mention_output.weight"}),
        (
            "adapt",
            {f"{x}.{y}" for x in ("mention_output", "linker.output") for y in ("weight", "bias")},
        ),
    ],
)
def test_the_last_layers_move_over_the_source_s_own_span_scorer(general, split, recipe, moved):
    model, *_ = trial(general, split, recipe)
    assert changes(general, model).keys() == moved
    assert model.spans is general.spans and not general.spans.training


@pytest.mark.parametrize(
    ("recipe", "strategy", "moves_linker"),
    [
        ("head(mention_freedom=0)", "random-passages", True),
        ("head(link_freedom=0)", "random-passages", False),
        ("head", "mentions-only", False),
    ],
)
def test_a_part_with_no_freedom_or_no_labels_stays(general, split, recipe, strategy, moves_linker):
    model, *_ = trial(general, split, recipe, strategy, spans=30)
    assert {name.startswith(LINKER) for name in changes(general, model)} == {moves_linker}


def test_more_freedom_moves_the_linker_further(general, split):
    tight, free = (
        changes(general, trial(general, split, f"head(link_freedom={x})", spans=30)[0])
        for x in (0.25, 4)
    )
    name = "linker.product_term.weight"
    assert free[name].norm() > 2 * tight[name].norm()


@pytest.mark.parametrize("quick", [False, pytest.param(True, marks=needs_avx2)])
def test_encoder_saves_only_its_updates_and_its_file_scores_the_same(small_model, tmp_path, quick):
    source = read_model(small_model).with_features(quick).load()
    split = load_corpus("sample-dialogue").split(0).scored_on(2, seed=0)
    model, before, after = trial(source, replace(split, pool=split.pool[:2]), "encoder")
    assert after["f1"] > before["f1"] + 0.05
    weights = model.features.weights
    assert {name.split(".")[2] for name in weights} == {"1", "2", "3", "4"}
    assert {(name.rpartition(".")[2], min(w.shape)) for name, w in weights.items()} == {
        ("down", 16), ("up", 16)
    }  # fmt: skip

    evaluator, folder = Evaluator(split.evaluation, True), model.features._cache.folder
    text = evaluator.texts[0]
    assert (model.features(text) - source.features(text)).abs().max() > 0.1
    save_model(model, tmp_path / "tuned", Origin(trained_on="private"))
    assert folder.exists()
    del model
    gc.collect()
    assert not folder.exists()
    loaded = read_model(tmp_path / "tuned").load()
    assert loaded.settings.encoder.quick == quick
    assert evaluator.score(loaded.predict(evaluator.texts)).scores == after
