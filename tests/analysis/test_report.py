import html
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from analysis import ReportError, write_report
from analysis.curves.domain import domains
from analysis.curves.hours import DEFAULT_COSTS
from analysis.names import BUILT_IN
from analysis.report.conclusions import conclude
from analysis.report.findings import findings
from analysis.report.palette import palette
from analysis.tables.tidy import tidy
from tests.analysis.synthetic import curves, online, sweep

MARKUP = "<script>alert(1)</script>"
FORMULA = r"=$\bad{x}_1$ & 50% 病"


def words(page):
    text = re.sub(r"<style>.*</style>|<[^>]*>", " ", page.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def conclusion(table):
    [domain] = domains(tidy(table))
    found = conclude(findings(domain, DEFAULT_COSTS, None), DEFAULT_COSTS)
    return " ".join([found.badge, found.headline, *found.paragraphs.values()]).replace("\xa0", " ")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    gains = {"ment-ent": 0.12, "random-ment": 0.06, FORMULA: 0.01}
    table = sweep([MARKUP], gains, ms=("1", "all"), cycles=2, documents=4)
    folder = tmp_path_factory.mktemp("report")
    return write_report(table, folder, title=MARKUP, online=online(), progress=(18, 20))


def test_the_page_opens_with_its_conclusions_and_says_that_it_is_partial(page):
    text = words(page)
    landmarks = [
        "partial: 18 of 20",
        "ment-ent, 50 spans a cycle",
        "rollback every 8",
        "Each cycle",
    ]
    assert sorted(landmarks, key=text.index) == landmarks
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_the_page_is_self_contained(page):
    source = page.read_text("utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)"', source)
    assert sum(address.startswith("data:image/png") for address in addresses) == 5
    links = {address for address in addresses if not address.startswith("data:")}
    assert links <= {f"#{name}" for name in re.findall(r'id="([^"]*)"', source)}


def test_figures_and_tables_are_saved_in_both_forms(page):
    figures = [
        "curves-script-alert-1-script",
        "hours-script-alert-1-script",
        "kinds",
        "online-novels",
        "penalty",
    ]
    for extension, magic in (("png", b"\x89PNG"), ("pdf", b"%PDF")):
        files = page.parent.glob(f"figures/*.{extension}")
        assert {f.stem: f.read_bytes()[:4] for f in files} == dict.fromkeys(figures, magic)
    for extension in ("csv", "tex"):
        names = {file.stem for file in page.parent.glob(f"tables/*.{extension}")}
        assert names == {"strategies", "penalty", "hours", "other-costs", "kinds", "online"}


def test_a_users_text_stays_text(page):
    assert "<script" not in page.read_text("utf-8")
    assert MARKUP in words(page)
    table = pd.read_csv(page.parent / "tables/strategies.csv")
    assert f"'{FORMULA}" in set(table.strategy)
    assert table.over_baseline.min() < 0
    latex = (page.parent / "tables/strategies.tex").read_text("utf-8")
    assert r"=\$\textbackslash{}bad\{x\}\_1\$ \& 50\% 病" in latex


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            {"gains": {"ment-ent": 0.2, "random-ment": 0.05}},
            ["Clear winner Use ment-ent", "and survives"],
        ),
        (
            {"gains": {"ment-ent": 0.2, "joint-ent": 0.2, "random-ment": 0}},
            ["Beats the baseline", "tied with"],
        ),
        (
            {"gains": {"ment-ent": 0.1, "random-ment": 0.1}},
            ["Too close to call Best so far", "would separate"],
        ),
        ({"gains": {"ment-ent": -0.1, "random": -0.2}}, ["No gain", "did not improve"]),
        ({"gains": {"ment-ent": 0.1}}, ["One strategy", "Add random-ment"]),
        ({"seeds": 1}, ["One seed", "nothing here is tested"]),
    ],
)
def test_the_conclusion_claims_no_more_than_the_data_show(arguments, expected):
    text = conclusion(sweep(["d"], **{"seeds": 5, "cycles": 2} | arguments))
    assert [phrase for phrase in expected if phrase not in text] == []
    assert "nan" not in text


def test_settings_with_different_budgets_are_compared_at_the_same_spans():
    short, long = curves({"a": [[0.4, 0.5]]}), curves({"a": [[0.4, 0.9]]}, k=100)
    assert "to 50.0 after 10 spans" in conclusion(pd.concat([short, long]))


@pytest.mark.parametrize(
    ("table", "online_table", "expected"),
    [
        (curves({"a": [[0.4, 0.5]], "b": [[0.4, 0.6]]}).query("cycle > 0"), None, "no cycle 0"),
        (curves({"a": [[0.4]]}), None, "no results beyond the source model for d"),
        (pd.DataFrame(), online(seeds=1), "One seed gives no measure"),
        (None, None, "no results yet"),
    ],
)
def test_a_thin_table_gives_a_sensible_page(tmp_path, table, online_table, expected):
    text = words(write_report(table, tmp_path, title="thin", online=online_table, progress=(1, 1)))
    assert expected in text
    assert not re.search(r"\b(nan|inf|None|partial)\b", text)


@pytest.mark.parametrize("seed", range(3))
def test_a_table_full_of_holes_gives_a_sensible_page(tmp_path, seed):
    table = sweep(["d"], ms=("1", "all"), cycles=3, documents=3)
    table = table.sample(frac=0.15 + 0.2 * seed, random_state=seed)
    text = words(write_report(table, tmp_path, title="holes"))
    assert "unequal seeds" in text
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs/analysis.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    sweep(["d"], cycles=2).to_csv("results.csv")
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert "'ment-ent': 0.0" in capsys.readouterr().out
    assert "20 s to label a span" in words(tmp_path / "pilot-report/report.html")


def test_a_domain_that_is_not_drawn_keeps_its_tables(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.report.drawing.MOST_DOMAINS_DRAWN", 0)
    text = words(write_report(curves({"a": [[0.4, 0.5]]}), tmp_path, title="large"))
    assert "too large to draw" in text
    assert "Final F1" in text


def test_two_processes_draw_the_page_that_one_does(tmp_path, monkeypatch):
    table = pd.concat(curves({"a": [[0.4, f1]]}).assign(domain=str(f1)) for f1 in (0.5, 0.7))
    alone = write_report(table, tmp_path / "alone", title="two")
    monkeypatch.setattr("analysis.report.drawing.PANELS_A_PROCESS", 1)
    monkeypatch.setattr("analysis.report.drawing.cpu_count", lambda: 2)
    monkeypatch.chdir(tmp_path)
    assert write_report(table, "shared", title="two").read_bytes() == alone.read_bytes()
    assert (tmp_path / "shared/figures/hours-0-7.pdf").exists()


def test_a_strategy_keeps_its_own_colour():
    looks = palette([*BUILT_IN, *"abcdefg"])
    assert len({look.colour for look in looks.values()}) == len(looks)
    assert palette(["random", "a"]) == {"random": looks["random"], "a": looks["a"]}


def test_a_folder_that_cannot_be_made_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ReportError, match="cannot write"):
        write_report(None, tmp_path / "file", title="t")


def test_the_package_imports_no_heavy_library():
    code = (
        "import analysis, sys; print({'torch', 'ray', 'mlflow', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
