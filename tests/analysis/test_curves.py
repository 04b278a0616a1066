import json
import re

import numpy as np
import pandas as pd
import pytest

from analysis import TableError, compare_plans, compare_strategies
from analysis.curves.caveats import caveats
from analysis.curves.documents import RESAMPLES, resample_documents
from analysis.curves.domain import domains
from analysis.curves.standings import Comparison
from analysis.tables.tidy import tidy
from coref.errors import SettingsError
from coref.metrics import f1_scores
from tests.analysis.synthetic import curves, document_counts, grid, sweep


def domain_of(table):
    [domain] = domains(tidy(table))
    return domain


def caveats_of(table):
    domain = domain_of(table)
    return " ".join(caveats(domain, Comparison(domain.plans, domain.budget())))


def test_a_worked_summary():
    results = {
        "a": [[0.4, 0.5, 0.60], [0.2, 0.4, 0.44], [0.3, 0.3, 0.52]],
        "random-ment": [[0.4, 0.4, 0.58], [0.2, 0.2, 0.41], [0.3, 0.3, 0.48]],
    }
    leader, baseline = compare_strategies(curves(results, ceiling_f1=0.74)).itertuples()
    assert (leader.strategy, leader.spans) == ("a", 20)
    assert (leader.final_f1, leader.gain, leader.gap_closed) == pytest.approx((0.52, 0.22, 0.5))
    assert leader.area == pytest.approx((0.3 + 2 * 0.4 + 0.52) / 4)
    assert leader.over_baseline_high == pytest.approx(0.03 + 4.302653 * 0.01 / 3**0.5)
    assert leader.chance_over_baseline == pytest.approx(1 - 0.035099 / 2, abs=1e-5)
    assert not baseline.tied


def test_the_correction_counts_only_the_tests_against_the_leader():
    results = {"a": [[0, 0.32], [0, 0.53], [0, 0.74]], "b": [[0, 0.3], [0, 0.5], [0, 0.7]]}
    rows = compare_plans(curves(results | {"c": results["b"], "d": results["b"]}))
    assert rows.standing.tolist() == ["leads", *["probably behind"] * 3]
    assert rows.adjusted_p.dropna().tolist() == pytest.approx([3 * 0.035099] * 3, abs=1e-5)
    assert rows.seeds_needed.dropna().tolist() == [4] * 3


@pytest.mark.parametrize(
    ("leads", "standing"),
    [
        ([0.05, 0.06, 0.07], "behind"),
        ([0.002, -0.001, 0.001], "about equal"),
        ([0.05, 0.30, 0.10], "not enough seeds to say"),
        ([0.02, -0.02, 0.001], "not enough seeds to say"),
        ([0.0001], "not enough seeds to say"),
    ],
)
def test_too_few_seeds_are_told_from_about_equal(leads, standing):
    results = {"a": [[0, 0.5 + lead] for lead in leads], "b": [[0, 0.5]] * len(leads)}
    assert compare_plans(curves(results)).standing.tolist() == ["leads", standing]


def test_more_seeds_are_not_asked_for_where_the_test_documents_are_the_limit():
    """Each plan is far better on half of the documents, whatever the seed."""
    rows = []
    for strategy, qualities in (("a", [0.8, 0.4] * 2), ("b", [0.4, 0.75] * 2)):
        counts = document_counts(np.array(qualities), np.full(4, 50.0))
        f1 = float(f1_scores(counts.sum(axis=0))["f1"])
        table = curves({strategy: [[f1, f1 + 0.001 * seed] for seed in range(3)]})
        rows.append(table.assign(document_counts=json.dumps(counts.tolist())))
    assert compare_plans(pd.concat(rows)).standing[1] == "not enough test documents to say"


def test_no_interval_passes_what_a_score_can_be():
    row = compare_plans(curves({"a": [[0.4, 0.7], [0.4, 0.9]]})).iloc[0]
    assert (row.final_f1_low, row.final_f1_high) == (0, 1)
    assert (row.gain_low, row.gain_high) == pytest.approx((-0.4, 0.6))


def test_plans_are_ranked_by_f1_and_gain_from_their_own_source():
    good = curves({"a": [[0.6, 0.65]]}, model="good", ceiling_f1=0.7, muc_f1=[0.5, 0.51])
    poor = curves({"a": [[0.3, 0.5]]}, model="poor", ceiling_f1=0.8, muc_f1=[0.4, 0.38])
    table = pd.concat([poor, good])
    rows = compare_plans(table)
    assert rows.model.tolist() == ["good", "poor"]
    figures = rows[["source_f1", "gain", "gap_closed", "muc_gain"]].to_numpy()
    assert figures == pytest.approx(np.array([[0.6, 0.05, 0.5, 0.01], [0.3, 0.2, 0.4, -0.02]]))
    assert "cycle 0" not in caveats_of(table)


def test_strategies_are_ranked_with_all_else_equal():
    rows = compare_strategies(grid(gains=[("ment-ent", 0.2), ("random-ment", 0.1)], noise=0))
    leaders = rows.query("rank == 1")
    assert (len(rows), set(leaders.strategy)) == (8, {"ment-ent"})
    assert leaders.over_baseline.tolist() == pytest.approx([0.1, 0.03] * 2)


def test_one_short_trial_cuts_no_other():
    table = sweep(domains=["d"], noise=0)
    short = (table.strategy == "whole-doc") & (table.seed == 0)
    cut = table.assign(spans=table.spans.mask(short, table.spans * 4 // 5))
    before, after = (compare_plans(each).set_index("strategy") for each in (table, cut))
    assert after.final_f1.tolist() == pytest.approx(before.final_f1.tolist())
    assert after.spans.to_dict() == dict.fromkeys(before.index, 300) | {"whole-doc": 280}


def test_strategies_meet_at_equal_actual_spans():
    table = curves(
        {"full": [[0.4, 0.5, 0.6]], "short": [[0.4, 0.5, 0.58]]}, spans=[0, 10, 20, 0, 9, 16]
    )
    rows = compare_strategies(table)
    assert rows.strategy.tolist() == ["short", "full"]
    assert rows.final_f1.tolist() == pytest.approx([0.58, 0.56])
    assert rows.area[1] == pytest.approx((0.4 + 0.56) / 2)
    assert "k could not always be filled for short." in caveats_of(table)


def test_a_short_last_cycle_is_not_an_unfilled_one():
    assert "filled" not in caveats_of(curves({"a": [[0.4, 0.5, 0.6]]}, spans=[0, 10, 15]))


def test_an_unfinished_trial_is_left_out_and_named():
    table = sweep(domains=["d"]).query("not (strategy == 'random' and seed == 2 and cycle > 1)")
    rows = compare_strategies(table).set_index("strategy")
    assert (rows.seeds["random"], set(rows.spans)) == (2, {300})
    assert "leave out 1 trial" in caveats_of(table)


def test_a_plan_that_ended_early_is_listed_but_not_tested():
    table = sweep(domains=["d"]).query("not (strategy == 'random' and cycle > 2)")
    last = compare_plans(table).iloc[-1]
    assert (last.strategy, last.budget, last.spans) == ("random", 300, 100)
    assert last.standing == "ended early" and np.isnan(last.p)
    assert "Curves end early for random" in caveats_of(table)
    assert compare_plans(table, spans=100).standing.iloc[-1] == "behind"


def test_a_budget_that_no_plan_came_near_is_an_error():
    with pytest.raises(TableError, match="d has no results at 900 spans; they run from 0 to 300"):
        compare_plans(sweep(domains=["d"]), spans=900)
    with pytest.raises(SettingsError, match="not both"):
        compare_plans(sweep(domains=["d"]), spans=100, hours=1)


def test_a_limit_that_hardly_binds_is_flagged():
    table = sweep(domains=["d"], ks=(10,), ms=("1", "5", "all"), seeds=1)  # `all` opens 5.
    assert re.findall(r"m = (\w+) hardly binds", caveats_of(table)) == ["5"]


def test_trials_from_different_source_models_are_flagged():
    assert "differ in F1 at cycle 0" in caveats_of(curves({"a": [[0.4, 0.5]], "b": [[0.3, 0.5]]}))


def test_a_tenth_of_a_point_at_cycle_zero_is_no_cause_for_alarm():
    assert "unsound" not in caveats_of(curves({"a": [[0.4, 0.5]], "b": [[0.4015, 0.5]]}))


def test_a_plan_gains_nothing_from_running_on_easy_seeds_only():
    hard = [[0.2, 0.8], [0.2, 0.8], [0.2, 0.3], [0.2, 0.3]]
    rows = compare_plans(curves({"easy": [[0.2, 0.7]] * 2, "all": hard}))
    assert rows[["strategy", "standing"]].to_numpy().tolist() == [
        ["all", "leads"],
        ["easy", "lacks seeds"],
    ]
    rows = compare_plans(curves({"easy": [[0.2, 0.7], [0.2, 0.7], [0.2, 0.2]], "all": hard}))
    assert (rows.strategy[0], list(rows.seeds)) == ("all", [3, 3])
    assert rows.behind[1] == pytest.approx(rows.final_f1[0] - rows.final_f1[1])


def test_a_plan_with_one_seed_and_the_best_score_is_explained():
    table = curves({"a": [[0.4, 0.5], [0.4, 0.52], [0.4, 0.51]], "lucky": [[0.4, 0.9]]})
    last = compare_plans(table).iloc[-1]
    assert (last.strategy, last.standing) == ("lucky", "lacks seeds")
    assert np.isnan([last["rank"], last.behind]).all()
    assert "Not ranked, for lack of some of those: lucky." in caveats_of(table)
    assert "the leader is behind the unranked lucky" in caveats_of(table)


def test_the_document_bootstrap_agrees_with_rescoring_each_resample():
    counts = np.random.default_rng(0).uniform(1, 9, (40, 4, 16))
    counts[..., 1::2] = counts[0, :, 1::2] + 9
    shifts, documents = resample_documents(pd.Series([json.dumps(c.tolist()) for c in counts]))
    draws = np.random.default_rng(0).multinomial(4, [0.25] * 4, RESAMPLES)
    assert documents == 4
    for row, resample in ((0, 0), (17, 5), (39, RESAMPLES - 1)):
        drawn = counts[row, np.repeat(range(4), draws[resample])]
        expected = f1_scores(drawn.sum(axis=0))["f1"] - f1_scores(counts[row].sum(axis=0))["f1"]
        assert shifts[row, resample] == pytest.approx(expected, abs=1e-6)


def test_document_noise_widens_a_score_but_cancels_in_a_difference():
    table = sweep(domains=["d"], seeds=5, cycles=1, documents=10)
    both, seeds = (
        compare_strategies(t).iloc[0] for t in (table, table.drop(columns="document_counts"))
    )
    assert both.final_f1_high - both.final_f1 > 2 * (seeds.final_f1_high - seeds.final_f1)
    assert both.over_baseline_high == pytest.approx(seeds.over_baseline_high, abs=0.005)


def test_documents_are_resampled_only_when_seeds_share_them():
    table = sweep(domains=["d"], cycles=1, documents=5)
    assert domain_of(table).plans[0].test_documents == 5
    other = table.document_counts.map(
        lambda text: json.dumps((2 * np.array(json.loads(text))).tolist())
    )
    table["document_counts"] = table.document_counts.where(table.seed < 2, other)
    assert domain_of(table).plans[0].test_documents == 0


@pytest.mark.parametrize("text", ["[[1, 2", "[]", "[[1, 2]]", "{}", "7", json.dumps([[-1] * 16])])
def test_damaged_document_counts_name_their_row(text):
    with pytest.raises(TableError, match="row 1: document_counts"):
        compare_strategies(curves({"a": [[0.4, 0.5]]}, document_counts=text))


def test_plans_scored_on_different_documents_are_flagged():
    first, second = (sweep(["d"], cycles=1, documents=n).assign(model=str(n)) for n in (3, 4))
    assert "scored on different documents" in caveats_of(pd.concat([first, second]))
    assert "different documents" not in caveats_of(pd.concat([first, first.assign(model="4")]))
