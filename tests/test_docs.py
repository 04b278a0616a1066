import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_model_page_s_example_runs():
    (block,) = python_blocks("models.md")
    names = {}
    exec(block, names)
    assert names["clusters"]


def test_the_active_learning_page_s_trial_runs_with_its_strategy(tmp_path, monkeypatch, capsys):
    strategy, trial = python_blocks("active-learning.md")
    (tmp_path / "documented.py").write_text(strategy)
    monkeypatch.syspath_prepend(tmp_path)
    exec(trial.replace('"ment-ent"', '"documented:unsure_and_short"'), {})
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["0", "20", "40", "60"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
