import pytest

from coref.corpora.unlabelled import load_texts
from coref.errors import CorpusError
from coref.formats import read_documents

TEXT = "Jo sold a boat. She misses it."
SPANS = "T1\tPER 0 2\tJo\nT2\tVEH 8 14\ta boat\nT3\tPER 16 20\tShe \nT4\tVEH 27 29\tit\n"
LINKED = [["Jo", "She"], ["a boat", "it"]]


@pytest.fixture
def brat(folder):
    return lambda annotations, text=TEXT: read_documents(
        folder({"d.ann": annotations, "d.txt": text})
    )[0]


@pytest.mark.parametrize(
    "annotations",
    [
        SPANS + "R1\tCoreference Arg1:T3 Arg2:T1\t\nR2\tCoref Arg1:T4 Arg2:T2\n",
        "R1\tANAPHORIC Anaphor:T3 Antecedent:T1\nR2\tIdent Arg1:T2 Arg2:T4\n" + SPANS,
        SPANS + "*\tEquiv T1 T3\n*\tEquiv T2 T4\nA1\tPlural T2\n#1\tAnnotatorNotes T1\tsure?\n",
        SPANS.replace("PER", "Jo").replace("VEH", "Entity_2"),
    ],
)
def test_ways_of_marking_clusters(brat, mentions, annotations):
    assert mentions(brat(annotations)) == LINKED


def test_entity_types_are_not_clusters(brat, caplog):
    assert len(brat(SPANS).clusters) == 4
    assert "each mention stands alone: 1" in caplog.text


def test_labels_are_types_where_another_file_has_relations(folder):
    spans = SPANS.replace("PER", "Seller")
    files = {"a.ann": spans, "b.ann": spans + "*\tCoref T2 T4", "a.txt": TEXT, "b.txt": TEXT}
    assert [len(document.clusters) for document in read_documents(folder(files))] == [4, 3]


def test_other_relations_are_counted_or_if_alone_refused(brat, caplog):
    owns = "R2\tOwns Arg1:T1 Arg2:T2\n"
    assert len(brat(SPANS + owns + "R1\tCoref Arg1:T3 Arg2:T1").clusters) == 3
    assert "Owns is not coreference: 1" in caplog.text
    with pytest.raises(CorpusError, match=r"line 5: .*rename Owns to Coreference"):
        brat(SPANS + owns)


def test_a_discontinuous_mention_is_dropped_and_its_links_hold(brat, mentions, caplog):
    gapped = "T5\tPER 0 2;8 9\tJo a\n*\tCoref T1 T5\n*\tCoref T5 T3\n"
    assert ["Jo", "She"] in mentions(brat(SPANS + gapped))
    assert "discontinuous mentions dropped: 1" in caplog.text


def test_no_mention_is_lost_to_a_word_a_sentence_end_or_a_speaker(brat, mentions):
    text = "Jo: I like Yahoo! News, antiJo.\nAl: do you?"
    document = brat(
        "T1\tPER 0 2\tJo\nT2\tORG 11 22\tYahoo! News\nT3\tPER 28 30\tJo\n*\tCoref T1 T3", text
    )
    assert mentions(document) == [["Jo", "Jo"], ["Yahoo ! News"]]
    assert document.speakers == ("Jo", "Al")


@pytest.mark.parametrize(
    ("text", "start"),
    [("Hi,\r\nall.\r\nJo", 11), ("Hi,\r\nall.\r\nJo", 9), ("🙂, Jo", 4), ("\ufeffHi, Jo", 5)],
)
def test_the_quoted_words_show_how_characters_were_counted(brat, mentions, text, start):
    assert mentions(brat(f"T1\tPER {start} {start + 2}\tJo", text)) == [["Jo"]]


def test_text_that_is_already_in_words_keeps_them(brat):
    assert brat("", "A well-known fact , Dr . No\nends here .\n").sentence_starts == (0, 7, 10)


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [
        (SPANS + "T5\tPER 3 7\tSecret", "line 5: the text at these offsets"),
        (SPANS + "*\tCoref T1 T9", "line 5: this relation names a mention"),
        (SPANS + "Secret", "line 5: this is no brat line"),
        (SPANS + "T1\tPER 3 7\tsold", "line 5: this mention's id is used twice"),
        ("T1\tPER 90 95", "line 1: the mention .* is not within"),
    ],
)
def test_errors_name_the_line_and_quote_nothing(brat, annotations, cause):
    with pytest.raises(CorpusError, match=cause) as error:
        brat(annotations)
    assert "Secret" not in str(error.value)


def test_annotations_need_their_text(folder):
    with pytest.raises(CorpusError, match=r"NAME\.txt"):
        read_documents(folder({"d.ann": SPANS}))


def test_a_model_gets_each_text_once_and_no_annotations(folder):
    root = folder({"a.ann": SPANS, "a.txt": TEXT, "b.txt": "New.", "annotation.conf": "[entities]"})
    for format in (None, "text"):
        assert [text.source for text in load_texts(root, format)] == [TEXT, "New."]


def test_the_ann_files_of_another_tool_are_strangers(folder, caplog):
    root = folder({"a.ann": "MENTION\tT1\t0\t0\tJo", "a.txt": TEXT})
    assert [text.source for text in load_texts(root)] == [TEXT]
    assert "files skipped, as they hold no prose: 1" in caplog.text


@pytest.mark.parametrize("rest", ["old boat", "#1 boat", "A1 boat", "* big old boat"])
def test_a_quote_may_run_over_line_breaks(brat, rest):
    text = f"Jo's\n\nvery\n{rest}, it sank."
    end = text.index(",")
    spans = f"T1\tVEH 0 {end}\t{text[:end]}\nT2\tVEH {end + 2} {end + 4}\tit\n*\tCoref T1 T2"
    document = brat(spans, text)
    [cluster] = document.clusters
    assert list(map(document.original.stretch, cluster)) == [(0, end), (end + 2, end + 4)]


def test_numbered_cluster_labels_are_no_guess(folder, caplog):
    numbered = SPANS.replace("PER", "Cluster1").replace("VEH", "Entity")
    files = {"a.ann": numbered, "b.ann": SPANS, "a.txt": TEXT, "b.txt": TEXT}
    assert [len(document.clusters) for document in read_documents(folder(files))] == [3, 4]
    assert not caplog.text
