import json

import pytest

from coref.corpora import load_corpus
from coref.document import Document
from coref.formats import write_documents
from sweeps.cli.app import main

A = {"doc_key": "a_2", "sentences": [list("abc")], "clusters": [[[0, 0], [1, 1]], [[2, 2]]]}
B = {"doc_key": "b_0", "sentences": [list("xyz")], "clusters": [[[0, 0], [2, 2]]]}


@pytest.fixture
def score(tmp_path, capsys):
    def score(key, response, *flags):
        for name, content in (("key", key), ("response", response)):
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / name).write_text(text)
        code = main(["score", str(tmp_path / "key"), str(tmp_path / "response"), *flags])
        output, errors = capsys.readouterr()
        return json.loads(output) if code == 0 and "--json" in flags else (code, output), errors

    return score


def test_documents_match_by_id_across_orders_and_formats(score):
    ids = ((B, "b"), (A, "a_part2"))
    documents = [Document(id, one["sentences"], (), one["clusters"]) for one, id in ids]
    scores, warnings = score([A, B], write_documents(documents, "conll"), "--json")
    perfect = {"precision": 1, "recall": 1, "f1": 1}
    assert scores == dict.fromkeys(["muc", "bcubed", "ceafe", "mention"], perfect) | {"conll_f1": 1}
    assert [line.split(" as ")[1] for line in warnings.splitlines()] == ["jsonlines", "conll"]


def test_the_key_may_be_a_catalogue_name(tmp_path, capsys):
    first, *rest = load_corpus("sample-quiz").documents
    (tmp_path / "response").write_text(write_documents(rest, "conll"))
    assert main(["score", "sample-quiz", str(tmp_path / "response"), "--json"]) == 0
    lost, *found = (sum(map(len, document.clusters)) for document in (first, *rest))
    mention = json.loads(capsys.readouterr().out)["mention"]
    assert mention["precision"] == 1
    assert mention["recall"] == pytest.approx(sum(found) / (lost + sum(found)))


def test_a_missing_document_is_reported_and_costs_recall(score):
    scores, warnings = score([A, B], [A], "--json")
    assert (scores["mention"]["precision"], scores["mention"]["recall"]) == (1, 3 / 5)
    assert "missing from the response, scored as having no mentions: 1 (b_0)" in warnings


def test_an_extra_document_is_reported_and_not_scored(score):
    scores, warnings = score([A], [A, B], "--json")
    assert scores["conll_f1"] == 1
    assert "missing from the key, not scored: 1 (b_0)" in warnings


def test_different_words_are_scored_by_position(score):
    scores, warnings = score([A], [A | {"sentences": [list("ABCD")]}], "--json")
    assert scores["conll_f1"] == 1
    assert "words differ from the key's, scored by position: 1 (a_2)" in warnings


@pytest.mark.parametrize("id", [None, "same"])
def test_documents_without_ids_of_their_own_match_by_their_words(score, id):
    first, second = A | {"doc_key": id}, B | {"doc_key": id}
    assert score([first, second], [second, first], "--json")[0]["conll_f1"] == 1


def test_predictions_beside_a_copy_of_the_gold_clusters_are_what_is_scored(score):
    assert score([A], [A | {"predicted_clusters": []}], "--json")[0]["conll_f1"] == 0


def test_singletons_count_unless_told_otherwise(score):
    response = [A | {"clusters": A["clusters"][:1]}]
    assert score([A], response, "--json", "--no-singletons")[0]["conll_f1"] == 1
    (_, table), _ = score([A], response)
    assert [line.split() for line in table.splitlines()[1:]] == [
        ["MUC", "100.00", "100.00", "100.00"],
        ["B-cubed", "100.00", "66.67", "80.00"],
        ["CEAF-e", "100.00", "50.00", "66.67"],
        ["Mentions", "100.00", "66.67", "80.00"],
        ["CoNLL", "82.22"],
    ]


@pytest.mark.parametrize(
    ("key", "cause"), [([B], "no document of the response"), ([A | {"clusters": []}], "gold file")]
)
def test_files_that_cannot_be_compared_exit_2(score, key, cause):
    outcome, errors = score(key, [A])
    assert outcome == (2, "")
    assert cause in errors


STORY = {
    "doc_key": "s",
    "sentences": [["``", "A", "well-known", "cook", "''", "-LRB-", "he", "cannot", "-RRB-"]],
    "clusters": [[[1, 3], [6, 6]]],
}


@pytest.mark.parametrize(("start", "precision"), [(1, 1), (8, 0.5)])
def test_character_offsets_are_scored_whatever_the_words_of_the_key(score, start, precision):
    response = {"text": '"A well-known cook" (he cannot)', "clusters": [[[start, 18], [21, 23]]]}
    scores, warnings = score([STORY], [response], "--json")
    assert scores["mention"] == dict.fromkeys(["precision", "recall", "f1"], precision)
    assert "matched by their characters: 1 (s)" in warnings


@pytest.mark.parametrize(
    ("clusters", "hint"),
    [
        ([[[1, 4], [6, 7]]], "off by one: its ends are one too high"),
        ([[[2, 4], [7, 7]]], "off by one: its offsets are one too high"),
        ([], "the response has no mentions"),
    ],
)
def test_a_score_of_zero_comes_with_its_likely_cause(score, clusters, hint):
    scores, warnings = score([STORY], [STORY | {"clusters": clusters}], "--json")
    assert scores["conll_f1"] == 0 and hint in warnings


def test_the_format_is_that_of_the_response_and_of_a_key_that_is_not_recognised(score):
    rows = "a (1998)\nb (1998)\n"
    key = {"sentences": [["a", "b"]], "clusters": [[[0, 0], [1, 1]]]}
    assert score(key, rows)[0] == (2, "")
    for own in (key, rows):
        assert score(own, rows, "--json", "--format", "conll")[0]["conll_f1"] == 1
