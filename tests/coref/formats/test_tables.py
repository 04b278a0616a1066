import gzip
import io
import os
import tracemalloc
from collections import deque
from itertools import islice

import pandas as pd
import pytest

from coref.corpora.unlabelled import load_texts, stream_unlabelled
from coref.document import Document
from coref.errors import CorpusError
from coref.formats import UnknownFormatError, read_documents
from coref.formats.raw import tables
from sweeps.cli.app import main

ROWS = {
    "007": 'Zoë said "no", and left.\r\nShe ran; it rained.',
    "NA": "NA",
    "1.50": "Al sat down.",
}
FRAME = pd.DataFrame({"id": list(ROWS), "ward": ["East 2"] * 3, "text": list(ROWS.values())})
PLAIN = {"1": "Jo left, and she ran.", "2": "Al sat down."}


def saved(write, frame=FRAME, **options):
    buffer = io.BytesIO()
    getattr(frame, write)(buffer, **options)
    return buffer.getvalue()


def by_id(documents):
    return {one.id: one.original.source for one in documents}


@pytest.fixture
def texts(folder):
    return lambda content, name="t.csv", **options: by_id(
        stream_unlabelled(f"{folder({name: content})}/{name}", **options)
    )


@pytest.mark.parametrize(
    "content",
    [
        saved("to_csv"),
        saved("to_csv", index=False, sep=";", encoding="cp1252"),
        saved("to_csv", index=False, sep="\t", encoding="utf-16"),
        saved("to_csv", index=False, sep="|", encoding="utf-8-sig", quoting=1),
        gzip.compress(saved("to_csv")),
        saved("to_parquet"),
        saved("to_parquet", FRAME.set_index("id")),
        saved("to_excel", index=False, startrow=2, startcol=1),
    ],
    ids=range(8),
)
def test_a_row_is_a_document_and_cells_stay_text(texts, content):
    for found in (texts(content), texts(content, "t.txt"), by_id(stream_unlabelled(content))):
        assert {id: text.split() for id, text in found.items()} == {
            id: text.split() for id, text in ROWS.items()
        }


def test_a_cell_keeps_its_own_line_ends(texts):
    assert texts(saved("to_csv")) == ROWS


@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
@pytest.mark.parametrize(
    "content",
    [
        "Patient ID\tNote ID\tNote\n9\t1\tJo left, and she ran.\n9\t2\tAl sat down.",
        'ID, Text\n1, "Jo left, and she ran."\n\n,\n2, Al sat down.\n',
        "Ward notes;\n;\nid;body\n1;Jo left, and she ran.\n2;Al sat down.",
        "id\ttext\r1\tJo left, and she ran.\rid\ttext\r2\tAl sat down.",
        'id,kind,body\n1,text,"Jo left, and she ran."\n2,text,Al sat down.',
        "id\ttext\tflag\n1\tJo left, and she ran.\t-\n2\tAl sat down.\t-",
    ],
)
def test_untidy_tables(texts, content, name):
    assert texts(content, name) == PLAIN


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("t.csv", "text\n"),
        ("t.txt", "text\n"),
        ("t.csv", "Notes\n"),
        ("t.csv", "Ward 2\n\ntext\n"),
        ("t.csv", ""),
    ],
)
@pytest.mark.parametrize("quote", ["", '"'])
def test_one_column_keeps_its_commas(texts, name, header, quote):
    found = texts(header + "\n".join(quote + text + quote for text in PLAIN.values()), name)
    assert found == {f"document-{id}": text for id, text in PLAIN.items()}


def test_with_no_column_names_the_first_row_is_kept(texts, caplog):
    assert texts("\n".join(map("\t".join, PLAIN.items())), "t.tsv") == PLAIN
    assert "no column names" in caplog.text


def test_quotation_marks_between_tabs_may_be_text(texts):
    rows = {"a": '"Go," she said.', "b": '"He never', "c": "Al sat down."}
    assert texts("id\ttext\n" + "\n".join(map("\t".join, rows.items()))) == rows


def test_gaps_are_reported_and_whole_numbers_stay_whole(texts, caplog):
    frame = pd.DataFrame({"id": [5, None, 7], "text": ["Jo left.", "Al ran.", None]})
    for content in (saved("to_parquet", frame), saved("to_excel", frame)):
        assert texts(content) == {"5": "Jo left.", "document-2": "Al ran."}
    assert caplog.text.count("documents skipped, as they have no words: 1") == 2


def test_every_sheet_with_text_is_read(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for name, columns in {"a": ["ward"], "b": ["id", "text"], "c": ["text"]}.items():
            FRAME[columns].to_excel(book, sheet_name=name, index=False)
    assert len(load_texts(str(tmp_path))) == 6
    assert "sheets skipped, as they have no column of text: 1" in caplog.text


@pytest.mark.parametrize("column", ["Body", "3"])
def test_the_column_can_be_named(texts, column):
    assert texts("id,text,body\n1,Go home.,Jo left.", text_column=column) == {"1": "Jo left."}


def test_so_can_the_key_of_json_records(texts):
    assert texts('{"id": 1, "body": "Jo left."}', "t", text_column="body") == {"1": "Jo left."}


@pytest.mark.parametrize(
    ("content", "column", "cause"),
    [
        ("id,plan,body\n1,Secret ran.,Jo left.", None, r"--text-column.* 2 \(plan\), 3 \(body\)"),
        ("1,Secret ran.,Jo left.", None, "--text-column.*: 2, 3"),
        ("id,size\n1,Secret", None, "none of prose; give --text-column"),
        ("id,text\n1,Secret ran.", "body", r"no column body.* 2 \(text\)"),
        ("id,text\n1,Jo left.\n2,Secret ran, alone.", None, "row 3: the cells do not fit"),
        ("id,text\n1,Jo left\nSecret ran.\n2,Al sat.", None, "row 3: the cells do not fit"),
        ('id,text\n1,Jo left.\n2,"Secret ran.\n3,Al sat.', None, "line 3: a quoted cell"),
        (saved("to_parquet")[:-20], None, "cannot be read as Parquet"),
    ],
    ids=range(8),
)
def test_errors_name_the_cause_and_quote_no_text(texts, content, column, cause):
    with pytest.raises(CorpusError, match=cause) as error:
        texts(content, text_column=column)
    assert "Secret" not in str(error.value)


def test_a_table_is_no_corpus_unless_its_text_is_asked_for(folder, capsys):
    path = folder({"t.csv": "id,body\nk,Jo left."}) + "/t.csv"
    with pytest.raises(UnknownFormatError, match="a table, with no annotation"):
        read_documents(path)
    assert main(["corpus", "convert", path, "--to", "jsonlines", "--text-column", "body"]) == 0
    assert '"doc_key": "k"' in capsys.readouterr().out


def test_a_pipe_is_read_once():
    out, into = os.pipe()
    os.write(into, saved("to_csv"))
    os.close(into)
    assert by_id(stream_unlabelled(f"/dev/fd/{out}")) == ROWS
    os.close(out)


@pytest.mark.parametrize(
    ("content", "ids"), [(b"Jo left.", ["stdin"]), (b'{"id": "r", "text": "Jo left."}', ["r"])]
)
def test_other_formats_can_be_piped(content, ids):
    assert [document.id for document in stream_unlabelled(content)] == ids


def test_a_folder_is_read_a_file_at_a_time(folder):
    documents = stream_unlabelled(folder({"a.txt": "Jo left.", "b.csv": "a,b\nGo on.,Be off."}))
    assert next(documents).id == "a.txt"
    with pytest.raises(CorpusError, match="several columns"):
        next(documents)


def large(rows):
    return "id,text\n" + "".join(f"{n},{'Jo left and she ran. ' * 50}\n" for n in range(rows))


def test_a_large_table_is_never_held_whole(folder, monkeypatch):
    tokenised = deque(maxlen=1)

    def read_raw(file, line, id, text):
        tokenised.append(id)
        return Document(id, [["word"]])

    monkeypatch.setattr(tables, "read_raw", read_raw)
    root = folder({"t.csv": large(24_000)})
    assert next(stream_unlabelled(root)).id == tokenised[0] == "0"
    tracemalloc.start()
    count = sum(1 for _ in stream_unlabelled(root))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 24_000 and peak < 12_000_000


def test_the_encoding_of_a_large_table_shows_late(folder, monkeypatch):
    monkeypatch.setattr(tables, "read_raw", lambda _, __, id, text: Document(id, [[text]]))
    content = large(1200) + "x,Zoë paid €5 at the café.\n"
    [last] = islice(stream_unlabelled(folder({"t.csv": content.encode("cp1252")})), 1200, None)
    assert last.words == ("Zoë paid €5 at the café.",)
    stray = large(1200).replace("Jo", "Zoë", 1).encode() + b"y,It cost \xa32.\n"
    with pytest.raises(CorpusError, match="line 1202: this line is not valid"):
        next(stream_unlabelled(folder({"t.csv": stray})))
