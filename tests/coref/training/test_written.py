"""The model-written training texts, and their format."""

from pathlib import Path

import pytest

from coref.errors import CorpusError
from coref.training.sources.written import read_written

FOLDER = Path(__file__).parents[3] / "data" / "written"


def read(tmp_path, text):
    (path := tmp_path / "note.txt").write_text(text)
    return read_written(path)


def test_brackets_become_clusters_of_words(tmp_path):
    document = read(tmp_path, "[ann: Ann Roe] hurt [[ann: her] knee]. [ann: She] left.")
    assert " ".join(document.words) == "Ann Roe hurt her knee . She left ."
    assert document.clusters == (((0, 1), (3, 3), (6, 6)), ((3, 4),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ann] left.", "closes nothing"),
        ("[Ann left.\n\nBo] came.", "not closed within its paragraph"),
        ("[[Ann]] left.", "marked twice"),
        ("[ann: Ann] said [anne: she] left.", "only once: ann, anne"),
    ],
)
def test_a_fault_in_the_marks_is_named(tmp_path, text, cause):
    with pytest.raises(CorpusError, match=cause):
        read(tmp_path, text)


def test_every_text_reads_and_a_tenth_of_each_kind_is_set_aside():
    documents = [read_written(path) for path in FOLDER.glob("*/*.txt")]
    aside = set((FOLDER / "dev.txt").read_text().split())
    assert aside < {document.id for document in documents}
    assert len({document.text_hash for document in documents}) == len(documents)
    for kind in {document.id.partition("/")[0] for document in documents}:
        words = {d.id: len(d.words) for d in documents if d.id.startswith(kind)}
        assert 0.07 < sum(words[name] for name in aside & words.keys()) / sum(words.values()) < 0.13
