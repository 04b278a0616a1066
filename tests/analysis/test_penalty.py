import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import TableError, penalty_matrix
from coref.errors import SettingsError
from tests.analysis import simulations
from tests.analysis.synthetic import curves, grid, sweep

# At cycle 1, a - b is 2, 3, 4 points: t = 5.2, p = 0.035. At cycle 2 it is 1, -1, 0.
WORKED = {
    "a": [[0.9, 0.32, 0.41], [0.9, 0.53, 0.49], [0.9, 0.74, 0.60]],
    "b": [[0.1, 0.30, 0.40], [0.1, 0.50, 0.50], [0.1, 0.70, 0.60]],
}


def test_a_worked_case():
    penalty = penalty_matrix(curves(WORKED))
    assert penalty.matrix.tolist() == [[0, 0.5], [0, 0]]
    assert penalty.mean_penalty == {"a": 0, "b": 0.25}
    assert penalty.notes == []


@pytest.mark.parametrize("options", [{"paired": False}, {"correction": "holm"}])
def test_the_worked_win_needs_pairing_and_no_correction(options):
    assert not penalty_matrix(curves(WORKED), **options).matrix.any()


@pytest.mark.parametrize("paired", [True, False])
def test_agrees_with_a_plain_loop_on_a_table_with_holes(paired):
    table = sweep(domains=["d"], ks=(10, 20), ms=("1", "all"), seeds=4, cycles=3, noise=0.02)
    table = table.sample(frac=0.8, random_state=0)
    penalty = penalty_matrix(table, paired=paired)
    expected = pd.DataFrame(0.0, penalty.strategies, penalty.strategies)
    for _, setting in table[table.cycle > 0].groupby(["k", "m"]):
        for _, rows in setting.groupby("cycle"):
            wide = rows.pivot(index="seed", columns="strategy", values="f1")
            for a, b in itertools.permutations(wide, 2):
                pair = wide[[a, b]].dropna() if paired else wide
                x, y = pair[a].dropna().to_numpy(), pair[b].dropna().to_numpy()
                if min(len(x), len(y)) > 1 and x.mean() > y.mean():
                    p = (stats.ttest_rel if paired else stats.ttest_ind)(x, y).pvalue
                    expected.loc[a, b] += (p < 0.05) / setting.cycle.nunique()
    assert expected.to_numpy().sum() > 3
    assert penalty.matrix == pytest.approx(expected.to_numpy())
    assert list(penalty.by("m")) == ["1", "all"]
    for axis in ("domain", "k", "m"):
        parts = [part.matrix for part in penalty.by(axis).values()]
        assert np.nansum(parts, axis=0) == pytest.approx(penalty.matrix)


@pytest.mark.parametrize("paired", [True, False])
def test_equal_strategies_win_at_the_nominal_rate(paired):
    assert simulations.false_wins(4000, 5, paired) == pytest.approx(0.05, abs=0.01)


def test_zero_variance_is_a_draw_or_a_win_and_is_reported():
    penalty = penalty_matrix(curves({"a": [[0, 0.3, 0.5]] * 3, "b": [[0, 0.1 + 0.2, 0.4]] * 3}))
    assert penalty.matrix.tolist() == [[0, 0.5], [0, 0]]
    assert "In 2 tests there was zero variance" in penalty.notes[0]


def test_a_pair_with_one_shared_seed_is_skipped_and_reported():
    penalty = penalty_matrix(curves({"a": WORKED["a"], "b": WORKED["b"][:1]}))
    assert penalty.tests == 0 and np.isnan(penalty.matrix).all()
    assert "too few seeds to show anything" in penalty.notes[0]
    assert penalty.notes[1] == "Skipped 2 tests with fewer than two shared seeds: a v b."


def test_a_curve_that_ends_early_keeps_the_settings_number_of_cycles():
    penalty = penalty_matrix(curves({"a": WORKED["a"], "b": np.array(WORKED["b"])[:, :2]}))
    assert penalty.matrix[0, 1] == 0.5
    assert any("missing" in note for note in penalty.notes)


def test_a_strategy_absent_from_a_setting_is_reported():
    table = pd.concat([curves(WORKED), curves({"a": WORKED["a"]}, k=20)])
    assert penalty_matrix(table).notes[0].startswith("Not run in every group: b.")


def test_pairs_that_never_met_are_blank_and_out_of_the_means():
    apart = curves({"c": WORKED["a"], "d": WORKED["b"]}, k=20)
    penalty = penalty_matrix(pd.concat([curves(WORKED), apart]))
    assert penalty.as_json()["matrix"][0] == [0, 0.5, None, None]
    assert penalty.mean_penalty == {"a": 0, "b": 0.25, "c": 0, "d": 0.25}


def test_a_budget_ends_the_tests():
    table = curves(WORKED, hours=[0, 1, 2] * 6)
    for budget in ({"spans": 10}, {"hours": 1}):
        penalty = penalty_matrix(table, **budget)
        assert (penalty.tests, penalty.matrix[0, 1]) == (1, 1)
    assert penalty_matrix(table, spans=20).matrix[0, 1] == 0.5


def test_whole_plans_meet_only_at_one_rate_of_error():
    table = pd.concat(curves(WORKED, annotator_error=rate) for rate in (0, 0.2))
    assert penalty_matrix(table, compare="plan").matrix.tolist() == [[0, 1], [0, 0]]


def test_only_cycle_zero_is_an_error():
    with pytest.raises(TableError, match="after cycle 0"):
        penalty_matrix(curves({"a": [[0.4]]}))


@pytest.mark.parametrize("axis", ["strategy", "model", "fine_tuning", "plan"])
def test_any_axis_is_compared_as_strategies_would_be_in_its_place(axis):
    table = grid(noise=0.02, seeds=3)
    axes = ["strategy", "model", "fine_tuning"]
    label = table.strategy + " (" + table.model + ", " + table.fine_tuning + ")"
    recast = table.drop(columns=axes).assign(
        strategy=label if axis == "plan" else table[axis],
        domain="d" if axis == "plan" else table[[a for a in axes if a != axis]].sum(axis=1),
    )
    found, expected = (
        pd.DataFrame(p.matrix, p.names, p.names)
        for p in (penalty_matrix(table, compare=axis.replace("_", "-")), penalty_matrix(recast))
    )
    assert expected.to_numpy().any()
    pd.testing.assert_frame_equal(found, expected, check_like=True)


def test_different_k_meet_at_equal_spans_and_not_at_equal_cycles():
    """Both lie on one line, but for k = 25's lead at 25 spans. Its last cycle is cut short."""
    spans = {10: [0, 10, 20, 30, 40], 25: [0, 25, 40]}
    table = pd.concat(
        curves({"a": [[n / 100 + 0.01 * (n == 25) for n in own]] * 2}, k=k, spans=own * 2)
        for k, own in spans.items()
    )
    penalty = penalty_matrix(table, compare="k")
    assert (penalty.names, penalty.tests) == (("10", "25"), 2)
    assert penalty.matrix.tolist() == [[0, 0], [0.5, 0]]


def test_an_axis_that_is_unknown_or_does_not_vary_is_named():
    with pytest.raises(SettingsError, match="cannot compare 'seed'; choose from model"):
        penalty_matrix(grid(), compare="seed")
    with pytest.raises(SettingsError, match="cannot split a matrix of model by 'model'"):
        penalty_matrix(grid(), compare="model").by("model")
    assert "differ in k alone" in penalty_matrix(grid(), compare="k").notes[0]


def test_under_a_budget_in_hours_trials_meet_at_equal_hours():
    """`dear` is ahead at each cycle, but `cheap` has two cycles to its one."""
    dear = curves({"dear": [[0.4, 0.5, 0.6]] * 2}, spans=[0, 10, 20] * 2, hours=[0, 1, 2] * 2)
    cheap = curves({"cheap": [[0.4, 0.46, 0.52, 0.58, 0.64]] * 2})
    table = pd.concat([dear, cheap.assign(spans=10 * cheap.cycle, hours=cheap.cycle / 2)])
    assert penalty_matrix(table).matrix.tolist() == [[0, 1], [0, 0]]
    assert penalty_matrix(table.drop(columns="hours")).matrix.tolist() == [[0, 0], [0.5, 0]]
