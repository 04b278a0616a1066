import json
import logging

import pytest

from coref.corpora.unlabelled import load_texts
from coref.errors import CorpusError, SettingsError
from coref.formats import UnknownFormatError, read_documents

NOTES = [
    "Call Ann today\t",
    "Ann met Bob and she liked him (1)",
    "Dear Ann -\nAll is well.",
    "Winter at the mill (1987)\nHer second garden (2011)\nTen days at sea (1987)",
    "Alien (1979)\nJaws (1975)\nHeat (1995)",
    "Alien\t(1979)\nThe Sting\t(1973)",
    "1 Winter at the mill (1987)\n2 Her second garden (2011)",
    "Ring the bank -\nAsk Jo about it -\nPost it -",
    "Seen today.\nHeight\t170\t\nAlcohol\tno\t\nDiet\tmixed\t\nHe went home.",
    "Height\t170 cm\t\nAlcohol\tno\t\n",
    "1 cup of flour goes in the bowl with salt",
    "Roses are red, they say\nViolets are blue, I hear\nSugar is sweet, I know",
    "1.\tThe tenant pays the rent.\n2.\tThe owner mends the roof.\n3.\tBoth sign.",
    "Name\tAnn Li\nHistory\tShe came in with a cough.\nPlan\tShe goes home today.",
    "<b>Ann</b> said that she left.",
    "<Ann> are you in\n<Bob> I am",
]
STRUCTURED = {
    '{"body": "Ann left."}': 'JSON with no "sentences" or "text"',
    'Export of Monday\n{"text": "Ann left."}\n{"text": "Hi"}': "JSON records among other lines",
    '<?xml version="1.0"?>\n<doc>Ann left.</doc>': "XML",
    '<DOC id="1">\n<COREF ID="1">Ann</COREF> left.\n</DOC>': "XML",
    "id;size\n1;large": "a table.*--format table",
    "1\tAnn\tNNP\tA\n2\tleft\tVBD\tB\n3\tnow\tRB\tC": "a table",
    "Ann NNP B-PER\nleft VBD O\n. . O": "tags that are not coreference",
    "T1\tMention 0 3\tAnn": "brat annotations",
    " # webanno.custom.Referent | entity\n\n#id=1\n1-1\tAnn\tB-person": "TSV 2",
    "{\\rtf1\\ansi Ann left.}": "RTF",
}


@pytest.mark.parametrize("note", NOTES)
def test_prose_that_resembles_rows_stays_prose(folder, note, caplog):
    root = folder({"notice.txt": note, "other.txt": "She left.", "README.md": "About these."})
    assert [text.source for text in load_texts(root)] == [note, "She left."]
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize(("content", "cause"), STRUCTURED.items())
def test_unknown_structure_is_refused_unless_prose_is_asked_for(folder, content, cause):
    root = folder({"a.txt": content})
    for path in (root, f"{root}/a.txt"):
        with pytest.raises(UnknownFormatError, match=f"{cause}.*--format text"):
            load_texts(path)
        assert load_texts(path, "text")[0].source == content


@pytest.mark.parametrize(
    "rows", ["Ann (1)\nleft -", "Ann\t(1)\nherself\t(1)", "the (1\ncat 1)", "0 Ann -\n1 left -"]
)
def test_columns_with_no_header_are_conll_on_evidence(read, rows):
    assert len(read(rows)[0].words) == 2


def test_the_format_overrides_recognition(read):
    with pytest.raises(UnknownFormatError, match="plain text"):
        read("Ann (1998)\nShe (1998)")
    assert read("Ann (1998)\nShe (1998)", format="conll")[0].clusters == (((0, 0), (1, 1)),)
    with pytest.raises(SettingsError, match=r"one of brat, conll, .*, not 'tei'"):
        read("Ann (1)", format="tei")


def test_a_stranger_among_notes_is_skipped_and_records_join_them(folder, caplog):
    records = json.dumps({"id": "r", "text": "Jo ran."})
    root = folder({"a.txt": "Ann left.", "b.jsonl": records, "c.csv": "a,b\n1,2", "d.png": b"\0\1"})
    assert [text.id for text in load_texts(root)] == ["a.txt", "r"]
    assert "files skipped, as they hold no prose: 2" in caplog.text


def test_a_note_that_cannot_be_decoded_does_not_go_missing(folder):
    with pytest.raises(CorpusError, match=r"b\.txt.*binary"):
        load_texts(folder({"a.txt": "Ann left.", "b.txt": b"\0\0\0\0a"}))


def test_raw_records_beside_a_corpus_do_not_join_it(folder, caplog):
    root = folder({"a.conll": "Ann\t(1)\nleft\t-", "raw.jsonl": '{"text": "Jo ran."}'})
    assert [document.words for document in read_documents(root)] == [("Ann", "left")]
    assert "hold no corpus: 1" in caplog.text
