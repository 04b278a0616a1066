import json

import pytest

from coref.annotation.storage.source_files import changed_sources
from coref.corpora.unlabelled import load_texts
from coref.document import Text
from coref.formats import RawText

NOTE = "Jo: a well-known fact"


def test_words_from_another_tokeniser_are_no_change(tmp_path):
    (tmp_path / "a.txt").write_text(NOTE)
    stored = RawText.of_stretches("a.txt", NOTE, [[(0, 3), (4, 5), (6, 16), (17, 21)]], [])
    assert stored.words != load_texts(str(tmp_path))[0].words
    assert changed_sources(str(tmp_path), [stored], {0}) == []
    (tmp_path / "a.txt").write_text(NOTE + "!")
    assert changed_sources(str(tmp_path), [stored], {0}) == ["a.txt"]


def test_json_that_a_project_took_for_prose_is_no_change(tmp_path):
    path, content = tmp_path / "a.jsonl", '{"text": "Hi"}'
    path.write_text(content)
    stored = RawText.of_stretches("a.jsonl", content, [[(0, 14)]], [])
    assert changed_sources(str(path), [stored], {0}) == []


def test_a_project_of_words_ignores_the_raw_text_beside_them(tmp_path):
    record = {"id": "a", "sentences": [["Hi"]], "text": "Hi", "word_characters": [[0, 2]]}
    (tmp_path / "a").write_text(json.dumps(record))
    assert changed_sources(str(tmp_path / "a"), [Text("a", [["Hi"]])], {0}) == []


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ('{"id": "a", "text": "Jo left"}\n{"id": "b", "text": "Al ran"}', None),
        ("a 0 0 Jo (1998)\nb 0 0 Al (1998)", "conll"),
    ],
)
def test_only_the_edited_document_of_a_file_has_changed(tmp_path, content, format):
    path = tmp_path / "notes"
    path.write_text(content)
    stored = load_texts(str(path), format)
    assert changed_sources(str(path), stored, {0, 1}, format) == []
    path.write_text(content.replace("Al", "Bo"))
    assert changed_sources(str(path), stored, {0, 1}, format) == ["b"]


def test_only_the_chosen_column_of_a_table_counts(tmp_path):
    path, content = tmp_path / "notes.csv", "id,plan,body\na,Go home.,Jo left.\nb,Stay in.,Al ran."
    path.write_text(content)
    stored = load_texts(str(path), text_column="body")
    path.write_text(content.replace("Go", "Be").replace("Al", "Bo"))
    assert changed_sources(str(path), stored, {0, 1}, text_column="body") == ["b"]
