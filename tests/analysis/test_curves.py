import json

import numpy as np
import pandas as pd
import pytest

from analysis import AnnotationCosts, TableError, compare_at_equal_hours, compare_strategies
from analysis.curves.caveats import caveats
from analysis.curves.documents import RESAMPLES, resample_documents
from analysis.curves.domain import domains
from analysis.curves.hours import scenarios
from analysis.tables.tidy import tidy
from coref.errors import SettingsError
from coref.metrics import f1_scores
from tests.analysis.synthetic import curves, sweep


def domain_of(table):
    [domain] = domains(tidy(table))
    return domain


def caveats_of(table):
    return " ".join(caveats(domain_of(table)))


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


def test_holm_runs_over_all_of_a_domains_settings():
    results = {"a": [[0, 0.32], [0, 0.53], [0, 0.74]], "b": [[0, 0.3], [0, 0.5], [0, 0.7]]}
    rows = compare_strategies(pd.concat([curves(results), curves(results, m="1")]))
    assert rows.tied.all()
    assert rows.adjusted_p.dropna().tolist() == pytest.approx([2 * 0.035099] * 2, abs=1e-5)
    assert rows.seeds_needed.dropna().tolist() == [4, 4]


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


def test_a_strategy_that_always_ends_early_sets_the_budget():
    table = sweep(domains=["d"]).query("not (strategy == 'random' and cycle > 2)")
    assert set(compare_strategies(table).spans) == {100}
    assert "curves end early for random" in caveats_of(table)


def test_a_limit_that_hardly_binds_is_flagged():
    table = sweep(domains=["d"], ks=(10,), ms=("1", "5", "all"), seeds=1)  # `all` opens 5.
    [note] = caveats(domain_of(table))
    assert "5: m hardly binds" in note
    assert ";" not in note


def test_trials_from_different_source_models_are_flagged():
    assert "differ in F1 at cycle 0" in caveats_of(curves({"a": [[0.4, 0.5]], "b": [[0.3, 0.5]]}))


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
    assert domain_of(table).test_documents == 5
    other = table.document_counts.map(
        lambda text: json.dumps((2 * np.array(json.loads(text))).tolist())
    )
    table["document_counts"] = table.document_counts.where(table.seed < 2, other)
    assert domain_of(table).test_documents == 0


@pytest.mark.parametrize("text", ["[[1, 2", "[]", "[[1, 2]]", "{}", "7", json.dumps([[-1] * 16])])
def test_damaged_document_counts_name_their_row(text):
    with pytest.raises(TableError, match="row 1: document_counts"):
        compare_strategies(curves({"a": [[0.4, 0.5]]}, document_counts=text))


COSTS = AnnotationCosts(span_seconds=36, word_seconds=0.36, mention_seconds=18)
# Labelling takes 1 h (whole-doc: 0.5 h), and reading 2 h, 0.1 h and 0.5 h.
PRICED = curves(
    {"wide": [[0.4, 0.7]], "narrow": [[0.4, 0.51]], "whole-doc": [[0.4, 0.45]]},
    k=100,
    words_read=[0, 20_000, 0, 1000, 0, 5000],
)


def test_a_worked_comparison_at_equal_hours():
    rows = compare_at_equal_hours(PRICED, COSTS, target_f1=0.46).set_index("strategy")
    rows = rows.loc[["wide", "narrow", "whole-doc"]]
    assert rows.hours.tolist() == pytest.approx([1, 1, 1])
    assert rows.f1.tolist() == pytest.approx([0.5, 0.5, 0.45])
    assert rows.over_whole_doc.tolist()[:2] == pytest.approx([0.05, 0.05])
    assert rows.reading_share.tolist() == pytest.approx([2 / 3, 1 / 11, 1 / 2])
    assert rows.hours_to_target.tolist() == pytest.approx([0.6, 0.6, np.inf])


def test_dearer_reading_favours_the_strategy_that_reads_less():
    options = domain_of(PRICED).options
    winners = {(s.cost, s.factor): s.winner.strategy for s in scenarios(options, COSTS, options[0])}
    assert winners["word_seconds", 2] == winners["span_seconds", 0.5] == "narrow"
    assert winners["word_seconds", 0.5] == winners["span_seconds", 2] == "wide"


def test_documents_stand_in_for_words_that_were_not_counted():
    table = curves({"a": [[0.4, 0.5]]}, documents_read=[0, 2])
    assert compare_at_equal_hours(table).hours[0] == pytest.approx((320 + 660 * 0.13) / 3600)
    assert "330 words" in caveats_of(table)


@pytest.mark.parametrize("seconds", [0, -1, np.nan, np.inf])
def test_a_cost_must_be_positive(seconds):
    with pytest.raises(SettingsError, match="span seconds"):
        AnnotationCosts(span_seconds=seconds)
