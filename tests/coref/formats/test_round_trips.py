import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coref.document import Document
from coref.errors import CorpusError, SettingsError
from coref.formats import read_documents, write_documents

FORMATS = ["jsonlines", "conll", "conllu"]

words = st.sampled_from(
    ["#", "#end document", "(1)", "-", "_", "0", "Entity=(1)", "a b", "🙂", "\u200b", "\u2028", "{"]
) | st.text(st.characters(exclude_categories=["Cs", "Cc", "Zs"]), min_size=1, max_size=4)
names = st.sampled_from(["a", "b/c_0", "d_part2", "e_part02", "(f); part 1", "#g", "7", "é 中"])


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


@st.composite
def corpora(draw):
    documents = []
    for id in draw(st.lists(names, min_size=1, max_size=3, unique=True)):
        sentences = draw(st.lists(st.lists(words, min_size=1, max_size=4), min_size=1, max_size=3))
        offsets = st.integers(0, sum(map(len, sentences)) - 1)
        clusters = [[], [], []]
        for span in draw(st.sets(st.tuples(offsets, offsets).map(sorted).map(tuple), max_size=8)):
            cluster = clusters[draw(st.integers(0, 2))]
            if not any(cross(span, other) for other in cluster):
                cluster.append(span)
        speakers = [draw(st.sampled_from(["", "Ann", "Dr. Li"])) for _ in sentences]
        documents.append(Document(id, sentences, speakers, clusters))
    return documents


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips") / "file"


@pytest.mark.parametrize("format", FORMATS)
@given(documents=corpora())
def test_what_is_written_reads_back_the_same(path, format, documents):
    path.write_bytes(write_documents(documents, format).encode())
    assert read_documents(path) == documents


STORY = Document("d", [["Ann", "Li", "left"], ["She", "ran"]], ["A", "B"], [[(0, 1), (3, 3)]])
RECORDS = [
    {"text": "Jo ran", "clusters": [[[0, 2]]]},
    {"tokens": ["Jo"], "clusters_token_offsets": [[[0, 0]]]},
    {"cased_words": ["Jo"], "sent_id": [0], "speaker": ["A"], "span_clusters": [[[0, 1]]]},
    {"sentences": [{"part_id": 0, "words": ["Jo"], "coref_spans": [[0, 0, 0]]}]},
    {"sentences": [["Jo"]], "text": "Jo", "word_characters": [[0, 2]], "clusters": [[[0, 0]]]},
    json.loads(write_documents([STORY], "jsonlines")),
    {"sentences": [["[CLS]", "A", "##b"]], "subtoken_map": [0, 0, 0], "clusters": [[[1, 2]]]},
    {"id": "d", "sentences": [["A"], [" "], ["b"]], "mention_clusters": [[[0, 0, 1], [2, 0, 1]]]},
    {
        "episodes": [
            {
                "scenes": [
                    {"utterances": [{"tokens": [["I"]], "character_entities": [[[0, 1, "A"]]]}]}
                ]
            }
        ]
    },
]
FILES = [write_documents([STORY], format) for format in (*FORMATS, "webanno")]
FILES += map(json.dumps, RECORDS)
splinters = st.binary(max_size=2) | st.sampled_from(
    [text.encode() for text in ["\t", "\n", " ", "(", ")", "[", "]", '"', "#", "9" * 5000, "²"]]
)


def read_or_refuse(path, content):
    """Fails on any error but the product's own, and on documents that cannot be written."""
    path.write_bytes(content)
    with suppress(CorpusError):
        documents = read_documents(path)
        path.write_bytes(write_documents(documents, "jsonlines").encode())
        assert [d.sentences for d in read_documents(path)] == [d.sentences for d in documents]


@settings(max_examples=300)
@given(
    st.sampled_from(FILES), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 9), splinters))
)
def test_damaged_bytes_raise_only_corpus_errors(path, text, edits):
    content = bytearray(text.encode())
    for position, length, splinter in edits[:3]:
        start = position % (len(content) + 1)
        content[start : start + length] = splinter
    read_or_refuse(path, content)


def with_one_value_replaced(value):
    yield from (None, -1, 99, 0.5, float("inf"), "", "x y", [], [[]], {}, [None], [1, 2, 3])
    if isinstance(value, dict):
        for key in value:
            yield from (value | {key: new} for new in with_one_value_replaced(value[key]))
    elif isinstance(value, list):
        for i, item in enumerate(value):
            yield from ([*value[:i], new, *value[i + 1 :]] for new in with_one_value_replaced(item))


@pytest.mark.parametrize("record", RECORDS)
def test_any_wrong_json_value_raises_only_corpus_errors(path, record):
    for damaged in with_one_value_replaced(record):
        read_or_refuse(path, json.dumps(damaged).encode())


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_columns_refuse_crossing_mentions_of_one_cluster(format):
    document = Document("d", [list("abcd")], clusters=[[(0, 2), (1, 3)]])
    with pytest.raises(CorpusError, match=r"crossing mentions \[0, 2\] and \[1, 3\]"):
        write_documents([document], format)


@pytest.mark.parametrize("format", ["conll", "conllu"])
def test_blanks_that_would_break_a_column_are_replaced_and_reported(read, caplog, format):
    text = write_documents([Document("d", [["", " ", "a\tb", "c\n"]])], format)
    assert read(text)[0].words == ("_", "_", "a_b", "c_")
    assert "written as _: 4" in caplog.text


def test_conll_is_written_as_ontonotes_writes_it():
    document = Document("bc/x_part2", [["Her", "cat"]], ["A"], [[(0, 0)], [(0, 1)]])
    assert write_documents([document], "conll").replace("\t", " ").splitlines() == [
        "#begin document (bc/x); part 002",
        "bc/x 2 0 Her - - - - - A * (1|(0)",
        "bc/x 2 1 cat - - - - - A * 1)",
        "",
        "#end document",
    ]


def test_an_unknown_format_is_refused():
    with pytest.raises(SettingsError, match="brat, conll, conllu, jsonlines, webanno, not 'xml'"):
        write_documents([STORY], "xml")
