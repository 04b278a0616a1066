"""Whatever the table, a report's conclusions, its tables and its CSV files say the same."""

import html
import itertools
import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis import write_report
from analysis.recommender.adviser import Adviser
from tests.analysis.synthetic import online

pytestmark = pytest.mark.slow

NUMBER = re.compile(r"(?<![\w.-])[+\N{MINUS SIGN}]?\d[\d,]*(?:\.\d+)?(?:%| min)?")
VALUES = {
    "model": ["ontogum-icoref", "other"],
    "fine_tuning": ["adapt", "threshold"],
    "annotator_error": [0, 0.1],
    "strategy": ["ment-ent", "random-ment", "whole-doc"],
    "k": [20, 50],
    "m": ["1", "all"],
}


@st.composite
def tables(draw):
    """A ragged grid: plans are missing, trials end early, and cycles go unfilled."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    varying = draw(st.sets(st.sampled_from(list(VALUES)), max_size=3))
    seeds, noise = draw(st.integers(1, 4)), draw(st.sampled_from([0.001, 0.01, 0.1]))
    ragged, first = draw(st.sampled_from([0, 0.3])), draw(st.sampled_from([0, 0, 0, 1]))
    grid = [values if name in varying else values[:1] for name, values in VALUES.items()]
    rows = []
    for number, values in enumerate(itertools.product(*grid)):
        plan = dict(zip(VALUES, values, strict=True))
        if number and random.random() < ragged:
            continue
        source = 0.4 + 0.13 * (plan["model"] == "other")
        rise, budget = random.normal(0.05, 0.04), 300 if random.random() < ragged else 100
        for seed in range(seeds):
            cycles = budget // plan["k"] - (random.random() < ragged)
            filled = 0.6 if random.random() < ragged else 1
            for cycle in range(first, cycles + 1):
                spans = int(filled * cycle * plan["k"])
                f1 = source + rise * (spans / 100) ** 0.5 + (cycle > 0) * random.normal(0, noise)
                scores = np.clip([f1, f1 * 0.83, f1 * 0.61], 0, 1)
                rows.append(
                    {"domain": "d", **plan, "seed": seed, "cycle": cycle, "spans": spans}
                    | dict(zip(("f1", "muc_f1", "f1_without_singletons"), scores, strict=True))
                    | {"words_read": spans * (9 + 40 * (number % 3)), "ceiling_f1": 0.8}
                )
    return pd.DataFrame(rows)


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup.replace("<wbr>", ""))).split())


def report(folder, table, **options):
    with (
        mock.patch("analysis.report.sections.overviews"),
        mock.patch("analysis.report.folder.Folder.figure", return_value=None),
        mock.patch("analysis.report.drawing.MOST_DOMAINS_DRAWN", 0),
    ):
        page = write_report(table, folder, title="t", **options).read_text("utf-8")
    conclusion = re.search(r"<article.*?</article>", page, re.DOTALL)[0]
    conclusion = re.sub(r"cycle 0|95% (interval|of steps)", "", conclusion)
    files = {path.stem: pd.read_csv(path) for path in folder.glob("tables/*.csv")}
    return text_of(conclusion), page, files


def stands_in(figure, values):
    """Whether one of a file's values rounds to the figure: as it is, in points or in minutes."""
    digits = re.sub(r"[,%]| min", "", figure).replace("\N{MINUS SIGN}", "-")
    places = len(digits.partition(".")[2])
    scales = [60] if "min" in figure else [100] if "%" in figure else [1, 100]
    slack = 0.001 if places == 3 else 0.5001 * 10**-places  # A small p is cut, not rounded.
    return any((np.abs(scale * values - float(digits)) <= slack).any() for scale in scales)


def check_figures(conclusion, page, rows):
    shown = text_of(" ".join(re.findall(r"<table.*?</table>", page, re.DOTALL)))
    values = np.concatenate(
        [own.apply(pd.to_numeric, errors="coerce").to_numpy(float).ravel() for own in rows]
    )
    figures = NUMBER.findall(conclusion)
    assert len(figures) >= 3
    assert [figure for figure in figures if not stands_in(figure, values)] == []
    return {figure.rstrip(",") for figure in figures} - {
        f.rstrip(",") for f in NUMBER.findall(shown)
    }


def check(folder, table, **options):
    conclusion, page, files = report(folder, table, **options)
    plans, hours = files["plans"], files["hours"]
    leader = plans.iloc[0]
    main = plans[plans.annotator_error == leader.annotator_error]
    # Only rows that a conclusion has cause to quote, so that a figure cannot match by luck.
    quoted = [
        main[["k", "m"]],
        main[main.standing == "not enough seeds to say"].head(1),
        pd.DataFrame({"untested": [main["rank"].isna().sum()]}),
        main.standing.value_counts().to_frame(),
        main[main.strategy == "random-ment"].filter(regex="behind|adjusted_p"),
        *(files[name].head(1) for name in ("leaders", "axes") if name in files),
    ]
    # The headline gives the plan's k and m, which have no column where all plans share them.
    counts = re.findall(r"(\d+) plans\.", conclusion)
    assert check_figures(conclusion, page, quoted) <= {str(leader.k), str(leader.m), *counts}
    ranked = main[main["rank"].notna()]
    assert ranked.final_f1.is_monotonic_decreasing and ranked.seeds.nunique() == 1
    assert list(ranked.behind[1:]) == pytest.approx(
        list(leader.final_f1 - ranked.final_f1[1:]), abs=1e-5
    )
    assert not re.search(r"\b(nan|inf|None)\b", text_of(page.partition("<body>")[2]))

    final = re.search(r"F1 (?:goes from \S+ to|reaches) (\S+)", conclusion)[1]
    assert stands_in(final, np.array([leader.final_f1]))
    assert leader.strategy in conclusion
    for name in ("plans", "strategies"):
        assert not (files[name].filter(regex="^(final_f1|area)") > 1).any(axis=None)
        assert not (files[name].filter(regex="^(final_f1|area)") < 0).any(axis=None)
    assert not (np.isinf(hours.hours_to_target) & (hours.f1.round(3) >= hours.target_f1)).any()
    assert (main[main.standing.str.endswith("behind")].behind_low > 0).all()
    return conclusion, files


@settings(max_examples=40)
@given(tables())
def test_every_figure_of_a_conclusion_stands_in_a_table_and_a_file(tmp_path_factory, table):
    check(tmp_path_factory.mktemp("report"), table)


@pytest.mark.parametrize("domain", ["stm", "gicoref", "tne-reddit"])
def test_the_same_holds_for_real_sweeps_that_are_joined(tmp_path, domain):
    table = Adviser().domains[domain].table.query("domain == @domain & growth == 0")
    conclusion, files = check(tmp_path, table)
    assert "after 300 spans" in conclusion
    [standing] = files["plans"].query("strategy == 'random'").standing
    assert standing.endswith("behind")


@pytest.mark.parametrize("domain", ["gicoref", "litbank", "friends"])
@pytest.mark.parametrize("budget", [{}, {"hours": 2}])
def test_the_same_holds_for_the_shipped_evidence(tmp_path, domain, budget):
    table = Adviser().domains[domain].table
    _, files = check(tmp_path, table[table.domain == domain], **budget)
    assert "unsound" not in (tmp_path / "report.html").read_text("utf-8")
    assert files["penalty"].penalty.isna().any()
    assert (files["strategies"].standing != "ended early").all()


@pytest.mark.parametrize("budget", [None, 120, 1])
def test_the_same_holds_online(tmp_path, budget):
    conclusion, page, files = report(tmp_path, None, online=online(), latency_budget_ms=budget)
    assert check_figures(conclusion, page, [files["online"]]) == set()
