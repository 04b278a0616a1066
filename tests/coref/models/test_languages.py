"""Text in other languages: the model that it gets, and features that assume no language."""

import json
import logging

import pytest
import torch

from coref.active.simulation import Simulation
from coref.corpora import Split, load_corpus
from coref.document import Text
from coref.errors import SettingsError
from coref.models.routing import route
from coref.models.sources import choose_sources, with_lineage
from coref.models.store import Origin, read_model
from coref.models.words import Surface, read_words, word_key
from coref.online import OnlineResolver
from coref.settings import FineTuning, TrialSettings
from sweeps.cli.app import main


def text_of(*sentences):
    return Text("", [sentence.split() for sentence in sentences])


ENGLISH = text_of("The cook lost the pan , and she looked for it .")
GERMAN = text_of("Die Köchin hat ihre Pfanne verloren und sucht sie immer noch überall")


@pytest.mark.parametrize(
    ("texts", "language", "model", "expected", "message"),
    [
        ([ENGLISH], None, None, ("en", "general"), ""),
        ([], None, None, ("en", "general"), ""),
        ([GERMAN], None, None, ("de", "multilingual"), "so the model is multilingual"),
        ([ENGLISH], "pt-BR", None, ("pt", "multilingual"), "so the model is multilingual"),
        ([GERMAN], "en", None, ("en", "general"), ""),
        ([GERMAN], None, "default", ("de", "multilingual"), "so the model is multilingual"),
        ([GERMAN], None, "general", ("de", "general"), "is de, which the model general is not"),
        ([GERMAN], None, "multilingual", ("de", "multilingual"), ""),
        ([ENGLISH] * 8 + [GERMAN], None, None, ("de", "multilingual"), "the model is multilingual"),
        ([ENGLISH] * 99 + [GERMAN], None, None, ("en", "general"), "12 of its 1,200 words"),
    ],
)
def test_no_other_language_gets_an_english_model_in_silence(
    caplog, texts, language, model, expected, message
):
    caplog.set_level(logging.INFO)
    assert route(texts, language, model) == expected
    assert message in caplog.text
    assert bool(caplog.text) == bool(message)


def test_a_language_s_name_is_no_code():
    with pytest.raises(SettingsError, match="a code such as"):
        route([GERMAN], "German")


def test_a_model_remembers_the_languages_that_it_learned():
    mine = Origin(trained_on="private")
    assert with_lineage(mine, None, iter([GERMAN])).languages == ("de",)
    assert with_lineage(mine, read_model("general"), [GERMAN]).languages == ("de", "en")
    assert with_lineage(mine, None, [ENGLISH]).languages == ("en",)


def test_auto_offers_each_language_only_its_own_models():
    assert list(choose_sources("auto", "people", language="de")) == ["multilingual"]
    assert "multilingual" not in choose_sources("auto", "all", singletons=False)


@pytest.mark.parametrize(
    "line",
    [
        "a “ Q ” a “ Q ”",
        "a „ Q “ a „ Q “ a",
        "a « Q » a » a « Q »",
        "a » Q « a » Q « a",
        "a ” Q ” a ” Q ” a",
        'a ,, Q " a " Q " a',
        "a 「 Q 」 a",
        "a “ Q “ Q ” a",
    ],
)
def test_quotations_in_each_language_s_marks(line):
    words = line.split()
    read = read_words(Text("", [words]), torch.empty(0), ("content",) * len(words))
    found = [bool(q) for word, q in zip(words, read.quoted, strict=True) if word.isalpha()]
    assert found == [word == "Q" for word in words if word.isalpha()]


def test_classes_take_the_place_of_english_lists():
    sentences = [["Ich", "sah", "Straße", "i"], ["dich", "STRASSE", "Jo", "Straßen", "mir"]]
    classes = ("i", "content", "content", "function", "you", "content", "name", "content", "i")
    words = read_words(Text("", sentences, ["Jo Li", "Al"]), torch.empty(0), classes)
    key, stem = words.key.tolist(), words.stem.tolist()
    assert key[0] == key[8] == word_key("me") != key[3]
    assert key[2] == key[5] != key[7]
    assert (stem[2] == stem[7] != 0, stem[0], stem[3]) == (True, 0, 0)
    assert words.named.tolist() == [0, 0, 0, 0, 0, 0, 1, 0, 0]
    assert words.alias[0] == words.addressee[4] == key[6] != words.alias[8]
    surface = Surface()
    surface.read(sentences[:1], ["Jo Li"], torch.empty(0), classes[:4])
    later = surface.read(sentences[1:], ["Al"], torch.empty(0), classes[4:])
    assert all(map(torch.equal, later, words[4:]))


def test_languages_that_the_model_never_saw(tmp_path, capsys):
    stories = {
        "de": "Die Ärztin suchte ihren Bruder. Er hatte gestern angerufen.",
        "es": "María buscaba a su hermano Pedro. Él la llamó ayer.",
        "ru": "Мария искала брата. Он позвонил ей вчера.",
    }
    for name, story in stories.items():
        (tmp_path / f"{name}.txt").write_text(story)
    assert main(["predict", str(tmp_path), "--no-singletons"]) == 0
    found = [
        [[one["text"][start:end] for start, end in entity] for entity in one["cluster_characters"]]
        for one in map(json.loads, capsys.readouterr().out.splitlines())
    ]
    assert found == [
        [["Die Ärztin", "ihren"], ["ihren Bruder", "Er"]],
        [["María", "su", "la"], ["su hermano Pedro", "Él"]],
        [["Мария", "ей"], ["брата", "Он"]],
    ]


def test_online_the_classes_are_those_of_the_whole_text():
    model = read_model("multilingual").load()
    text = text_of("Ich sah meinen Bruder .", "Er kennt mich .")
    classes = model.spans.word_classes(model.features(text))
    assert [classes[word] for word in (0, 1, 2, 5, 7)] == ["i", "content", "i", "he", "i"]
    resolver = OnlineResolver(model, rollback=2)
    *_, last = map(resolver.feed, text.sentences)
    assert sorted(last.clusters) == sorted(model.predict([text])[0])
    assert ((0, 0), (2, 2), (7, 7)) in last.clusters


def test_an_hour_of_german_labels_teaches_head_most_of_its_mentions(mirror):
    pool = load_corpus("potsdam").split(0, pool_words=2400).pool
    simulation = Simulation(read_model("multilingual").load(), Split(pool[4:], (), pool[:4], True))
    head = FineTuning(method="head")
    settings = TrialSettings(strategy="whole-doc", k=200, spans=200, m=None, fine_tuning=head)
    before, after = (cycle.evaluation.scores["mention_f1"] for cycle in simulation.run(settings))
    assert after > before + 0.15
