"""`errors`, and clusters shown in their text."""

import json
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given

from coref.corpora import load_corpus
from coref.document import Document
from coref.formats import write_documents
from sweeps.cli.app import main
from sweeps.views.clusters import MarkedText
from tests.coref.test_error_analysis import ANN, HE, KEY, WORDS, clusterings, document

HOSTILE = ["<script>alert(1)</script>", "[red]", "\x1b[2J", "&amp;", "{{x}}"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, code=0, **files):
        for name, documents in files.items():
            (tmp_path / name).write_text(write_documents(documents, "jsonlines"))
        assert main(line.split()) == code
        return capsys.readouterr()[bool(code)]

    return run


def test_errors_agree_with_the_score_and_are_shown_in_context(run):
    other = Document("unanswered", [["Tom", "\x1b[2J", "left"]], clusters=[[(0, 0)]])
    response = document([[*KEY[0], HE], [(4, 4)], [(8, 8)], KEY[3]])
    found = json.loads(run("errors key own --json", key=[document(KEY), other], own=[response]))
    assert found["conll_f1"] == json.loads(run("score key own --json"))["conll_f1"]
    assert [kind["count"] for kind in found["kinds"].values()] == [1, 0, 1, 1, 1]
    shown = run("errors key own")
    cost = f"{100 * found['kinds']['merged_entities']['f1_cost']:.1f}"
    assert re.search(rf"Merged entities +1 +{cost} +1 \({cost}\) +0 \(0.0\) +0 \(0.0\)", shown)
    assert "her car ; [[he]] thanked her for it\n      merged with: [[Ann]] met" in shown
    assert "[[Tom]] \\x1b[2J left" in shown
    assert "[[" not in run("errors key own --examples 0")


def test_on_the_page_of_errors_text_stays_text(run, tmp_path, open_page):
    key = Document("</title><img src=x>", [HOSTILE], clusters=[[(0, 0), (3, 3)], [(4, 4)]])
    own = Document(key.id, [HOSTILE], clusters=[[(3, 3), (4, 4)]])
    assert run("errors key own --output page.html", key=[key], own=[own]) == ""
    page = open_page((tmp_path / "page.html").as_uri())
    assert page.locator("mark").all_text_contents() == [HOSTILE[0], "{{x}}", "&amp;"]
    assert key.id in page.locator("li").first.text_content()
    assert page.locator("script, img").count() == 0
    rows = [" ".join(row.split()) for row in page.locator("tbody tr").all_inner_texts()]
    assert rows == [" ".join(row.split()) for row in run("errors key own").splitlines()[3:8]]


def test_changes_between_two_models_are_those_of_their_predictions(run, small_model, train_small):
    models = small_model, train_small("c2f")
    Path("text").write_text(" ".join(load_corpus("sample-dialogue").documents[0].words))
    old, new = (
        {tuple(span) for cluster in json.loads(found)["clusters"] for span in cluster}
        for found in (run(f"predict text --model {model}") for model in models)
    )
    found = json.loads(run("errors text --json --between {} {}".format(*models)))
    dropped, added, moved, *_ = (kind["examples"] for kind in found["changes"].values())
    assert {tuple(one["span"]) for one in dropped + moved} == old - new != set()
    gained = added + [one["response"] for one in moved]
    assert {tuple(one["span"]) for one in gained} == new - old != set()
    same = run(f"errors text --between {small_model} {small_model}")
    assert "0 of 1 document changed" in same and "agree at 100.0" in same and "[[" not in same


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("errors", "either a key and a response"),
        ("errors key", "either a key and a response"),
        ("errors key key --sweep demo", "either a key and a response"),
        ("errors key key --between a b", "a text with --between OLD NEW"),
        ("errors key --between general", "--between"),
        ("errors key --between general absent", "absent"),
        ("errors key key --json --to html", "not both"),
        ("errors key key --output key", "is the input"),
        ("errors key absent", "absent"),
        ("errors key key --examples -1", "examples"),
        ("corpus convert key --to htm", "there are html and text"),
    ],
)
def test_a_mistake_is_named(run, line, cause):
    assert cause in run(line, code=2, key=[document(KEY)])


@given(clusterings)
def test_marks_nest_and_cover_each_entity_s_words_even_where_mentions_cross(clusters):
    own = Document("d", [[chr(65 + n) for n in range(len(WORDS))]], clusters=clusters)
    opened, covered, text = [], set(), ""
    for piece in MarkedText(own).pieces():
        if isinstance(piece, str):
            covered |= {(entity, word) for entity in opened for word in piece.split()}
            text += piece
        elif piece.opens:
            opened.append(piece.entity)
        else:
            assert opened.pop() == piece.entity
    assert (opened, text) == ([], " ".join(own.words))
    linked = [cluster for cluster in own.clusters if len(cluster) > 1]
    assert covered == {
        (linked.index(cluster) + 1 if cluster in linked else 0, word)
        for cluster in own.clusters
        for start, end in cluster
        for word in own.words[start : end + 1]
    }


def test_a_terminal_gets_brackets_and_a_pipe_gets_json(run, small_model, tmp_path, monkeypatch):
    (tmp_path / "note.txt").write_text("Ann met Bob.\n\nShe [bold]liked\x07 him.")
    line = f"predict note.txt --model {small_model}"
    record = json.loads(run(line))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    shown = re.sub(r"\x1b\[[\d;]*m", "", run(line))
    assert shown == run(f"{line} --to text --output out") + (tmp_path / "out").read_text()
    body = shown.partition("==\n")[2]
    assert body.count("[") - 1 == sum(map(len, record["clusters"])) > 0
    assert re.sub(r"[][₀-₉]", "", body).startswith("Ann met Bob.\n\nShe boldliked\\x07 him.")


def test_on_the_page_text_stays_text_and_a_click_follows_an_entity(run, tmp_path, open_page):
    clusters = [[ANN, (2, 2)], [(1, 1), (3, 4)], [(4, 4)]]
    hostile = Document("</title><img src=x>", [HOSTILE], clusters=clusters)
    run("corpus convert own --to html --output page.html", own=[hostile])
    page = open_page((tmp_path / "page.html").as_uri())
    assert page.locator(".text").text_content() == " ".join(HOSTILE).replace("\x1b", "\\x1b")
    assert page.title().startswith(hostile.id)
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    page.locator("button").last.click()
    assert page.locator("mark.chosen").all_text_contents() == ["[red]", "&amp; {{x}}"]
    page.locator("h2").click()
    assert page.locator(".chosen").count() == 0
