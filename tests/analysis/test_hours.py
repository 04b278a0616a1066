import numpy as np
import pandas as pd
import pytest

from analysis import AnnotationCosts, compare_at_equal_hours, compare_plans, penalty_matrix
from analysis.curves.domain import domains
from analysis.curves.hours import scenarios
from analysis.tables.tidy import tidy
from coref.errors import SettingsError
from tests.analysis.synthetic import curves


def domain_of(table, costs=None):
    [domain] = domains(tidy(table), costs)
    return domain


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
    domain = domain_of(PRICED, COSTS)
    found = scenarios(domain, domain.budget(), domain.plans[0])
    winners = {(s.price, s.factor): s.winner.plan.strategy for s in found}
    assert len(winners) == 6  # Nobody marks a boundary.
    assert winners["word_seconds", 2] == winners["span_seconds", 0.5] == "narrow"
    assert winners["word_seconds", 0.5] == winners["span_seconds", 2] == "wide"


def test_documents_stand_in_for_words_that_were_not_counted():
    table = curves({"a": [[0.4, 0.5]]}, documents_read=[0, 2])
    assert compare_at_equal_hours(table).hours[0] == pytest.approx((320 + 660 * 0.13) / 3600)
    assert "330 words" in " ".join(domain_of(table).notes)


@pytest.mark.parametrize("seconds", [0, -1, np.nan, np.inf])
def test_a_cost_must_be_positive(seconds):
    with pytest.raises(SettingsError, match="span seconds"):
        AnnotationCosts(span_seconds=seconds)


def test_a_label_is_priced_by_its_kind_of_question():
    seconds = {
        "badge": 3200,
        "passages(words=80)": 1600,
        "mentions-only": 800,
        "ment-ent(correct=true)": 3200 + 10 * 8,
    }
    table = curves({name: [[0.4, 0.5]] for name in seconds}, k=100)
    table["corrections"] = 10 * table.cycle * table.strategy.str.contains("correct")
    hours = compare_plans(table).set_index("strategy").hours
    assert (3600 * hours).to_dict() == pytest.approx(seconds)


def test_recorded_hours_are_used_unless_prices_are_given():
    table = curves({"a": [[0.4, 0.5, 0.6]]}, hours=[0, 2, 3], words_read=0)
    assert compare_at_equal_hours(table).hours[0] == 3
    assert compare_at_equal_hours(table, COSTS).hours[0] == pytest.approx(0.2)
    domain = domain_of(table)
    assert domain.costs is None and "the table's own" in domain.notes[-1]


def test_the_prices_of_recorded_hours_also_price_an_older_table():
    recorded = PRICED.assign(hours=[0, 3, 0, 1.1, 0, 1])
    older = curves({"older": [[0.4, 0.5]]}, k=100, words_read=[0, 10_000])
    table = pd.concat([recorded, older])
    assert vars(domain_of(table).costs) == pytest.approx(vars(COSTS))
    assert compare_plans(table).set_index("strategy").hours["older"] == pytest.approx(2)


def test_a_sweep_with_a_budget_in_hours_is_compared_in_hours():
    """At equal spans `dear` leads, but two hours buy twice as many of the cheap labels."""
    dear = curves({"dear": [[0.4, 0.5, 0.55]]}, spans=[0, 10, 19], hours=[0, 1, 1.98])
    cheap = curves({"cheap": [[0.4, 0.45, 0.5, 0.55, 0.6]]}, hours=[0, 0.5, 1, 1.5, 1.99])
    table = pd.concat([dear, cheap])
    assert compare_plans(table)[["strategy", "unit"]].iloc[0].tolist() == ["cheap", "hours"]
    assert compare_plans(table, spans=19).strategy[0] == "dear"


def test_a_short_trial_does_not_cut_the_equal_hours():
    table = curves({"a": [[0.4, 0.5]] * 3}, k=100, spans=[0, 100, 0, 100, 0, 20])
    assert compare_at_equal_hours(table, COSTS).budget[0] == pytest.approx(1)


def test_a_target_is_reached_when_the_mean_reaches_it():
    table = curves({"a": [[0.4, 0.9], [0.4, 0.6]]}, k=100)
    row = compare_at_equal_hours(table, COSTS, target_f1=0.7).iloc[0]
    assert (row.f1, row.hours_to_target, row.seeds_at_target) == pytest.approx((0.75, 6 / 7, 1))


def annotators(program_spans):
    """People label 100 spans in an hour. A program's cycles take seconds, and end higher."""
    plans = {
        "gold": ([0, 50, 100], [0.5, 0.55, 0.6], 36),
        "m": (program_spans, [0.5, 0.6, 0.7], 0.1),
    }
    return pd.DataFrame(
        {"domain": "d", "strategy": "ment-ent", "k": 50, "m": 5, "annotator": name, "seed": seed}
        | {"cycle": cycle, "spans": spans[cycle], "hours": spans[cycle] * seconds / 3600}
        | {"f1": f1[cycle] + seed * f1[cycle] / 1000}
        for name, (spans, f1, seconds) in plans.items()
        for seed in range(3)
        for cycle in range(3)
    )


def test_a_program_that_ran_out_of_text_meets_people_at_their_hours():
    table = annotators([0, 500, 1000])
    first, second = compare_plans(table).itertuples()
    assert (first.annotator, first.budget, first.unit, second.rank) == ("m", 1, "hours", 2)
    assert second.behind == pytest.approx(0.1001)
    assert penalty_matrix(table, compare="annotator").matrix[1, 0] == 1
    assert compare_plans(annotators([0, 50, 100])).unit.tolist() == ["spans"] * 2
