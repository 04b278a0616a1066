import importlib
import json
import pkgutil
import re
import shlex
from pathlib import Path

import pytest

from coref.corpora import load_corpus
from sweeps.cli.app import app, main
from sweeps.specs.loading import load_spec
from sweeps.tuning.spec import TuneSpec
from tests.endpoint import endpoint

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_model_page_s_example_runs():
    (block,) = python_blocks("models.md")
    names = {}
    exec(block, names)
    assert names["clusters"]


@pytest.mark.parametrize("strategy", ["unsure_and_short", "cheapest_doubts(least=0.3)"])
def test_the_documented_trial_runs_with_the_documented_plug_ins(
    strategy, tmp_path, monkeypatch, capsys
):
    (trial,) = python_blocks("active-learning.md")
    (tmp_path / "documented.py").write_text("\n".join(python_blocks("extending.md")))
    monkeypatch.syspath_prepend(tmp_path)
    plan = f'"documented:{strategy}", fine_tuning={{"method": "documented:cautious"}}'
    exec(trial.replace('"ment-ent"', plan), {})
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


def test_the_recommender_page_s_example_runs(capsys):
    (block,) = python_blocks("recommender.md")
    exec(block, {})
    assert capsys.readouterr().out.startswith("people-places ")


def shell_commands(page):
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        for line in re.findall(r"^corefsweep ([^>&\n]*)", block, re.MULTILINE):
            yield shlex.split(line, comments=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_is_one_that_exists(page):
    for words in shell_commands(page):
        command, *_ = app.parse_args(words, exit_on_error=False)
        assert command.__module__.startswith("sweeps.cli."), words


def test_the_commands_for_a_folder_of_notes_run(tmp_path, monkeypatch, capsys):
    """In the order of the page. Those that serve, or need a sweep, are tested elsewhere."""
    monkeypatch.chdir(tmp_path)
    for folder in ("notes", "more-notes"):
        Path(folder).mkdir()
        for number, document in enumerate(load_corpus("sample-quiz").documents[:8]):
            Path(folder, f"{number}.txt").write_text(" ".join(document.words))
    commands = [
        c
        for name in ("annotating", "recommender")
        for c in shell_commands(ROOT / f"docs/{name}.md")
    ]
    commands[0] += ["--strategy", "passages", "--k", "120"]  # Enough to price a label.
    priced = [words for words in commands if words[0] == "recommend"]
    for words in [*(c for c in commands if c[0] in ("annotate", "project", "predict")), *priced]:
        serves = words[0] == "annotate" and "--no-page" not in words
        if "--documents" in words:
            assert main(["predict", "notes", "--model", "notes-labels", "--output", words[3]]) == 0
        with endpoint() as mock:
            if "--url" in words:
                words[words.index("--url") + 1] = mock.url
                words += ["--passages", "1"]
            assert main([*words, *["--no-page"] * serves]) == 0, words
        if words[:2] == ["project", "batch"] and "--to" not in words:
            batch = map(json.loads, capsys.readouterr().out.splitlines())
            answers = (
                line | {"answer": "first-mention" if line["task"] == "span" else "confirmed"}
                for line in batch
            )
            timed = (json.dumps(line | {"seconds": 90}) for line in answers)
            Path("answers.jsonl").write_text("\n".join(timed))
        capsys.readouterr()


def test_the_tuning_page_s_spec_loads(tmp_path):
    (block,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/tuning.md").read_text(), re.DOTALL)
    (tmp_path / "search.yaml").write_text(block)
    assert len(load_spec(TuneSpec, str(tmp_path / "search.yaml"), {}).spec.space.dimensions()) == 4


@pytest.mark.parametrize(
    "package", ["sweeps", "analysis", "coref.corpora", "coref.formats", "coref.online"]
)
def test_the_reference_has_every_exported_name(package):
    page, module = (ROOT / "docs/python.md").read_text(), importlib.import_module(package)
    assert all(getattr(module, name) for name in module.__all__)
    assert [name for name in module.__all__ if not re.search(rf"[`.]{name}[`(]", page)] == []


def test_the_reference_s_names_exist():
    names = re.findall(r"`(coref\.[\w.]+)", (ROOT / "docs/python.md").read_text())
    assert len(names) > 10
    assert all(map(pkgutil.resolve_name, names))
