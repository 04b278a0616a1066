"""Resolved text, from clusters that are given, so that no model's mistake can hide one here."""

import pytest

from coref.document import reading_key
from coref.formats import raw_original
from coref.inference.mentions import Phrase
from coref.inference.rewriting import Rewriter
from coref.training.sources.written import read_written

COMMON = frozenset(("The", "His", "Her", "A", "Farmers", "Mum", "Grace"))


@pytest.fixture
def rewrite(tmp_path):
    def rewrite(marked, confidences=(), least=0.5, every_phrase=True, language="en"):
        (tmp_path / "text.txt").write_text(marked)
        (document,) = read_written(tmp_path / "text.txt")
        raw, given = raw_original(document), dict(confidences)
        entities = [
            [Phrase(raw, span, given.get(span[0], 1)) for span in sorted(own, key=reading_key)]
            for own in document.clusters
        ]
        return Rewriter(entities, language, COMMON, every_phrase).resolved(raw, least)

    return rewrite


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[a: Ann] lost [[a: her] key].  [a: She]\nsighed.", "Ann lost Ann's key.  Ann\nsighed."),
        ("[a: Ann] came, and I gave [a: her] [tea].", "Ann came, and I gave Ann tea."),
        ("[a: Ann] won. It is [a: hers].", "Ann won. It is Ann's."),
        ("[a: Ann] met [[a: her] and [Bo]].", "Ann met Ann and Bo."),
        ("[f: Farmers] sell [[f: their] eggs].", "Farmers sell farmers' eggs."),
        ("[m: The men] lost [[m: their] way].", "The men lost the men's way."),
        ("[j: James] took [[j: his] hat].", "James took James's hat."),
        ("[[a: Ann's] car] stalled. [a: She] swore.", "Ann's car stalled. Ann swore."),
        ("I saw [d: a dog]. [d: It] barked.", "I saw a dog. The dog barked."),
        ("[c: The court] met. Then [c: it] rose.", "The court met. Then the court rose."),
        ("[g: Grace] sang. Then [g: she] left.", "Grace sang. Then Grace left."),
        ("[e: eBay] grew. [e: It] hired.", "eBay grew. eBay hired."),
        ("[c: THE FIRM] SOLD [[c: ITS] MILL].", "THE FIRM SOLD THE FIRM'S MILL."),
        (
            "[a: Al] says [a: he]'s ill, and [a: he]'ll stay.",
            "Al says Al is ill, and Al will stay.",
        ),
        ("[a: Al] says [a: he]\u2019s been ill.", "Al says Al has been ill."),
        (
            "[a: Al] said [a: he]'d left and [a: he]'d ring.",
            "Al said Al had left and Al would ring.",
        ),
        ("[a: Al] hurt [a: himself]. [a: I] did.", "Al hurt himself. I did."),
        ("Before [o: he] left, [o: Omar] ate.", "Before Omar left, Omar ate."),
        ("[x: This] is odd, and [x: it] grows.", "This is odd, and it grows."),
        (
            "[m: A man who lost [[m: his] hat]] says [m: he] is cold.",
            "A man who lost his hat says the man is cold.",
        ),
        (
            "[a: The judge], [a: Ann Roe], says [a: she] is ill.",
            "The judge, Ann Roe, says Ann Roe is ill.",
        ),
        (
            "[t: Tom] rang. [m: [t: His] mother] says [m: she] is ill.",
            "Tom rang. Tom's mother says Tom's mother is ill.",
        ),
        ("[ab: [Al], [Bo] and [Cy]] say [ab: they] won.", "Al, Bo and Cy say Al, Bo and Cy won."),
    ],
)
def test_pronouns_become_names(rewrite, marked, expected):
    assert rewrite(marked) == expected


def test_names_that_hold_each_other_come_to_an_end(rewrite):
    assert len(rewrite("[a: [b: His] son] met [b: [a: his] father].").split()) < 12


def test_a_doubtful_pronoun_stays(rewrite):
    marked = "[a: Ann] said [a: she] knew [a: she] won."
    assert rewrite(marked, {2: 0.6, 4: 0.9}, least=0.7) == "Ann said she knew Ann won."
    assert rewrite("If [a: he] can, [a: Al] will.", {1: 0.99, 4: 0.2}) == "If he can, Al will."


def test_a_model_that_marks_only_people_still_tells_her_from_her(rewrite):
    marked = "[a: Ann] sold [a: her] car, so we gave [a: her] a lift."
    assert rewrite(marked, every_phrase=False) == "Ann sold Ann's car, so we gave Ann a lift."


def test_another_language_is_left_as_it_is(rewrite, caplog):
    assert rewrite("[a: Anna] kommt [a: her].", language="de") == "Anna kommt her."
    assert "only English" in caplog.text


def test_the_vocabulary_tells_a_name_s_capital_from_a_sentence_s(general):
    texts = ["Farmers say that they need rain.", "Zorbex says that it needs cash."]
    assert [result.resolved() for result in general.predict(texts)] == [
        "Farmers say that farmers need rain.",
        "Zorbex says that Zorbex needs cash.",
    ]
