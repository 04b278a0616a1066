import json

import pytest

from coref.corpora.unlabelled import load_texts
from coref.errors import CorpusError

WORDS = ["The", "cook", "lost", "a", "pan", ".", "He", "needs", "it"]
TEXT = "The cook lost a pan. He needs it"
LINKED = [["The cook", "He"], ["a pan", "it"]]
INCLUSIVE = [[[0, 1], [6, 6]], [[3, 4], [8, 8]]]
EXCLUSIVE = [[[0, 2], [6, 7]], [[3, 5], [8, 9]]]
CHARACTERS = [[[0, 8], [21, 23]], [[14, 19], [30, 32]]]
SENTENCES = [
    {"part_id": 0, "words": WORDS[:6], "speaker": "A", "coref_spans": [[4, 0, 1], [9, 3, 4]]},
    {"part_id": 0, "words": WORDS[6:], "speaker": "-", "coref_spans": [[9, 2, 2], [4, 0, 0]]},
]


def rows(*last_columns):
    lines = zip([*range(1, 7), *range(1, 4)], WORDS, last_columns, strict=True)
    return "".join("\t".join([str(n), word, *"_" * 7, last]) + "\n" for n, word, last in lines)


def stanza(*marks):
    return rows(*(f"start_char=0|coref_chains={mark}" if mark else "_" for mark in marks))


def exploded(*cells):
    return rows(*(f"_\t{cell or '_'}\t_" for cell in cells))


def markable(entity, id):
    return f"(EntityID={entity}|MarkableID={id}|Min=1"


@pytest.mark.parametrize(
    "content",
    [
        {"text": TEXT, "clusters": CHARACTERS, "clusters_strings": LINKED},
        {"text": WORDS, "clusters": EXCLUSIVE},
        {"tokens": WORDS, "clusters_token_offsets": INCLUSIVE, "clusters_char_offsets": None},
        {"cased_words": WORDS, "sent_id": [0] * 6 + [1] * 3, "span_clusters": EXCLUSIVE},
        {"document_id": "d", "sentences": SENTENCES},
        {"sentences": {key: [one[key] for one in SENTENCES] for key in SENTENCES[0]}},
        stanza(
            *("start-repr-id0", "end-repr-id0", "", "start-id1", "end-id1", ""),
            *("unit-id0", "", "unit-id1"),
        ),
        exploded(
            *(markable(1, "a"), ")", "", markable(2, "b"), "b)", ""),
            *(markable(1, "c") + ")", "", markable(2, "d") + ")"),
        ),
    ],
)
def test_each_layout_gives_the_same_mentions(read, mentions, content):
    [document] = read(content)
    assert (list(document.words), mentions(document)) == (WORDS, LINKED)


def test_parts_of_ontonotes_are_documents_with_speakers(read):
    second = [sentence | {"part_id": 1} for sentence in SENTENCES]
    documents = read({"document_id": "bc/x", "sentences": SENTENCES + second})
    assert [(one.id, one.speakers, len(one.clusters)) for one in documents] == [
        ("bc/x", ("A", ""), 2),
        ("bc/x_part1", ("A", ""), 2),
    ]


def test_stanza_marks_nested_mentions_in_one_attribute(read, mentions):
    marks = ["start-id0,unit-repr-id1", "middle-id0", "end-id0", *[""] * 6]
    assert mentions(read(stanza(*marks))[0]) == [["The"], ["The cook lost"]]


def test_universal_anaphora_counts_what_is_no_referring_span(read, mentions, caplog):
    cells = [markable(1, "a") + markable(2, "b"), "))", markable("3-Pseudo", "c") + ")", ""]
    [document] = read(exploded(*cells, markable(2, "b") + ")", *[""] * 4))
    assert mentions(document) == [["The cook"]]
    assert "non-referring expressions dropped: 1" in caplog.text
    assert "discontinuous mentions dropped: 1" in caplog.text


def test_universal_anaphora_columns_go_by_their_declaration(read):
    text = "# global.columns = ID FORM IDENTITY\n1 Jo (EntityID=1)\n\n2 She (EntityID=1)\n"
    [document] = read(text)
    assert (document.sentences, document.clusters) == ((("Jo",), ("She",)), (((0, 0), (1, 1)),))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": TEXT, "clusters": LINKED}, "as_strings=False"),
        ({"text": TEXT, "clusters": [[[0, 7], [21, 22]]]}, "inside a word"),
        ({"text": TEXT, "clusters": [[[30, 33]]]}, "not within the text's 32 characters"),
        ({"cased_words": WORDS, "sent_id": [0]}, "an entry for each of 9 words"),
        ({"sentences": [SENTENCES[1] | {"coref_spans": [[0, 2, 3]]}]}, "not within its sentence"),
        (stanza("whole-id0", *[""] * 8), "coref_chains= is not"),
        (exploded(")", markable(1, "a") + ")", *[""] * 7), "closes a mention that is not open"),
        (rows("ClusterId=c1|MentionSpan=1-2", *"_" * 8), "ClusterId= is not understood"),
    ],
)
def test_errors_name_the_cause(read, record, cause):
    with pytest.raises(CorpusError, match=f"line 1: .*{cause}"):
        read(record)


def test_records_with_text_are_raw_documents(folder):
    records = [{"id": 7, "text": "Jo left.\r\nShe ran.", "mentions": [1]}, {"text": "Café"}]
    texts = load_texts(folder({"notes.json": json.dumps(records)}))
    assert [(text.id, text.source, len(text.sentences)) for text in texts] == [
        ("7", "Jo left.\r\nShe ran.", 2),
        ("notes-2", "Café", 1),
    ]
