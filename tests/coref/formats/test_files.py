import gzip
import json

import pytest

from coref.errors import CorpusError
from coref.formats import UnknownFormatError, read_documents


def lines(*ids):
    return "\n".join(json.dumps({"doc_key": id, "sentences": [["Hi"]]}) for id in ids)


def ids_in(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [document.id for document in read_documents(folder)]


def test_a_folder_is_read_in_order_whatever_its_files_are_called(tmp_path, caplog):
    files = {
        "b é.CONLL": "Hi\t-",
        "a": lines("first"),
        "deep/er.json.gz": gzip.compress(lines("last").encode()),
        "README.md": lines("example"),
        ".hidden/x.jsonl": lines("hidden"),
        "._a": b"\0\5",
        "a~": lines("backup"),
    }
    assert ids_in(tmp_path, files) == ["first", "b é-1", "last"]
    assert not caplog.text


def test_strangers_in_a_folder_are_skipped_with_a_warning(tmp_path, caplog):
    files = {"a": lines("a"), "b.png": b"\x89\0\0", "c.json": '{"v": 1}', "d.txt": "Notes on it."}
    assert ids_in(tmp_path, files) == ["a"]
    assert "files skipped, as they hold no corpus: 3 (first at" in caplog.text


@pytest.mark.parametrize(
    "damaged", [{"b.conll": "Some prose here."}, {"b.jsonl": b"\0\0"}, {"b.txt": lines("b")[:-3]}]
)
def test_a_damaged_corpus_file_in_a_folder_is_an_error(tmp_path, damaged):
    with pytest.raises(CorpusError, match=next(iter(damaged))):
        ids_in(tmp_path, {"a": lines("a")} | damaged)


def test_a_link_back_to_the_folder_is_followed_once(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    assert ids_in(tmp_path, {"a": lines("a")}) == ["a"]


def test_one_english_version_of_each_ontonotes_file_is_read(tmp_path, caplog):
    files = {
        "english/x.v4_auto_conll": lines("auto"),
        "english/x.v4_gold_conll": lines("gold"),
        "english/x.v4_gold_skel": lines("skeleton"),
        "english/y.v4_auto_conll": lines("only"),
        "english/z.v4_gold_skel": lines("wordless"),
        "chinese/x.v4_gold_conll": lines("chinese"),
    }
    assert ids_in(tmp_path, files) == ["gold", "only"]
    assert "not English: 1" in caplog.text


def test_missing_and_repeated_ids_become_unique(read, caplog):
    documents = read(lines("a", "a", None, "a~2", 7, "a"))
    assert [d.id for d in documents] == ["a", "a~3", "document-3", "a~2", "7", "a~4"]
    assert "repeated document ids, given a suffix: 2" in caplog.text


def test_a_document_with_no_words_is_skipped_with_a_warning(read, caplog):
    assert len(read(lines("a") + '\n{"sentences": [[]]}')) == 1
    assert "no words: 1 (first at" in caplog.text


@pytest.mark.parametrize("text", ["", "\n", "[]", "Plain text.\nMore of it.", '{"body": "Hi"}'])
def test_what_is_no_corpus_has_its_own_error(read, text):
    with pytest.raises(UnknownFormatError, match=r"input.*CoNLL-2012"):
        read(text)
