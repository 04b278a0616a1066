import pytest

from analysis import online_frontier
from tests.analysis.synthetic import online


def test_the_frontiers_leave_out_what_is_slower_and_no_better():
    rows = online_frontier(online())
    assert rows[~rows.on_final_frontier].rollback.tolist() == [16]
    assert rows[~rows.on_running_frontier].wait_ms.tolist() == [70, 700]


@pytest.mark.parametrize(("budget", "best"), [(None, [8]), (110, [4]), (59, [0]), (25, [])])
def test_a_budget_applies_to_the_95th_percentile(budget, best):
    assert online_frontier(online(), budget).query("best_rollback").rollback.tolist() == best


def test_without_percentiles_a_budget_applies_to_the_wait():
    rows = online_frontier(online().drop(columns="latency_p95_ms"), 59)
    assert rows.query("best_rollback").rollback.tolist() == [8]


def test_models_are_not_pooled():
    table = online(seeds=2)
    table.loc[table.seed == 1, ["strategy", "k", "m"]] = ["ment-ent", "50", "5"]
    assert online_frontier(table).seeds.tolist() == [1] * 14
