import json

import pytest

from coref.document import Document
from coref.errors import CorpusError

RECORD = {
    "doc_key": "a",
    "sentences": [["Zoë", "left"], ["She", "ran", "off"]],
    "clusters": [[[0, 0], [2, 2]], [[3, 4]]],
}
EXPECTED = Document("a", RECORD["sentences"], clusters=RECORD["clusters"])
SECOND = RECORD | {"doc_key": "b"}


@pytest.mark.parametrize(
    "text",
    [
        f"{json.dumps(RECORD)}\n\n{json.dumps(SECOND)}",
        json.dumps([RECORD, SECOND]),
        f"// exported today\n{json.dumps(RECORD)}\n# and then\n{json.dumps(SECOND)}",
        f"```json\n{json.dumps([RECORD, SECOND])}\n```\n",
        json.dumps([RECORD, SECOND], indent=2),
        json.dumps(RECORD, indent=2) + json.dumps(SECOND, indent=2),
    ],
)
def test_lines_and_arrays_read_the_same(read, text):
    first, second = read(text)
    assert (first, second.id, second.clusters) == (EXPECTED, "b", EXPECTED.clusters)


@pytest.mark.parametrize(
    ("speakers", "expected"),
    [
        ([["A", "A"], ["-", "-", "-"]], ("A", "")),
        (["A", "A", "B", "B", "B"], ("A", "B")),
        (["A", None], ("A", "")),
        ([1, 2], ("1", "2")),
        ([], ("", "")),
    ],
)
def test_speakers_by_word_or_by_sentence(read, speakers, expected):
    assert read(RECORD | {"speakers": speakers})[0].speakers == expected


def test_a_second_speaker_in_a_sentence_is_reported(read, caplog):
    assert read(RECORD | {"speakers": list("ABCCC")})[0].speakers == ("A", "C")
    assert "sentences with several speakers, given to the first: 1" in caplog.text


def test_only_the_words_are_needed(read):
    assert read({"tokens": ["Hi", "🙂"]}) == [Document("document-1", [["Hi", "🙂"]])]


@pytest.mark.parametrize("words", [{"sentences": [["Hi"]]}, {"text": "Hi"}])
def test_clusters_under_another_key_are_refused(read, words):
    with pytest.raises(CorpusError, match='line 1: "coref_chains" is not understood'):
        read(words | {"coref_chains": [[[0, 0]]]})


def test_naming_the_format_leaves_such_clusters_unread(read, caplog):
    record = {"sentences": [["Hi"]], "coref_chains": [[[0, 0]]]}
    assert read(record, format="jsonlines")[0].clusters == ()
    assert "annotation left unread" in caplog.text


def test_predictions_beside_the_gold_clusters_are_taken_on_request(read):
    record = RECORD | {"predicted_clusters": [[[1, 1]]]}
    assert read(record) == [EXPECTED]
    assert read(record, predicted=True)[0].clusters == (((1, 1),),)


@pytest.mark.parametrize(
    "segments",
    [
        ["[CLS] Zo ##ë left [SEP]", "[CLS] She ran of ##f [SEP]"],
        ["<s> ▁Zo ë ▁left </s>", "<s> ▁She ▁ran ▁of f </s>"],
        ["<s> Zo Ã« Ġleft </s>", "<s> ĠShe Ġran Ġof f </s>"],
    ],
)
def test_subwords_become_words(read, segments):
    minimized = {
        "doc_key": "a",
        "sentences": [segment.split() for segment in segments],
        "speakers": [["[SPL]", *"AAA", "[SPL]"], ["[SPL]", *"BBBB", "[SPL]"]],
        "subtoken_map": [0, 0, 0, 1, 1, 1, 2, 3, 4, 4, 4],
        "sentence_map": [0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 2],
        "clusters": [[[0, 2], [6, 6]], [[7, 10]]],
    }
    assert read(minimized) == [Document("a", EXPECTED.sentences, ["A", "B"], EXPECTED.clusters)]
    with pytest.raises(CorpusError, match=r"\[7, 11\] is not within the document's 11 subwords"):
        read(minimized | {"clusters": [[[7, 11]]]})


def test_preco_ends_are_exclusive_and_its_paragraph_breaks_are_no_words(read):
    record = {
        "id": "a",
        "sentences": [["Zoë", "left"], [" "], ["She", "ran", "off"]],
        "mention_clusters": [[[0, 0, 1], [2, 0, 1]], [[2, 1, 3]]],
    }
    assert read(record) == [EXPECTED]
    with pytest.raises(CorpusError, match=r"\[0, 1, 3\] is not within its sentence"):
        read(record | {"mention_clusters": [[[0, 1, 3]]]})


def test_a_friends_scene_is_a_document_of_single_people(read, caplog):
    utterances = [
        {
            "speakers": ["A", "B"],
            "tokens": [["Zoë", "left"], []],
            "character_entities": [[[0, 1, "Zoë"], [1, 2, "#GENERAL#"]], []],
        },
        {
            "speakers": [],
            "tokens": [["She", "ran", "off"]],
            "character_entities": [[[0, 1, "Zoë"], [1, 3, "Tom"], [1, 2, "Zoë", "Tom"]]],
        },
    ]
    season = {"episodes": [{"scenes": [{"scene_id": "a", "utterances": utterances}]}]}
    assert read(season) == [Document("a", EXPECTED.sentences, ["A, B", ""], EXPECTED.clusters)]
    assert "mentions of several people or of nobody dropped: 2" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (RECORD | {"clusters": [[[4, 5]]]}, r"the mention \[4, 5\] is not within .* 5 words"),
        (RECORD | {"clusters": [[[-1, 0]]]}, r"the mention \[-1, 0\]"),
        (RECORD | {"clusters": [[[2, 1]]]}, r"the mention \[2, 1\]"),
        (RECORD | {"clusters": [[["Zoë", 1]]]}, r"clusters\[0\]\[0\]\[0\]: .* valid integer"),
        (RECORD | {"sentences": ["Zoë left"]}, "sentences: give each sentence as a list"),
        (RECORD | {"speakers": list("ABC")}, "there are 3 speakers for 2 sentences"),
        (RECORD | {"subtoken_map": [0]}, "subtoken_map has 1 entries for 5"),
        ({"sentences": [["Zoë\ud83d"]]}, ".*(surrogate|unicode)"),
        ({"text": "Zoë"}, 'a document is a JSON object with "sentences"'),
        ('{"sentences": [["Zoë', "invalid JSON: unterminated string"),
        ('{"sentences": ' + "[" * 100_000, "the JSON is nested too deeply"),
        ('{"sentences": ' + "9" * 5000, "a number has too many digits"),
        ("[", "the JSON array never closes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_name_the_line_and_quote_nothing(read, line, cause):
    with pytest.raises(CorpusError, match=f"input, line 2: {cause}") as error:
        read(f"{json.dumps(RECORD)}\n{line if isinstance(line, str) else json.dumps(line)}")
    assert "Zo" not in str(error.value)
