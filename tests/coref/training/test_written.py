"""The model-written training texts, and their format."""

from pathlib import Path

import pytest

from coref.errors import CorpusError
from coref.training.sources.written import read_folder, read_written

FOLDER = Path(__file__).parents[3] / "data" / "written"


def read(tmp_path, text):
    (path := tmp_path / "note.txt").write_text(text)
    return read_written(path)


def test_brackets_become_clusters_of_words(tmp_path):
    (document,) = read(tmp_path, "[ann: Ann Roe] hurt [[ann: her] knee]. [ann: She] left.")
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


def test_a_file_may_hold_several_texts_and_a_fault_has_its_own_line(tmp_path):
    one, other = read(tmp_path, "[a: Al] hurt [a: himself].\n=====\n[a: Bo] sang.\n[a: She] left.")
    assert (one.id[-6:], other.id[-6:]) == ("note/1", "note/2")
    assert other.clusters == (((0, 0), (3, 3)),)
    with pytest.raises(CorpusError, match="line 4: a ] closes"):
        read(tmp_path, "[Al] left.\n=====\n[Bo] sang.\nShe] left.")


def test_every_text_reads_and_a_tenth_of_each_kind_is_set_aside():
    training, dev = read_folder(FOLDER)
    assert len({document.text_hash for document in training + dev}) == len(training + dev)
    for kind in {document.id.partition("/")[0] for document in training}:
        kept, aside = (
            sum(len(d.words) for d in part if d.id.startswith(kind)) for part in (training, dev)
        )
        assert 0.07 < aside / (kept + aside) < 0.13
