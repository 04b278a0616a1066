import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coref.corpora import load_corpus
from coref.corpora.unlabelled import load_texts
from coref.errors import SettingsError
from coref.formats import tokenise
from coref.formats.language import detect
from coref.invisible import visible


def divided(source, language="en"):
    text = tokenise("d", source, language)
    turns = zip(text.speakers, map(" ".join, text.sentences), strict=True)
    return " / ".join(f"{speaker}> {words}" if speaker else words for speaker, words in turns)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "Mr. Darcy didn't, and J. Doe won\u2019t.",
            "Mr. Darcy did n't , and J. Doe wo n\u2019t .",
        ),
        (
            '"Go!" she said. "Now. Run." He went.',
            '" Go ! " she said . / " Now . / Run . " / He went .',
        ),
        ("Lizzy's dogs' bowls\u2014gone", "Lizzy 's dogs ' bowls \u2014 gone"),
        ("At 3.5 p.m. in the U.S. it's $1,000", "At 3.5 p.m. in the U.S. it 's $ 1,000"),
        ("Day v. Hill ended on Feb. 2. So did I.", "Day v. Hill ended on Feb. 2 . / So did I ."),
        ("Try 4 Elm St., Apt. 9. Or not.", "Try 4 Elm St. , Apt . 9 . / Or not ."),
        ("See https://a.example/b. Or a@b.example", "See https://a.example/b . / Or a@b.example"),
        ("Try the cafe\u0301. Take vitamin D.", "Try the cafe\u0301 . / Take vitamin D ."),
        ("_He_ runs shop.example.org now", "_ He _ runs shop.example.org now"),
    ],
)
def test_words_and_sentences(source, expected):
    assert divided(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("A title\n\nA wrapped\nline. O'Brien", "A title / A wrapped line . / O'Brien"),
        ("Results\nThe rash went. he left.", "Results / The rash went . / he left ."),
        ("# Shop\n- milk\n- eggs and\n  tea\n2) pay", "# Shop / - milk / - eggs and tea / 2) pay"),
        ("PLAN:\n1. Rest\n2. Ice\nDIET: soft", "PLAN : / 1. Rest / 2. Ice / DIET : soft"),
        ("bp stable\nno fever", "bp stable / no fever"),
        (
            "Dear Jo,\r\nIt came.\r\nBest wishes\r\nAl",
            "Al> Dear Jo , / Al> It came . / Al> Best wishes / Al> Al",
        ),
        ("We saw Susan B.\nAnthony there.", "We saw Susan B. Anthony there ."),
        ("Seen today\nPulse\t70\nHe left.", "Seen today / Pulse 70 / He left ."),
    ],
)
def test_lines_end_sentences_unless_they_only_wrap(source, expected):
    assert divided(source) == expected


@pytest.mark.parametrize("width", [40, 72])
def test_wrapping_changes_almost_no_sentence(width):
    paragraphs = [" ".join(one.words) for one in load_corpus("sample-quiz").documents]
    wrapped = [textwrap.fill(one, width, break_on_hyphens=False) for one in paragraphs]
    before, after = (set(divided("\n\n".join(one)).split(" / ")) for one in (paragraphs, wrapped))
    assert len(before - after) < 0.02 * len(before)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "Jo: is it in\nAl: yes. I have it\ntoo bad",
            "Jo> is it in / Al> yes . / Al> I have it too bad",
        ),
        ("[09:15] Dr. Li: Hi\n\n[09:16] Mary Ann: Hello", "Dr. Li> Hi / Mary Ann> Hello"),
        ("1/2/24, 9:15 - Jo: ja\n1/2/24, 9:16 - Al: nee\nJo: goed", "Jo> ja / Al> nee / Jo> goed"),
        ("AGENT:\nYour name?\n\nSpeaker 2:\nI forget", "AGENT> Your name ? / Speaker 2> I forget"),
        ("From: Jo\nSubject: you and me", "Jo> From : Jo / Jo> Subject : you and me"),
        ("Left: 4 cm\nRight: 5 cm\nLeft: 6 cm", "Left : 4 cm / Right : 5 cm / Left : 6 cm"),
    ],
)
def test_turns_have_speakers_and_fields_have_none(source, expected):
    assert divided(source) == expected


def test_the_language_chooses_the_rules():
    assert divided("Il l'a vu. C'est fini.", "fr") == "Il l' a vu . / C' est fini ."
    assert divided("Am 3. Mai kam er. Gut.", "de-AT") == "Am 3. Mai kam er . / Gut ."
    for language in ("qq", "French"):
        with pytest.raises(SettingsError, match=language):
            tokenise("d", "Hi", language)


@given(st.text() | st.text("an'tsI. \n\r\t\"-:1#\u200b\u00ad"))
def test_every_visible_character_is_in_exactly_one_word(source):
    text = tokenise("d", source, keep_names=True)
    assert [source[start:end] for start, end in text.characters] == list(text.words)
    assert visible("".join(text.words)) == "".join(visible(source).split())
    assert all(text.sentences)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Die Köchin hat ihre Pfanne verloren. Sie sucht sie noch.", "de"),
        ("Повар потерял сковороду и ищет её.", "ru"),
        ("小明看见了他的妈妈。", "zh"),
        ("Hun så sin bror i går, og hun hilste på ham.", "da"),
        ("Ibuprofen 200 mg twice daily. Knee swollen, no fever.", "en"),
        ("Zoë left café Müller", "en"),
        ("12.5 17.1 \ud83d 19.0 22.4 23.9", "en"),
    ],
)
def test_a_text_is_english_unless_it_clearly_is_not(text, code):
    assert detect(text) == code


def test_each_file_is_divided_by_the_rules_of_its_own_language(folder, caplog):
    texts = {
        "en.txt": "She's seen it.",
        "fr.txt": "Marie a vu son frère. Elle l'a salué.",
        "sw.txt": "Mwalimu alimwona mtoto wake sokoni, naye akamsalimia kwa furaha.",
    }
    path = folder(texts)
    english, french, swahili = (text.words for text in load_texts(path))
    assert (english[:2], french[-4:-2], swahili[4:6]) == (
        ("She", "'s"),
        ("l'", "a"),
        ("sokoni", ","),
    )
    assert "texts in sw divided by general rules, as spaCy has no rules for it: 1" in caplog.text
    assert "l'a" in load_texts(path, language="en")[1].words


@pytest.mark.parametrize(
    "source",
    [
        "\u200bIda Lund met Bo\u200b. \u2060She paid him.",
        "I\u00adda Lu\u200dnd met Bo. She paid\u200e him\ufeff.",
        "Ida Lund🎈 met Bo. She paid him👋🏿.",
        "Ida Lund 🥲 met Bo❤\ufe0f. 👩\u200d🔧 She paid him.",
    ],
)
def test_invisible_characters_and_emoji_change_no_word(source):
    text, plain = tokenise("d", source), tokenise("d", "Ida Lund met Bo. She paid him.")
    assert tuple(tuple(map(visible, one)) for one in text.sentences) == plain.sentences
    assert [source[start:end] for start, end in text.characters] == list(text.words)


def test_an_emoji_is_a_word_if_it_stands_alone_or_is_a_mention(read, mentions):
    assert divided("Jo: did you win?\nAl: 🎈\nJo: ok") == "Jo> did you win ? / Al> 🎈 / Jo> ok"
    [document] = read({"text": "I sent 🎈. \u200bIt burst.", "clusters": [[[7, 8], [10, 13]]]})
    assert mentions(document) == [["🎈", "It"]]
