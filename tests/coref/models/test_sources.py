"""The shipped source models: their cards, who may start from them, and what they make of text."""

import json
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import pytest
import torch
from safetensors.torch import load

from coref.active.evaluator import Evaluator
from coref.active.simulation import Simulation
from coref.corpora import CATALOGUE, load_corpus
from coref.document import Text
from coref.errors import ModelError
from coref.models.cards import CARDS, FOLDER, SHIPPED, Variant
from coref.models.sources import choose_sources, relation, shipped_for, with_lineage
from coref.models.store import Origin, read_model
from coref.settings import TrialSettings
from sweeps.cli.app import main


def entities(model, sentences, speakers=()):
    text = Text("t", [sentence.split() for sentence in sentences], speakers)
    (clusters,) = read_model(model).load().predict([text])
    return [[" ".join(text.words[a : b + 1]) for a, b in cluster] for cluster in clusters]


def test_the_heads_are_small_and_trained_on_nothing_non_commercial():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 30_000_000
    for name, card in CARDS.items():
        origin = read_model(name).origin
        assert card.corpora == origin.corpora
        assert not any("NC" in CATALOGUE[corpus].licence for corpus in card.corpora)
    assert len({read_model(name).settings.encoder for name in shipped_for("en")}) == 1
    assert len({read_model(name).fingerprint for name in SHIPPED}) == 4 * len(CARDS)


def test_the_command_prints_every_card(capsys):
    assert main(["models", "--json"]) == 0
    cards = json.loads(capsys.readouterr().out)
    assert [card["name"] for card in cards] == list(CARDS)
    assert main(["models"]) == 0
    printed = dict(zip(CARDS, capsys.readouterr().out.split("\n\n"), strict=True))
    general, bias = printed["general"], cards[0]["winobias"]
    assert f"{100 * cards[0]['scores']['gum-source']['f1']:.1f} on gum-source" in general
    assert f"a gap of {100 * (bias['stereotypical'] - bias['anti']):.1f} points" in general
    assert "litbank 80.2" in printed["general-people-places"]
    for name, card in printed.items():
        assert ("not unseen" in card) == ("model-labelled" in card) == name.startswith("general")


def test_a_copy_of_a_member_is_that_member_and_a_family_s_file_is_no_model(tmp_path):
    (tmp_path / "copy").write_bytes(read_model("characters").content)
    assert read_model(tmp_path / "copy") == read_model("characters")
    with pytest.raises(ModelError, match="holds several models"):
        read_model(SHIPPED["characters"].files[0])


@pytest.mark.parametrize("source", ["general-characters", "ontonotes-rules", "multilingual"])
@pytest.mark.parametrize("mask", ["full", "masked"])
def test_a_c2f_variant_differs_from_its_icoref_model_in_the_linker_alone(source, mask):
    names = (Variant(source, architecture, mask).name for architecture in ("icoref", "c2f"))
    icoref, c2f = (read_model(name) for name in names)
    assert (c2f.settings.architecture, c2f.settings.encoder.mask) == ("c2f", mask)
    assert c2f.settings.model_copy(update={"architecture": "icoref"}) == icoref.settings
    assert c2f.origin.documents == read_model(source).origin.documents
    one, other = load(icoref.content), load(c2f.content)
    changed = {key for key in one if key not in other or not torch.equal(one[key], other[key])}
    assert changed == {key for key in one if key.startswith("linker.")}


@pytest.mark.parametrize("variant", ["-c2f", "-masked", "-masked-c2f"])
def test_a_variant_scores_about_as_its_source_does(variant):
    evaluator = Evaluator(load_corpus("sample-dialogue").documents[:4], singletons=True)
    source, own = (
        evaluator.score(read_model(name).load().predict(evaluator.texts)).scores["f1"]
        for name in ("general", "general" + variant)
    )
    assert own > source - 0.05 > 0.5


def test_the_names_that_stored_specs_hold_give_today_s_models():
    assert read_model("ontogum-icoref") == read_model("ontonotes-rules")
    assert read_model("default-c2f") == read_model("general-c2f")


def test_each_guideline_marks_its_own_mentions():
    story = ["The old nurse parked her car in Leeds .", "She had lost a key ."]
    found = {
        name: [m for entity in entities(name, story) for m in entity]
        for name in ("general", "people-places", "characters")
    }
    assert {"The old nurse", "her car", "Leeds", "a key"} <= set(found["general"])
    assert sorted(found["people-places"]) == ["Leeds", "She", "The old nurse", "her"]
    assert found["characters"] == ["nurse", "her", "She"]


SPLITS_A_SPEAKER = pytest.mark.xfail(reason='Raj\'s last "I" starts a new entity', strict=True)


@pytest.mark.parametrize("model", ["all-entities", pytest.param("general", marks=SPLITS_A_SPEAKER)])
def test_two_speakers_are_two_people(model):
    chat = ["have you seen the vet", "no I missed her", "I think my cat is ill", "I can drive"]
    found = entities(model, chat, ["Kim", "Raj", "Kim", "Raj"])
    assert [entity for entity in found if "I" in entity] == [["you", "I", "I"], ["I", "my"]]


@pytest.mark.parametrize("model", ["general", "all-entities"])
def test_the_word_i_follows_its_speaker_nine_times_in_ten(model):
    documents, together = load_corpus("sample-dialogue").documents, {True: [], False: []}
    for document, clusters in zip(
        documents, read_model(model).load().predict(documents), strict=True
    ):
        turns = zip(document.sentences, document.speakers, strict=True)
        speakers = [speaker for words, speaker in turns for _ in words]
        said = [
            (speakers[first], entity)
            for entity, cluster in enumerate(clusters)
            for first, last in cluster
            if first == last and document.words[first] == "I"
        ]
        for (speaker, entity), (other_speaker, other) in combinations(said, 2):
            together[speaker == other_speaker].append(entity == other)
    assert min(map(len, together.values())) > 20
    assert fmean(together[False]) < 0.1 and fmean(together[True]) > 0.9


def test_a_model_knows_the_documents_that_it_and_its_parent_saw():
    split = load_corpus("sample-quiz").split(0)
    parent = read_model("ontonotes-rules")
    origin = with_lineage(Origin(trained_on="private"), parent, split.pool)
    model = replace(parent, origin=origin, shipped=None)
    assert relation(parent, "sample-quiz", split) == "unrelated"
    assert relation(model, "mine", split) == "sibling"
    assert relation(model, "sample-quiz", load_corpus("sample-quiz").split(1)) == "saw-evaluation"
    assert len(origin.documents) == 84 + len(split.pool)
    assert origin.corpora == ("gum-source", "ontogum")


@pytest.mark.parametrize(
    ("corpus", "declared", "first", "of_general", "of_gum"),
    [
        ("litbank", "some", "people-places", "sibling", "unrelated"),
        ("friends", "people", "general-characters", "unrelated", "unrelated"),
        ("tne-reddit", "all", "general", "sibling", "unrelated"),
        ("gum-voyage", "all", "general", "sibling", "sibling"),
        ("gum-court", None, "all-entities", "saw-evaluation", "sibling"),
        ("ontogum", "all", "general-ontonotes-rules", "sibling", "sibling"),
    ],
)
def test_auto_starts_from_the_declared_guidelines_and_no_source_that_saw_the_corpus(
    mirror, corpus, declared, first, of_general, of_gum
):
    split = load_corpus(corpus).split(0)
    sources = list(choose_sources("auto", declared, split.singletons, splits=[split]))
    assert (sources[0], len(sources)) == (first, 4)
    assert [relation(read_model(n), corpus, split) for n in ("general", "all-entities")] == [
        of_general,
        of_gum,
    ]


def test_the_labels_overrule_wrongly_declared_guidelines():
    split = load_corpus("sample-quiz").split(0, pool_documents=4).scored_on(2, 0)
    sources = {name: read_model(name).load() for name in ("characters", "all-entities")}
    settings = TrialSettings(strategy="random-passages", k=20, spans=40)
    records = list(Simulation(sources, split).run(settings))
    assert [record.source for record in records] == ["characters", "all-entities", "all-entities"]
    *_, alone = Simulation(sources["all-entities"], split).run(settings)
    (resumed,) = Simulation(sources, split).run(settings, records[:2])
    assert records[-1].evaluation == alone.evaluation == resumed.evaluation
