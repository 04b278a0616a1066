import pytest

from coref.document import Document
from coref.errors import CorpusError
from coref.formats import write_documents

WORDS = ["1-1\t0-3\tHer", "1-2\t4-7\tcat", "1-3\t8-11\tbit", "2-1\t12-14\tIt", "2-2\t15-18\ther"]
LINKED = [["Her", "her"], ["Her cat", "It"]]
CHAINS = "#T_CH=x.CoreferenceLink|referenceRelation|referenceType"
SPANS = "#T_SP=webanno.custom.Mention|kind"


def tsv(layers, *cells, words=WORDS):
    rows = (f"{word}\t{own.replace(' ', chr(9))}\t" for word, own in zip(words, cells, strict=True))
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", layers, "", "#Text=ignored", *rows, ""])


def related(layer, label):
    return tsv(
        f"{SPANS}\n#T_RL=webanno.custom.{layer}|type|BT_webanno.custom.Mention",
        f"a[1]|b[2] {label}|{label} 2-2[0_1]|2-1[0_2]",
        "b[2] bridge 2-2[0_2]",
        "_ _ _",
        "b _ _",
        "a _ _",
    )


CHAINED = tsv(CHAINS, "*->1-1|*->2-1 *[1]|*[2]", "*->2-1 *[2]", "_ _", "*->2-2 *[2]", "*->1-2 *[1]")


@pytest.mark.parametrize(
    "text",
    [
        CHAINED,
        CHAINED.replace("\t\n", "\n"),
        tsv(
            "#T_SP=de.tudarmstadt.Lemma|value\n#T_CH=x.Link|referenceType|referenceRelation",
            "her P[1]|N[2] a->1-1|a->2-1",
            "cat N[2] a->2-1",
            "bite _ _",
            "it P[2] *->2-2",
            "she P[1] *->1-2",
        ),
        related("Coref", "any"),
        related("Arc", "anaphoric"),
        tsv("#T_SP=webanno.custom.M|cluster", "7[1]|8[2]", "8[2]", "_", "8", "7"),
    ],
)
def test_layers(read, mentions, text):
    [document] = read(text)
    assert (mentions(document), document.sentence_starts) == (LINKED, (0, 3, 5))


def test_relations_that_are_not_known_for_coreference_are_refused(read):
    with pytest.raises(CorpusError, match="no relation layer is coreference"):
        read(related("Arc", "owns"))


def test_part_of_a_word_becomes_a_word_and_escapes_are_undone(read, mentions, caplog):
    words = ["1-1\t0-6\t🙂\\_Jos", "1-1.1\t3-5\tJo", "1-1.2\t6-6\t", "1-2\t7-10\ther"]
    [document] = read(tsv(CHAINS, "_ _", "*->1-1 *[1]", "*->1-2 *[1]", "*->1-3 *[1]", words=words))
    assert (document.words, mentions(document)) == (("🙂_", "Jo", "s", "her"), [["Jo", "her"]])
    assert "mentions of no characters dropped: 1" in caplog.text


def test_a_short_row_is_an_error(read):
    with pytest.raises(CorpusError, match="line 7: a row has"):
        read(CHAINED.replace("bit\t_\t_\t", "bit"))


def test_it_is_written_as_inception_writes_it(read):
    document = Document(
        "d", [["🙂", "a_b", ";", "[\\_]"], ["It"]], clusters=[[(0, 1), (4, 4)], [(1, 1)]]
    )
    assert write_documents([document], "webanno").splitlines()[2:] == [
        "",
        "",
        "#Text=🙂 a_b ; [\\\\_]",
        "1-1\t0-2\t🙂\t*->1-1\t*[1]\t",
        "1-2\t3-6\ta_b\t*->1-1|*->2-1\t*[1]|*[2]\t",
        "1-3\t7-8\t;\t_\t_\t",
        "1-4\t9-13\t[\\_]\t_\t_\t",
        "",
        "#Text=It",
        "2-1\t14-16\tIt\t*->1-2\t*[1]\t",
    ]
    assert read(write_documents([document], "webanno"))[0].words == document.words
