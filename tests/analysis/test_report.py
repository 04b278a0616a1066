import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from analysis import ReportError, TableError, write_report
from analysis.curves.domain import domains
from analysis.names import STRATEGY_SUMMARIES
from analysis.report.conclusions import conclude
from analysis.report.figures.curves import learning_curves
from analysis.report.figures.ranking import ranked_plans
from analysis.report.findings import findings
from analysis.report.palette import palette
from analysis.report.tables import plans_tables, strategies_tables
from analysis.tables.tidy import tidy
from coref.error_analysis.kinds import ERROR_KINDS
from tests.analysis.synthetic import curves, grid, online, sweep
from tests.shortcuts import without_pictures

pytestmark = pytest.mark.slow

MARKUP = "<script>alert(1)</script>"
FORMULA = r"=$\bad{x}_1$ & 50% 病"


def words(page):
    text = re.sub(r"<style>.*</style>|<[^>]*>", " ", page.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(text).split())


def conclusion(table):
    [domain] = domains(tidy(table))
    found = conclude(findings(domain))
    return " ".join([found.certainty, found.headline, *found.paragraphs.values()]).replace(
        "\xa0", " "
    )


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
        "Domain Winner At Certainty F1, no labels F1 Gain Gain to expect",
        "The plans, ranked A plan",
        "ment-ent, 50 spans a cycle",
        "rollback every 8",
    ]
    assert sorted(landmarks, key=text.index) == landmarks
    assert not re.search(r"\b(nan|inf|None)\b", text)


def test_the_page_is_self_contained(page):
    source = page.read_text("utf-8")
    addresses = re.findall(r'(?:src|href)="([^"]*)"', source)
    assert sum(address.startswith("data:image/png") for address in addresses) == 7
    links = {address for address in addresses if not address.startswith("data:")}
    assert links <= {f"#{name}" for name in re.findall(r'id="([^"]*)"', source)}


def test_figures_and_tables_are_saved_in_both_forms(page):
    figures = [
        "axes",
        "plans-script-alert-1-script",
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
        assert names == {
            *("plans", "leaders", "axes", "strategies", "penalty"),
            *("hours", "other-costs", "kinds", "online"),
        }


def test_a_users_text_stays_text(page):
    assert page.read_text("utf-8").count("<script") == 1  # The page's own.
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
            {"gains": {"ment-ent": 0.2, "joint-ent": 0.2, "random-ment": 0}, "noise": 0.02},
            ["Beats the baseline", "not enough seeds to tell it from"],
        ),
        (
            {"gains": {"ment-ent": 0.1, "random-ment": 0.1}, "noise": 0.02},
            ["Not enough seeds to say Best so far", "would settle"],
        ),
        ({"gains": {"ment-ent": -0.1, "random": -0.2}}, ["No gain", "did not improve"]),
        ({"gains": {"ment-ent": 0.1}}, ["One plan", "Add random-ment"]),
        ({"gains": {"a": 0.1, "b": 0.1}, "noise": 0.001}, ["All about equal"]),
        ({"seeds": 1}, ["One seed", "nothing here is tested"]),
    ],
)
def test_the_conclusion_claims_no_more_than_the_data_show(arguments, expected):
    text = conclusion(sweep(["d"], **{"seeds": 5, "cycles": 2} | arguments))
    assert [phrase for phrase in expected if phrase not in text] == []
    assert "nan" not in text


def test_the_conclusion_names_the_whole_plan_its_links_and_what_mattered():
    table = grid(noise=0).assign(sibling=lambda rows: rows.model == "ontogum-icoref")
    text = conclusion(table)
    expected = [
        "ment-ent, 50 spans a cycle from at most 5 documents, with the model ontogum-icoref and",
        "+12.0 points (+3.0 in MUC and +6.0 without singletons)",
        "ontogum-icoref is a sibling",
        "The choice of recipe mattered most: adapt is 7.5 points above threshold",
    ]
    assert [phrase for phrase in expected if phrase not in text] == []


def test_a_source_that_no_labels_beat_is_the_conclusion():
    rising = curves({"a": [[0.3, 0.6]]}, model="other")
    harmed = curves({"a": [[0.7, 0.5]]}, model="fitting")
    assert "did not improve on the source model fitting" in conclusion(pd.concat([rising, harmed]))


def test_each_error_rate_is_a_condition_with_its_own_winner(tmp_path):
    clean = curves({"a": [[0.4, 0.6]], "b": [[0.4, 0.55]]}, annotator_error=0)
    noisy = curves({"a": [[0.4, 0.45]], "b": [[0.4, 0.5]]}, annotator_error=0.1)
    with without_pictures():
        text = words(write_report(pd.concat([clean, noisy]), tmp_path, title="t"))
    assert "d (10% error) b 10 spans One seed: untested 40.0 50.0 +10.0" in text
    plans = pd.read_csv(tmp_path / "tables/plans.csv")
    assert plans[["annotator_error", "strategy", "rank"]].to_numpy().tolist() == [
        [0, "a", 1],
        [0, "b", 2],
        [0.1, "b", 1],
        [0.1, "a", 2],
    ]
    assert {path.stem for path in tmp_path.glob("figures/hours*")} == {
        "hours-d",
        "hours-d-10-error",
    }


def test_the_page_explains_the_strategies_that_it_has(page):
    assert STRATEGY_SUMMARIES["ment-ent"] in words(page)
    assert STRATEGY_SUMMARIES["badge"] not in words(page)


def test_a_rewritten_folder_keeps_nothing_stale_and_all_that_is_the_users(page, tmp_path):
    folder = shutil.copytree(page.parent, tmp_path / "again")
    mine = {"figures/curves-mine.pdf", "tables/mine.csv"}
    for name in mine:
        (folder / name).touch()
    names = []
    for each in (folder, tmp_path / "fresh"):
        write_report(curves({"a": [[0.4, 0.5]]}), each, title="again")
        names.append({str(path.relative_to(each)) for path in each.rglob("*.*")})
    assert names[0] == names[1] | mine


def test_links_work_in_a_sandboxed_frame_like_mlflows(page, browser):
    tab = browser.new_page()
    tab.set_content('<iframe sandbox="allow-scripts"></iframe>')
    show = "(frame, text) => frame.src = URL.createObjectURL(new Blob([text], {type: 'text/html'}))"
    tab.locator("iframe").evaluate(show, page.read_text("utf-8"))
    frame = tab.frame_locator("iframe")
    frame.get_by_role("link", name="Annotator hours").click()
    expect(frame.get_by_role("heading", name="Annotator hours")).to_be_in_viewport()


def test_nothing_is_cut_off_on_a_phone(page, browser):
    tab = browser.new_page(viewport={"width": 360, "height": 700})
    tab.goto(page.as_uri())
    tab.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert tab.locator("html, .scroll").evaluate_all(too_wide) == 0
    tab.locator("img").first.click()
    assert tab.locator(".scroll").evaluate_all(too_wide) == 1
    assert tab.locator("html").evaluate_all(too_wide) == 0


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(page, tmp_path, packages):
    tables = "".join(
        path.read_text("utf-8") + r"\clearpage" for path in page.parent.glob("*/*.tex")
    )
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}"
    preamble += r"\DeclareUnicodeCharacter{75C5}{?}"
    (tmp_path / "all.tex").write_text(
        rf"{preamble}\begin{{document}}{tables}\end{{document}}", "utf-8"
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout.decode(errors="replace")[-2000:]
    assert (b"Overfull" in run.stdout) == ("graphicx" not in packages)


def test_plans_with_different_budgets_are_compared_at_the_same_spans():
    short, long = curves({"a": [[0.4, 0.5]]}), curves({"a": [[0.4, 0.9]]}, k=100)
    assert "to 50.0 after 10 spans" in conclusion(pd.concat([short, long]))
    [domain] = domains(tidy(pd.concat([short, long])))
    found = findings(domain)
    assert any("Curves go on, as far as 100 spans" in caveat for caveat in found.caveats)
    assert [str(group.budget) for group in found.by_strategy] == ["10 spans", "100 spans"]


def test_plans_that_ended_early_are_never_shown_at_a_budget_that_they_did_not_reach():
    short = curves({"a": [[0.4, 0.7]], "b": [[0.4, 0.45]]})
    long = curves({"a": [[0.4, 0.6]], "b": [[0.4, 0.58]], "c": [[0.4, 0.59]]}, k=100)
    [domain] = domains(tidy(pd.concat([short, long])))
    found = findings(domain)
    ranked, unranked = plans_tables(found)
    assert (ranked.caption, len(ranked.rows)) == ("3 plans at 100 spans, over 1 seed", 3)
    assert unranked.caption.startswith("Not ranked") and len(unranked.rows) == 2
    assert [effect.size.mean for effect in found.effects] == pytest.approx([0.6 - 0.58])
    assert [table.caption[-12:] for table in strategies_tables(found)] == [
        " at 10 spans",
        "at 100 spans",
    ]


def test_a_pdf_embeds_truetype_fonts(page):
    content = (page.parent / "figures/kinds.pdf").read_bytes()
    assert b"/FontFile2" in content and b"/Type3" not in content


def test_one_outlier_does_not_flatten_a_chart():
    results = {name: [[0.7, 0.71 + n / 100, 0.72 + n / 100]] for n, name in enumerate("abcd")}
    [domain] = domains(tidy(curves(results | {"broken": [[0.7, 0.05, 0.02]]})))
    found, looks = findings(domain), palette([*"abcd", "broken"])
    assert learning_curves(found, looks).axes[0].get_ylim() == pytest.approx((69, 76))
    scores = ranked_plans(found.main, looks).axes[0]
    assert scores.get_xlim()[0] > 65 and scores.texts[0].get_text() == "← 2.0"


@pytest.mark.parametrize(
    ("table", "online_table", "expected"),
    [
        (curves({"a": [[0.4, 0.5]], "b": [[0.4, 0.6]]}).query("cycle > 0"), None, "no cycle 0"),
        (curves({"a": [[0.4]]}), None, "no results beyond the source model for d"),
        (pd.DataFrame(), online(seeds=1), "One seed gives no measure"),
        (
            pd.DataFrame(),
            online().assign(source=lambda rows: rows.system.map({"icoref": "a"}).fillna("b")),
            "start from different source models (a and b)",
        ),
        (
            curves({"a": [[0.4, 0.5]]}, model="default", source="general"),
            None,
            "The source model is general.",
        ),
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
    assert "1 plan at 10 spans" in text


def test_two_processes_draw_the_page_that_one_does(tmp_path, monkeypatch):
    table = pd.concat(curves({"a": [[0.4, f1]]}).assign(domain=str(f1)) for f1 in (0.5, 0.7))
    alone = write_report(table, tmp_path / "alone", title="two")
    monkeypatch.setattr("analysis.report.drawing.PANELS_A_PROCESS", 1)
    monkeypatch.setattr("analysis.report.drawing.cpu_count", lambda: 2)
    monkeypatch.chdir(tmp_path)
    assert write_report(table, "shared", title="two").read_bytes() == alone.read_bytes()
    assert (tmp_path / "shared/figures/hours-0-7.pdf").exists()


def test_a_strategy_keeps_its_own_colour():
    looks = palette([*STRATEGY_SUMMARIES, *"abcdefg"])
    assert len({look.colour for look in looks.values()}) == len(looks)
    assert palette(["random", "a"]) == {"random": looks["random"], "a": looks["a"]}


def test_a_folder_that_cannot_be_made_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ReportError, match="cannot write"):
        write_report(None, tmp_path / "file", title="t")


def test_the_package_imports_no_heavy_library():
    heavy = {"torch", "ray", "mlflow", "matplotlib"}
    code = f"from analysis import *; import sys; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_errors_by_kind_are_the_leader_s_at_the_budget_beside_its_source_s(tmp_path):
    def counts(row):
        errors = 100 - 20 * row.cycle * (row.strategy == "badge") + 2 * row.seed
        return json.dumps({kind: [errors + n, errors / 1000] for n, kind in enumerate(ERROR_KINDS)})

    table = curves({"badge": [[0.4, 0.5, 0.6]] * 2, "random": [[0.4, 0.4, 0.4]] * 2})
    table["error_counts"] = table.apply(counts, axis="columns")
    page = write_report(table, tmp_path, title="t", spans=15).read_text("utf-8")
    saved = pd.read_csv(tmp_path / "tables/errors.csv")
    assert saved.iloc[1, -5:].tolist() == ["extra_mention", 102, 72, 0.101, 0.071]
    assert re.search(
        r"Extra mentions</th>\D+102\D+72\D+10\.1\D+7\.1<", re.sub(r' data-label="[^"]*"', "", page)
    )
    with pytest.raises(TableError, match="error_counts must be"):
        write_report(table.assign(error_counts="[1]"), tmp_path / "damaged", title="t")
    page = write_report(table.drop(columns="error_counts"), tmp_path, title="t").read_text("utf-8")
    assert "Errors by kind" not in page
    assert not list(tmp_path.glob("*/errors.*"))
