import json

import pytest

from coref.corpora import load_corpus
from coref.corpora.pairing import read_pairs
from coref.corpora.unlabelled import load_texts
from coref.errors import CorpusError
from sweeps.cli.app import main

TNE = {
    "id": "r1",
    "text": "Fog\n\nThe mayor of St. Ives left. She can't stay.",
    "tokens": [
        "Fog",
        "\n\n",
        "The",
        "mayor",
        "of",
        "St.",
        "Ives",
        "left",
        ".",
        "She",
        "ca",
        "n't",
        "stay",
        ".",
    ],
    "nps": {
        name: {"first_token": first, "last_token": last}
        for name, first, last in [("np0", 0, 1), ("np1", 2, 3), ("np2", 5, 6), ("np3", 9, 9)]
    },
    "coref": [{"members": ["np3", "np1"]}, {"members": ["np0"]}],
}
GAP = (
    "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
    "q-1\tAnn Li met Jo. Later she left.\tshe\t21\tAnn Li\t0\tFALSE\tJo\t11\tTRUE\t-\n"
)


def recipe(*pairs):
    words = ["salt", "water", "(", "hot", ")", "brine", "it", "both"]
    return {"doc_key": 7, "sentences": [words], "Coreference": pairs, "Transformed": [[[], []]]}


def test_tne_loses_its_line_breaks_and_gains_sentences(read, mentions):
    [document] = read(TNE)
    assert list(map(len, document.sentences)) == [1, 7, 5]
    assert mentions(document) == [["Fog"], ["The mayor", "She"], ["St. Ives"]]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tokens": ["Fog", "mayor"]}, "token 1 is not the next word"),
        ({"tokens": TNE["tokens"][:9]}, "goes on after the last token"),
        ({"nps": {"np3": {"first_token": 9, "last_token": 14}}}, "not within the 14 tokens"),
        ({"coref": [{"members": ["np9"]}]}, 'a phrase that "nps" does not have'),
    ],
)
def test_damaged_tne_is_refused(read, change, cause):
    with pytest.raises(CorpusError, match=cause):
        read(TNE | change)


@pytest.mark.parametrize(
    ("pairs", "expected", "warning"),
    [
        ([([[5, 5]], [[2, 4], [1, 1]])], [["water ( hot )", "brine"]], ""),
        (
            [([[5, 5]], [[0, 0], [3, 3]]), ([[6, 6]], [[0, 0], [3, 3]])],
            [["brine", "it"]],
            "discontinuous mentions dropped: 1",
        ),
        ([([[7, 7]], [[0, 0]]), ([[7, 7]], [[1, 1]])], [], "split antecedents ignored: 1"),
        (
            [([[6, 6]], [[5, 5]]), ([[6, 6]], [[1, 1]]), ([[5, 5]], [[1, 1]])],
            [["water", "brine", "it"]],
            "",
        ),
        ([([[6, 6]], [])], [], "no mention at one end ignored: 1"),
    ],
)
def test_reciperef_s_pairs_become_clusters(read, mentions, caplog, pairs, expected, warning):
    assert mentions(read(recipe(*pairs))[0]) == expected
    assert warning in caplog.text if warning else "WARNING" not in caplog.text


@pytest.mark.parametrize("pieces", [[[8, 8]], [[0, 0], [8, 9]], [[3, 2]]])
def test_reciperef_s_offsets_are_checked(read, pieces):
    with pytest.raises(CorpusError, match="is not within the document's 8 words"):
        read(recipe(([[6, 6]], pieces)))


def test_a_row_of_gap_is_a_question_with_no_clusters(read):
    [document] = read(GAP)
    question = document.original
    assert (document.id, document.clusters, question.answers) == ("q-1", (), (False, True))
    assert (question.pronoun, question.names) == ((6, 6), ((0, 1), (3, 3)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\t21", "\t20", "line 2: the text at Pronoun-offset is not"),
        ("\t11", "\tx", "B-offset is not a whole number"),
        ("TRUE", "maybe", "TRUE or FALSE"),
        ("\t-\n", "\n", "10 fields, and the header 11"),
        ("A-coref", "Other", "needs the column a-coref"),
    ],
)
def test_damaged_gap_is_refused(read, old, new, cause):
    with pytest.raises(CorpusError, match=cause):
        read(GAP.replace(old, new))


def test_gap_is_text_to_predict_on_and_never_passes_for_a_corpus(folder, tmp_path, capsys):
    path = folder({"gap.tsv": GAP, "other.json": json.dumps(TNE)})
    assert [text.id for text in load_texts(path)] == ["q-1", "r1"]
    for use in (load_corpus, lambda key: read_pairs(key, tmp_path / "other.json")):
        with pytest.raises(CorpusError, match="labels only one pronoun's link"):
            use(path)
    assert main(["corpus", "convert", path, "--to", "conll"]) != 0
    assert "labels only one pronoun's link" in capsys.readouterr().err
