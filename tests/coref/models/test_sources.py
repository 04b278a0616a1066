"""The shipped source models: their cards, who may start from them, and what they make of text."""

import json
from dataclasses import replace

import pytest

from coref.active.simulation import Simulation
from coref.corpora import CATALOGUE, load_corpus
from coref.document import Text
from coref.errors import ModelError
from coref.models.cards import CARDS, FOLDER
from coref.models.sources import auto_sources, relation, shipped_for, with_lineage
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
        assert card.corpora == (origin.corpora or (origin.trained_on,))
        assert not any("NC" in CATALOGUE[corpus].licence for corpus in card.corpora)
    assert len({read_model(name).settings.encoder for name in shipped_for("en")}) == 1
    assert len({read_model(name).fingerprint for name in CARDS}) == len(CARDS)


def test_the_command_prints_every_card(capsys):
    assert main(["models", "--json"]) == 0
    cards = json.loads(capsys.readouterr().out)
    assert [card["name"] for card in cards] == list(CARDS)
    assert main(["models"]) == 0
    assert (
        f"{100 * cards[0]['scores']['gum-source']['f1']:.1f} on gum-source"
        in capsys.readouterr().out
    )


def test_a_copy_of_a_member_is_that_member_and_a_family_s_file_is_no_model(tmp_path):
    (tmp_path / "copy").write_bytes(read_model("characters").content)
    assert read_model(tmp_path / "copy") == read_model("characters")
    with pytest.raises(ModelError, match="holds several models"):
        read_model(FOLDER / CARDS["characters"].file)


def test_each_guideline_marks_its_own_mentions():
    story = ["The old nurse parked her car in Leeds .", "She had lost a key ."]
    found = {
        name: [m for entity in entities(name, story) for m in entity]
        for name in ("general", "people-places", "characters")
    }
    assert {"The old nurse", "her car", "Leeds", "a key"} <= set(found["general"])
    assert sorted(found["people-places"]) == ["Leeds", "She", "The old nurse", "her"]
    assert found["characters"] == ["nurse", "her", "She"]


def test_two_speakers_are_two_people():
    chat = ["have you seen the vet", "no I missed her", "I think my cat is ill", "I can drive"]
    found = entities("general", chat, ["Kim", "Raj", "Kim", "Raj"])
    assert [entity for entity in found if "I" in entity] == [["you", "I", "I"], ["I", "my"]]


def test_a_model_knows_the_documents_that_it_and_its_parent_saw():
    split = load_corpus("sample-quiz").split(0)
    parent = read_model("ontogum-icoref")
    origin = with_lineage(Origin(trained_on="private"), parent, split.pool)
    model = replace(parent, origin=origin, shipped=False)
    assert relation(parent, "sample-quiz", split) == "unrelated"
    assert relation(model, "mine", split) == "sibling"
    assert relation(model, "sample-quiz", load_corpus("sample-quiz").split(1)) == "saw-evaluation"
    assert (len(origin.documents), origin.corpora) == (84 + len(split.pool), ("ontogum",))


@pytest.mark.parametrize(
    ("corpus", "declared", "first", "of_general", "of_old_head"),
    [
        ("litbank", "some", "people-places", "sibling", "unrelated"),
        ("friends", "people", "general-characters", "unrelated", "unrelated"),
        ("gum-voyage", "all", "general", "sibling", "sibling"),
        ("gum-court", None, "all-entities", "saw-evaluation", "sibling"),
        ("ontogum", "all", "general-ontonotes-rules", "sibling", "sibling"),
    ],
)
def test_auto_starts_from_the_declared_guidelines_and_no_source_that_saw_the_corpus(
    mirror, corpus, declared, first, of_general, of_old_head
):
    split = load_corpus(corpus).split(0)
    sources = list(auto_sources(corpus, split, declared))
    assert (sources[0], len(sources)) == (first, 4)
    assert [relation(read_model(n), corpus, split) for n in ("general", "ontogum-icoref")] == [
        of_general,
        of_old_head,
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
