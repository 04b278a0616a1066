import io
import sys
import zipfile

import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from coref.corpora.unlabelled import load_texts, stream_unlabelled
from coref.errors import CorpusError

PARAGRAPHS = ["Zoë signed the lease_1.", "She paid *twice*."]
SCHEMA = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def word(*paragraphs):
    bold = "<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>{}</w:t></w:r></w:p>"
    body = "".join(map(bold.format, paragraphs))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        xml = f'<w:document xmlns:w="{SCHEMA}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", xml)
    return buffer.getvalue()


def pdf(*pages):
    with rc_context({"pdf.fonttype": 42}), PdfPages(buffer := io.BytesIO()) as file:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            file.savefig(figure)
    return buffer.getvalue()


@pytest.mark.parametrize("write", [word, pdf])
def test_a_file_is_one_document_with_no_markup(folder, write):
    content = write(*PARAGRAPHS)
    [text], [piped] = load_texts(folder({"lease": content})), stream_unlabelled(content)
    assert (text.id, text.source.split()) == ("lease", " ".join(PARAGRAPHS).split())
    assert piped.sentences == text.sentences and len(text.sentences) == 2


def test_what_has_no_text_is_reported(folder, caplog):
    root = folder({"a.pdf": pdf("Jo left.", ""), "scan.pdf": pdf("")})
    assert [text.id for text in load_texts(root)] == ["a.pdf"]
    assert "pages with no text, which may be scans: 1" in caplog.text
    assert "files skipped, as they hold no prose: 1" in caplog.text
    with pytest.raises(CorpusError, match="run OCR"):
        load_texts(f"{root}/scan.pdf")


def test_a_damaged_file_is_an_error(folder):
    with pytest.raises(CorpusError, match=r"b\.pdf is a PDF file that cannot be read"):
        load_texts(folder({"a.txt": "Jo left.", "b.pdf": b"%PDF-1.7\n\0"}))


def test_the_missing_library_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "kreuzberg", None)
    with pytest.raises(CorpusError, match=r"a\.docx is a Word file.*corefsweep\[documents\]"):
        load_texts(folder({"a.docx": word("Jo left.")}))
