import pytest

from coref.document import Document
from coref.errors import CorpusError


def row(index, word, miscellany="_"):
    return "\t".join([str(index), word, *"_" * 7, miscellany]) + "\n"


TALK = (
    "# newdoc id = talk\n# speaker = Ann\n"
    + row("1-2", "I'm")
    + row(1, "I", "Entity=(e1-person-new)|SpaceAfter=No")
    + row(2, "'m", "Bridge=e1<e2")
    + row(3, "your", "Entity=(e1-person(e2-person)")
    + row(4, "friend", "SplitAnte=e1<e3,e2<e3|Entity=e1)")
    + "\n# text = Thanks\n"
    + row(1, "Thanks")
)
EXPECTED = Document(
    "talk", [["I", "'m", "your", "friend"], ["Thanks"]], ["Ann", ""], [[(0, 0), (2, 3)], [(2, 2)]]
)


@pytest.mark.parametrize(
    "text", [TALK, TALK.replace("\t", "  "), TALK.replace("\n", "\n\n"), TALK.replace("\n\n", "\n")]
)
def test_words_speakers_and_entities(read, text):
    assert read(text) == [EXPECTED]


def test_entities_do_not_cross_documents(read):
    first, second = read(TALK + "\n" + TALK.replace(" id = talk", ""))
    assert (first, second.id, second.clusters) == (EXPECTED, "document-2", EXPECTED.clusters)


def test_what_is_no_span_of_words_is_dropped_and_counted(read, caplog):
    [document] = read(
        row(1, "a", "Entity=(e1[1/2]-thing)")
        + row(1.1, "_", "Entity=(e2-person)(e3-thing")
        + row(2, "b", "Entity=(e2-person)")
        + row(3, "c", "Entity=(e1[2/2]-thing)")
        + row(3.1, "_", "Entity=e3)")
    )
    assert (document.words, document.clusters) == (("a", "b", "c"), (((1, 1),), ((1, 2),)))
    assert "discontinuous mentions dropped: 1" in caplog.text
    assert "mentions of empty nodes dropped: 1" in caplog.text


def test_a_treebank_with_no_entities_is_still_read(read):
    [document] = read(row(1, "Hello", "SpaceAfter=No") + row(2, "!", "SpaceAfter=No"))
    assert (document.words, document.clusters) == (("Hello", "!"), ())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("|Entity=e1)", "", "line 6: a bracket opens"),
        ("Entity=e1)", "Entity=e1", "line 7: Entity= is not brackets"),
        ("'m\t_\t_", "'m", "line 3: a CoNLL-U row"),
    ],
)
def test_errors_name_the_line(read, old, new, cause):
    with pytest.raises(CorpusError, match=cause):
        read(TALK.replace(old, new))


@pytest.mark.parametrize("closing", ["4", "person-4-Jo_Li"])
@pytest.mark.parametrize("declaration", ["# global.Entity = entity-GRP-identity\n", ""])
def test_the_id_need_not_come_first(read, declaration, closing):
    cells = ["(person-4-Jo_Li", f"{closing})", "(person-5)", "(person-4)"]
    text = declaration + "".join(row(n, "a", f"Entity={cell}") for n, cell in enumerate(cells, 1))
    assert read(text)[0].clusters == (((0, 1), (3, 3)), ((2, 2),))


def test_entity_types_with_no_ids_are_not_clusters(read):
    with pytest.raises(CorpusError, match=r"line 1: global\.Entity has no eid"):
        read("# global.Entity = etype\n" + row(1, "Jo", "Entity=(person)"))
