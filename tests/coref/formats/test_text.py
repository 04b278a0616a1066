import codecs
import gzip
import zipfile

import pytest

from coref.errors import CorpusError, SettingsError
from coref.formats import read_text

TEXT = "Zoë paid €5\nfor “tea”\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "café notes"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_way_of_saving_gives_the_same_text(path, encoding, newline, pack):
    path.write_bytes(pack(TEXT.replace("\n", newline).encode(encoding)))
    assert read_text(path) == TEXT


def test_joined_files_lose_their_marks(path):
    path.write_bytes(TEXT.encode("utf-8-sig") * 2)
    assert read_text(path) == TEXT * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT.encode() + b"caf\xe9\n", "line 3 is not valid UTF-8"),
        (TEXT.encode() * 30 + b"It cost \xa32.\n" + TEXT.encode(), "line 61 is not valid UTF-8"),
        ("Åsa left.\n".encode() + b"It cost \xa32.\n", "line 2 is not valid UTF-8"),
        (codecs.BOM_UTF16_LE + b"a\0b", "not valid UTF-16"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "incomplete gzip"),
        (b"\0\0\0\0text", "binary"),
    ],
)
def test_what_cannot_be_decoded_is_named(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(CorpusError, match=f"café notes.*{cause}"):
        read_text(path)


def test_an_archive_must_be_unpacked(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("inside", TEXT)
    with pytest.raises(CorpusError, match="unpack"):
        read_text(path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_is_on_the_unpacked_size(path, pack):
    path.write_bytes(pack(b"a" * 1000))
    assert len(read_text(path, max_bytes=1000)) == 1000
    with pytest.raises(CorpusError, match="over the limit"):
        read_text(path, max_bytes=999)


def test_the_caller_chooses_the_error(path):
    with pytest.raises(SettingsError, match="does not exist"):
        read_text(path, error=SettingsError)
    with pytest.raises(SettingsError, match="cannot be read"):
        read_text(path.parent, error=SettingsError)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Повар потерял сковороду и ищет её.", "cp1251"),
        ("Повар потерял сковороду и ищет её.", "koi8-r"),
        ("Kuchař ztratil pánev a ještě ji hledá, protože musí vařit.", "iso8859-2"),
        ("Kucharz zgubił patelnię i wciąż jej szuka.", "cp1250"),
        ("Zoë said she was naïve about the plan.", "cp1252"),
        ("The patient said that she didn\u2019t sleep. It cost £20.", "cp1252"),
        ("São João não vê a ação", "cp1252"),
        ("Her BMI is 24, at 37 °C, on 5 µg", "cp1252"),
        ("厨师丢了他的锅。他还在找。", "gb18030"),
    ],
)
def test_a_code_page_is_read_and_named(path, caplog, text, encoding):
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text
    assert "not Unicode, so read as" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "¿Qué? ¡Sí!",
        "ÉTÉ À",
        "MZ left",
        "BMI 37 °C",
        "\x1b[31mred\x1b[0m",
        '<p charset="cp1251">é',
        "a+AGE-",
    ],
)
def test_utf8_is_never_taken_for_anything_else(path, caplog, text):
    path.write_bytes(text.encode())
    assert (read_text(path), caplog.text) == (text, "")
