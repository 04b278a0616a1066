"""Who speaks, and to whom, in an email."""

import pytest
import torch

from coref.formats import tokenise
from coref.models.words import read_words, word_key


def writers(source):
    """Of each "I"."""
    text = tokenise("", source)
    return [who for words, who in zip(text.sentences, text.speakers, strict=True) if "I" in words]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Hello Ida,\n\nI agree.\n\nBest wishes,\nDr. Sam Otieno\nLeeds Clinic", ["Sam Otieno"]),
        ("Ida,\nI agree.\nThanks, Sam", ["Sam"]),
        ("Hi Ida,\r\n\r\nI agree.\r\n\r\nSam x\r\n\r\nP.S. I rang.", ["Sam", "Sam"]),
        ('From: "Otieno, Sam" <s@example.org>\nTo: Ida\n\nI agree.', ["Sam Otieno"]),
        ("To: Ida\nFrom: sam.otieno@example.org\n\nI agree.", ["Sam Otieno"]),
        (
            "I agree.\n\nOn 3 May 2024 at 9:15 AM, Ida Berg <i@example.org> wrote:\n> I asked.",
            ["", "Ida Berg"],
        ),
        (
            "On Friday Ida Berg wrote:\n> I asked.\nI agree.\n> I insist.\n\nRegards,\nSam",
            ["Ida Berg", "Sam", "Ida Berg"],
        ),
        (
            "Dear Ida,\nI agree.\nSam\n\nFrom: Ida\nSent: today\nI asked.\n\n"
            "From: Sam Otieno\nTo: Ida\nI began.",
            ["Sam Otieno", "Ida", "Sam Otieno"],
        ),
        ("I agree.\n\nFrom: Ida\nSubject: Plan\n\nI asked.", ["", "Ida"]),
        ("I climbed the hill.\n\nChapter Two", [""]),
        ("On the wall he wrote:\nI was here.", [""]),
    ],
)
def test_each_i_has_its_writer(source, expected):
    assert writers(source) == expected


def test_the_marks_of_a_quotation_are_no_words_but_only_in_an_email():
    quoted = "On Monday, Ida wrote:\n> I sent the plan to the\n> board. It is long."
    assert tokenise("", quoted).sentences[1] == (
        "I",
        "sent",
        "the",
        "plan",
        "to",
        "the",
        "board",
        ".",
    )
    assert tokenise("", quoted, keep_names=True).words.count(">") == 2
    assert ">" in tokenise("", "Nodules:\n> 5 mm are suspect.").words


@pytest.mark.parametrize(
    ("opening", "name"),
    [("Dear Mrs. Berg,", "Berg"), ("From: Sam\nTo: Ida Berg", "Ida"), ("Hi all,", "you")],
)
def test_you_stands_for_the_one_addressed_and_i_for_the_writer(opening, name):
    text = tokenise("", f"{opening}\n\nI need you.\n\nThanks,\nSam")
    words = read_words(text, torch.zeros(len(text.words), 1))
    assert words.addressee[text.words.index("you")] == word_key(name)
    assert words.alias[text.words.index("I")] == word_key("Sam")


def test_the_sections_of_a_note_are_no_speakers():
    said = (
        "She says that the pain has been worse since the weekend, and that it wakes her at night. "
    )
    assert set(tokenise("", f"S: {said * 2}\nO: {said * 2}").speakers) == {""}
