import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from coref.active.simulation import Simulation
from coref.corpora import load_corpus
from coref.errors import SettingsError
from coref.models.store import read_model
from coref.settings import FineTuning
from ray_jobs.cells.protocol import Step
from ray_jobs.cells.workspace import Workspace
from ray_jobs.cluster.resources import Allocation
from ray_jobs.tracking.reader import StoredSweep
from sweeps.cli.app import main
from sweeps.specs.active import ActiveSpec
from sweeps.specs.loading import load_spec
from sweeps.tuning.candidates import plan_search
from sweeps.tuning.outcome import _spec_text
from sweeps.tuning.spec import TuneSpec

pytestmark = pytest.mark.slow


@pytest.fixture
def planned(tmp_path, small_model):
    def planned(text):
        path = tmp_path / "search.yaml"
        path.write_text(f"domains: sample-quiz\nmodel: {small_model}\n{text}")
        return plan_search(load_spec(TuneSpec, str(path), {}).spec)

    return planned


def steps(cell, history=()):
    inputs = {need.key: need.value for need in cell.needs}
    events = cell.steps(Workspace(inputs.get, Allocation(1, 0)), history, ())
    return [event for event in events if isinstance(event, Step)]


def test_no_seed_s_split_holds_a_test_document(planned):
    tuning = planned("seeds: 5")
    test = set(load_corpus("sample-quiz").split(0).evaluation)
    splits = [stage.split.value for _, stage in tuning.planned.cells[0].stages]
    assert not any(test & {*split.pool, *split.dev, *split.evaluation} for split in splits)
    dev = {document for split in splits for document in split.evaluation}
    assert not any(dev & set(load_corpus("sample-quiz").split(s).evaluation) for s in range(20))
    assert tuning.dev_mentions == sum(len(c) for document in dev for c in document.clusters)


def test_a_candidate_is_scored_at_equal_hours_over_seeds_and_resumes(planned, small_model):
    tuning = planned(
        "seeds: 2\nhours: 0.25\nfine_tuning: adapt\nspace: {k: [7], link_freedom: [2]}"
    )
    cell = tuning.planned.steering(StoredSweep("search")).prepare(tuning.planned.cells[1])
    assert (cell.settings.k, cell.settings.fine_tuning.link_freedom) == (7, 2)
    found, expected = steps(cell), []
    for seed, stage in cell.stages:
        simulation = Simulation(read_model(small_model).load(), stage.split.value)
        records = list(simulation.run(cell.settings.model_copy(update={"seed": seed, "spans": 42})))
        hours = [(32 * record.spans + 0.13 * record.words_read) / 3600 for record in records]
        expected.append(
            np.interp([0.125, 0.25], hours, [r.evaluation.scores["f1"] for r in records])
        )
    assert [found[rung].metrics["dev_f1"] for rung in (2, 5)] == pytest.approx(np.mean(expected, 0))
    assert [s.metrics for s in steps(replace(cell), found[:2])] == [s.metrics for s in found[2:]]


def test_the_winner_s_spec_has_its_values_and_the_search_s_other_keys(planned, tmp_path):
    search = planned("hours: 2\nword_seconds: 1\nspace: {m: [1, all], link_freedom: [2]}")
    values = json.dumps({"m": None, "link_freedom": 2.0})
    best = SimpleNamespace(tags={"values": values}, curve=[{"dev_f1": 0.5}])
    (tmp_path / "best.yaml").write_text(_spec_text(search, best))
    spec = load_spec(ActiveSpec, str(tmp_path / "best.yaml"), {}).spec
    wanted = {"m": None, "fine_tuning": FineTuning(link_freedom=2)}
    assert list(spec.trial_settings(spec.domains[0])) == [search.base.model_copy(update=wanted)]
    assert (spec.hours, spec.word_seconds, spec.evaluate_on) == (2, 1, "test")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("evaluate_on: test", "evaluate_on"),
        ("k: [10, 20]", "under `space`"),
        ("spans: 10\nhours: 1", "not both"),
        ("space: {}", "empty"),
        ("space: {link_fredom: [1]}", "did you mean `link_freedom`"),
        ("space: {k: {low: 1, hihg: 5}}", "did you mean `high`"),
        ("space: {k: {low: 5, high: 5}}", "line 3.*below high"),
        ("space: {k: {low: 0, high: 5}}", "`k` should be greater than 0"),
        ("space: {k: {low: 1.5, high: 5}}", "`k` should be a valid integer"),
        ("space: {link_freedom: [-1, 1]}", "link_freedom"),
        ("space: {dropout: [0.1, 0.2]}", "unless the method is `gradient`"),
    ],
)
def test_a_bad_search_is_refused(planned, text, message):
    with pytest.raises(SettingsError, match=message):
        planned(text)


@pytest.mark.parametrize(
    ("space", "methods"),
    [("", {"head"}), ("space: {method: [head, adapt], link_freedom: [2]}", {"head", "adapt"})],
)
def test_the_freedoms_of_head_are_searched(planned, space, methods):
    plan = planned(f"trials: 2\n{space}").planned
    search = plan.steering(StoredSweep("search"))
    given, *recipes = (search.prepare(cell).settings.fine_tuning for cell in plan.cells)
    assert given == FineTuning(method="head")
    assert {recipe.method for recipe in recipes} == methods
    assert all(recipe.link_freedom != 1 for recipe in recipes)


@pytest.mark.parametrize("preset", ["demo", "litbank"])
def test_the_presets_load(preset):
    assert "strategy" in load_spec(TuneSpec, preset, {}).spec.space.dimensions()


def test_a_small_space_is_tried_once(planned):
    plan = planned("space: {strategy: [ment-ent, random-ment], k: {low: 4, high: 6}}").planned
    search = plan.steering(StoredSweep("search"))
    settings = [search.prepare(cell).settings for cell in plan.cells[1:]]
    assert len(set(settings)) == len(settings) == 6


def test_models_and_recipes_are_searched(planned, train_small):
    c2f = train_small("c2f")
    tuning = planned(
        f"space: {{model: [{c2f}, default], fine_tuning: [threshold, adapt(link_freedom=3)]}}"
    )
    search = tuning.planned.steering(StoredSweep("search"))
    found = {
        (
            cell.stages[0][1].source.model.value.fingerprint,
            cell.settings.fine_tuning,
        ): cell.description.chosen
        for cell in map(search.prepare, tuning.planned.cells[1:])
    }
    assert len(found) == 4
    assert {chosen["source"] for chosen in found.values()} == {c2f.name, "general"}
    assert found[read_model(c2f).fingerprint, FineTuning(method="adapt", link_freedom=3)] == {
        "model": c2f.name,
        "source": c2f.name,
        "fine_tuning": "adapt(link_freedom=3.0)",
    }


def test_a_flag_with_several_values_is_searched(capsys, without_samples):
    assert (
        main(
            [
                "tune",
                "--model",
                "ontonotes-rules",
                "ontonotes-rules-c2f",
                "--fine-tuning",
                "adapt",
                "threshold",
                "--dry-run",
            ]
        )
        == 0
    )
    assert "5 cells" in capsys.readouterr().out
