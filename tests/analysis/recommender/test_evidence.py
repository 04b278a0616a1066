import gzip
import json
import math

import numpy as np
import pandas as pd
import pytest

from analysis import EvidenceError
from analysis.curves.budget import Budget
from analysis.recommender.adviser import Adviser, ask
from analysis.recommender.evidence import pools
from analysis.recommender.files import own_folder, read_evidence, shipped_evidence
from analysis.recommender.migrations import RELEASED_MODELS
from benchmarks.evidence import CAPS, SWEEPS
from coref.active.records import METHOD_VERSION
from tests.analysis.recommender.made_up import MODEL, domain, evidence_file, pooled, probe

ONE = {"a": domain("a")}


def test_a_file_comes_back_as_it_was_saved(tmp_path):
    saved = evidence_file(ONE, {("a", "ment-ent"): 0.1}, noise=0.01, name="my sweep/é")
    path = saved.save(tmp_path)
    assert path.parent == tmp_path
    assert read_evidence(path) == saved


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:-20], "damaged"),
        (lambda content: b"", "damaged"),
        (lambda content: gzip.compress(b"[]"), "damaged"),
        (lambda content: gzip.compress(b'{"format_version": 4}'), "newer corefsweep"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, change, message):
    path = evidence_file(ONE, {("a", "ment-ent"): 0.1}).save(tmp_path)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(EvidenceError, match=message):
        read_evidence(path)


def test_other_models_and_methods_are_not_pooled():
    first = evidence_file(ONE, {("a", "ment-ent"): 0.1})
    model = evidence_file(
        ONE, {("a", "random"): 0.9}, model=MODEL.model_copy(update={"hash": "other"})
    )
    method = evidence_file(
        ONE, {("a", "joint-ent"): 0.9}, method=first.method | {"annotator_error": 0.1}
    )
    assert pools([method, first, model, first]) == [[first, first], [model], [method]]


def test_a_shipped_model_s_sweeps_are_found_by_name_and_its_weights_kept_apart(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("COREFSWEEP_HOME", str(tmp_path))
    for name, gain in (("before", 0.1), ("today", 0.2)):
        model = MODEL.model_copy(update={"hash": name, "name": "characters"})
        evidence_file(ONE, {("a", "badge"): gain}, name=name, model=model).save(own_folder())
    adviser = Adviser("characters")
    gains = {name: adviser.about_domain(name, ask()).expected_gain for name in adviser.domains}
    assert gains == {"a": 0.1, "a@today": 0.2}


def test_an_older_file_keeps_the_recipe_and_the_model_that_were_the_defaults(tmp_path):
    method = {"version": 1, "fine_tuning": {"link_freedom": 2.0}}
    for name, stored, recipe in (
        ("pilot [default]", {"version": 1}, {"method": "adapt"}),
        ("pilot [default, 10% error]", method, {"method": "adapt", "link_freedom": 2.0}),
    ):
        saved = evidence_file(ONE, {("a", "ment-ent"): 0.1}, name=name, method=stored)
        content = json.loads(saved.model_dump_json(exclude={"model"})) | {"format_version": 2}
        content["model"] = MODEL.model_dump(exclude={"name"}) | {
            "hash": next(iter(RELEASED_MODELS))
        }
        (path := tmp_path / "old.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))
        file = read_evidence(path)
        assert file.model.name == "general"
        assert file.method["fine_tuning"] == file.spec["fine_tuning"] == recipe
        assert file.sweep == name.replace("default", "ontogum-icoref")


def test_a_recipe_is_pooled_only_with_itself_and_its_parameters():
    def tuned(strategy, **recipe):
        method = {"version": 1, "fine_tuning": {"method": "threshold", **recipe}}
        return evidence_file(ONE, {("a", strategy): 0.1}, method=method, seeds=5 - len(recipe))

    files = [tuned("ment-ent"), tuned("badge", parameters={"x": 1}), tuned("random")]
    plans = pooled(*pools(files)[0]).plans("a", ask())
    assert [(each.plan.strategy, each.plan.fine_tuning) for each in plans] == [
        ("ment-ent", "threshold"),
        ("random", "threshold"),
    ]
    assert files[1].departures == ["fine_tuning threshold with parameters of its own"]


def test_stored_corrections_are_charged():
    file = evidence_file(ONE, {("a", "ment-ent(correct=true)"): 0.1})
    file.trials["corrections"] = [spans // 2 for spans in file.trials["spans"]]
    hours = pooled(file).plans("a", ask())[0].end("hours")
    assert hours == pytest.approx((100 * 32 + 50 * 8 + 1000 * 0.13) / 3600)


def test_a_repeated_cell_counts_once_and_other_data_is_kept_apart():
    long = evidence_file(ONE, {("a", "ment-ent"): 0.2}, budget=200)
    short = evidence_file(ONE, {("a", "ment-ent"): 0.1})
    changed = evidence_file({"a": domain("a", data="new")}, {("a", "ment-ent"): 0.3}, name="mine")
    evidence = pooled(long, short, changed)
    assert list(evidence.domains) == ["a", "a@mine"]
    assert evidence.table.groupby("domain").size().tolist() == [5 * 5, 5 * 3]


def test_curves_are_read_between_cycles_and_never_past_the_end():
    evidence = pooled(evidence_file(ONE, {("a", "ment-ent"): 0.1, ("a", "whole-doc"): 0.1}))
    # A queried span takes 30 + 10 * 0.6 s, and a marked one 12 + 6 s.
    costs = {"span_seconds": 30, "word_seconds": 0.6, "mention_seconds": 12}

    def at(name, amount, unit, singletons=None):
        plans = evidence.plans("a", ask(singletons=singletons, **costs))
        return [curves.mean_at(curves[name], Budget(amount, unit)) for curves in plans]

    assert at("f1", 75, "spans") == pytest.approx([0.475, 0.475])
    assert at("f1", 75, "spans", singletons=False) == pytest.approx([0.4375, 0.4375])
    assert at("f1", 0.8, "hours") == pytest.approx([0.48, 0.5])
    assert at("hours", 0.8, "hours") == pytest.approx([0.8, 0.5])
    assert at("f1", 5000, "spans") == pytest.approx([0.5, 0.5])


def test_the_shipped_evidence_is_the_whole_of_its_sweeps_from_today_s_sources_and_learner():
    files = shipped_evidence()
    assert {file.sweep.split()[0] for file in files} == SWEEPS.keys()
    for name, spec in SWEEPS.items():
        own = [file for file in files if file.sweep.split()[0] == name]
        table = pd.concat(file.trial_table() for file in own)
        seeds = table.query("cycle == 0").groupby(["domain", "strategy", "k", "m"]).size()
        axes = (np.atleast_1d(spec[axis]) for axis in ("domains", "strategies", "k", "m"))
        assert (len(seeds), set(seeds)) == (math.prod(map(len, axes)), {3})
        assert np.isfinite(table["f1"]).all()
    for file in files:
        assert (file.version, file.model.is_replaced) == (METHOD_VERSION, False)
        assert "/" not in json.dumps(file.spec)


def test_the_shipped_domains_are_independent_corpora_with_a_probe_for_each_seed(adviser):
    known = {name: adviser.domains[name].domains[name] for name in CAPS}
    assert len({each.corpus for each in known.values()}) == len(known) >= 18
    assert len({each.language for each in known.values()}) >= 6
    for name, each in known.items():
        source = adviser.domains[name].fitting_plans(name, ask())[0].plan.model
        assert len({probe.signals(source, each.singletons) for probe in each.probes.values()}) == 3


def test_two_sweeps_of_a_domain_keep_what_each_source_learned_from_its_probe():
    files = [
        evidence_file({"a": domain("a", probes={0: probe(**{name: 0.5})})}, {("a", "badge"): 0.1})
        for name in ("one", "two")
    ]
    assert pooled(*files).domains["a"].probes == {0: probe(one=0.5, two=0.5)}
