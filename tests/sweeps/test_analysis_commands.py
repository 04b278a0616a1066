import json
from types import SimpleNamespace

import pandas as pd
import pytest

from sweeps.cli.app import main
from tests.analysis.synthetic import curves, online

RESULTS = {"a": [[0.2, 0.32], [0.2, 0.53], [0.2, 0.74]], "b": [[0.2, 0.3], [0.2, 0.5], [0.2, 0.7]]}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    curves(RESULTS).to_csv("first.csv", index=False)
    curves(RESULTS, domain="e").to_csv("second.csv", sep=";", decimal=",")
    online().to_csv("online.csv", index=False)


def penalty_json(capsys, *arguments):
    assert main(["penalty", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_penalty_adds_up_several_files(capsys):
    answer = penalty_json(capsys, "first.csv", "second.csv", "--by", "domain")
    assert (answer["strategies"], answer["matrix"]) == (["a", "b"], [[0, 2], [0, 0]])
    assert answer["mean_penalty"] == {"a": 0, "b": 1}
    assert answer["by"]["e"]["matrix"] == [[0, 1], [0, 0]]
    assert penalty_json(capsys, "first.csv", "--unpaired")["matrix"] == [[0, 0], [0, 0]]


def test_penalty_keeps_to_a_budget_and_gives_null_for_pairs_that_never_met(capsys):
    curves({"c": RESULTS["a"]}, domain="f").to_csv("third.csv")
    assert penalty_json(capsys, "first.csv", "third.csv")["matrix"][0] == [0, 1, None]
    assert penalty_json(capsys, "first.csv", "--spans", "100")["tests"] == 0


def test_penalty_joins_a_partial_sweep_to_a_file(capsys, monkeypatch):
    partial = SimpleNamespace(name="pilot", runs=[], progress=(6, 8))
    monkeypatch.setattr("sweeps.results.joining.read_sweep", lambda name: partial)
    rows = curves(RESULTS, domain="pilot")
    monkeypatch.setattr("sweeps.results.tables.active_table", lambda sweep, **_: rows)
    answer = penalty_json(capsys, "pilot", "first.csv")
    assert (answer["matrix"][0][1], answer["notes"]) == (2, ["Only 6 of 8 cells are done."])


def test_penalty_prints_a_table_and_warns_of_repeats_on_standard_error(capsys):
    assert main(["penalty", "first.csv", "./first.csv"]) == 0
    printed = capsys.readouterr()
    assert printed.out.splitlines()[-1].split() == ["Mean", "penalty", "0.00", "0.50"]
    assert "12 repeated rows" in printed.err


def test_report_follows_its_flags(capsys, tmp_path):
    flags = [
        "--domain",
        "e",
        "novels",
        "--span-seconds",
        "360",
        "--target-f1",
        "50",
        "--latency-budget",
        "120",
    ]
    assert main(["report", "first.csv", "second.csv", "online.csv", *flags]) == 0
    folder = tmp_path / "first-second-online-report"
    assert capsys.readouterr().out == f"{folder / 'report.html'}\n"
    hours = pd.read_csv(folder / "tables/hours.csv")
    assert hours[["domain", "hours", "target_f1"]].to_numpy().tolist() == [["e", 1, 0.5]] * 2
    assert pd.read_csv(folder / "tables/online.csv").query("best_rollback").rollback.tolist() == [4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report absent.csv", "absent.csv does not exist"),
        ("report first.csv --domain x", "no results for x, only for d"),
        ("report first.csv --target-f1 140", "between 0 and 100"),
        ("report first.csv --span-seconds 0", "positive"),
        ("report online.csv --latency-budget 0", "above 0"),
        ("report first.csv --hours 0", "hours must be a positive number"),
        ("penalty first.csv --compare recipe", "choose from model, fine_tuning"),
        ("penalty first.csv --by seed", "choose from domain, model"),
        ("penalty online.csv", "needs active-learning results"),
    ],
)
def test_a_mistake_exits_2(capsys, arguments, message):
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_sweeps_that_differ_on_an_axis_are_compared(capsys, tmp_path):
    better = {name: [[0.3, f1 + 0.1] for _, f1 in seeds] for name, seeds in RESULTS.items()}
    curves(better, model="other", hours=[0, 5] * 6).to_csv("other.csv")
    answer = penalty_json(capsys, "first.csv", "other.csv", "--compare", "model")
    assert (answer["names"], answer["matrix"]) == (["ontogum-icoref", "other"], [[0, 0], [2, 0]])
    assert main(["report", "first.csv", "other.csv", "-o", "both", "--boundary-seconds", "4"]) == 0
    plans = pd.read_csv(tmp_path / "both/tables/plans.csv")
    assert plans.model.tolist() == ["other", "other", "ontogum-icoref", "ontogum-icoref"]
    assert plans.hours.tolist() == pytest.approx([320 / 3600] * 4, abs=1e-6)
