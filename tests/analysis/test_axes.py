import itertools
import subprocess
import sys

import pandas as pd
import pytest
from scipy import stats

from analysis import compare_axes
from analysis.axes import Plan
from tests.analysis.synthetic import curves, grid


def test_a_plan_has_a_name_and_reads_back_from_its_params():
    plan = Plan.of({"strategy": "ment-ent", "k": 50, "m": None})
    assert plan.run_name == "ment-ent k=50 m=all"
    assert plan.params.items() >= {"k": "50", "m": "all", "annotator_error": "0.0"}.items()
    assert Plan.of(plan.params) == plan


def test_the_axes_import_no_library():
    code = "import analysis.axes, sys; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_on_a_full_grid_an_effect_is_the_range_of_the_marginal_means():
    table = grid(noise=0.01)
    rows = compare_axes(table)
    assert rows.axis.tolist() == ["fine_tuning", "model", "strategy"]
    for row in rows.itertuples():
        by_seed = table.query("cycle == 3").pivot_table("f1", "seed", row.axis)
        means, pairs = by_seed.mean(), list(itertools.combinations(by_seed, 2))
        assert (row.best, row.worst) == (means.idxmax(), means.idxmin())
        assert row.effect == pytest.approx(means.max() - means.min())
        test = stats.ttest_rel(by_seed[row.best], by_seed[row.worst])
        expected = test.confidence_interval(1 - 0.05 / len(pairs))
        assert (row.effect_low, row.effect_high) == pytest.approx(expected)


def test_a_lopsided_grid_does_not_lend_one_axis_the_effect_of_another():
    """`badge` ran only with the better model, and is no better than `ment-ent`."""
    table = grid(recipes=[("adapt", 1)], gains=[("ment-ent", 0.1), ("badge", 0.1)], noise=0)
    rows = compare_axes(table.query("strategy != 'badge' or model == 'ontogum-icoref'"))
    assert rows.set_index("axis").effect.to_dict() == pytest.approx({"model": 0.04, "strategy": 0})


def test_axes_that_only_change_together_are_not_measured():
    table = grid().query("(model == 'ontogum-icoref') == (fine_tuning == 'adapt')")
    rows = compare_axes(table).set_index("axis")
    assert rows.pairs.to_dict() == {"strategy": 2, "model": 0, "fine_tuning": 0}
    assert rows.effect.isna().tolist() == [False, True, True]


def test_pairs_that_go_the_other_way_are_counted():
    first = curves({"a": [[0.4, 0.7]], "b": [[0.4, 0.5]]}, model="x")
    second = curves({"a": [[0.4, 0.5]], "b": [[0.4, 0.6]]}, model="y")
    row = compare_axes(pd.concat([first, second])).set_index("axis").loc["strategy"]
    assert (row.best, row.pairs, row.reversed_pairs) == ("a", 2, 1)
    assert row.effect == pytest.approx(0.05)
