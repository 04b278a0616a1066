import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.corpora.unlabelled import load_texts
from coref.formats.raw import tokenise


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "Mr. Darcy didn't, and J. Doe won\u2019t.",
            "Mr. Darcy did n't , and J. Doe wo n\u2019t .",
        ),
        ('"Go!" she said. "Now." He went.', '" Go ! " she said . / " Now . " / He went .'),
        (
            "Lizzy's well-known dogs' bowls\u2014gone",
            "Lizzy 's well - known dogs ' bowls \u2014 gone",
        ),
        ("At 3.5 p.m. in the U.S. it's $1,000", "At 3.5 p.m. in the U.S. it 's $ 1,000"),
        ("A title\n\nA wrapped\nline. O'Brien", "A title / A wrapped line . / O'Brien"),
        ("See https://a.example/b. Or a@b.example", "See https://a.example/b . / Or a@b.example"),
    ],
)
def test_words_and_sentences(source, expected):
    assert " / ".join(map(" ".join, tokenise("d", source).sentences)) == expected


@given(st.text() | st.text("an'tsI. \n\"-"))
def test_every_character_but_space_is_in_exactly_one_word(source):
    text = tokenise("d", source)
    assert [source[start:end] for start, end in text.characters] == list(text.words)
    assert "".join(text.words) == "".join(source.split())
    assert all(text.sentences)


@pytest.mark.parametrize(
    "note", ["Call Ann today\t", "Ann met Bob and she liked him (1)", "Dear Ann -\nAll is well."]
)
def test_prose_that_ends_like_a_row_stays_raw_text(tmp_path, note, caplog):
    (tmp_path / "notice.txt").write_text(note)
    (tmp_path / "other.txt").write_text("She left.")
    (tmp_path / "README.md").write_text("About these notes.")
    assert [text.source for text in load_texts(str(tmp_path))] == [note, "She left."]
    assert not caplog.records
