"""Live chat."""

import pytest
import torch

import coref
from coref.corpora import load_corpus
from coref.errors import CorpusError, ModelError


@pytest.fixture(scope="module")
def turns():
    document = load_corpus("sample-dialogue").documents[0]
    return list(zip(map(" ".join, document.sentences), document.speakers, strict=True))[:11]


def test_turns_are_answered_in_their_own_characters(general):
    chat, said = general.conversation(), ["I met Kate Lowe.", "", "Nice!  Is she well?"]
    found = [chat.feed(text, speaker) for text, speaker in zip(said, "JAA", strict=True)]
    assert all(said[m.turn][m.start : m.end] == m.text for own in found for m in own)
    ((kate, she),) = chat.clusters
    assert (kate.text, she.turn, she.entity) == ("Kate Lowe", 2, kate.entity)
    assert found[1:] == [[], [she]]
    assert (chat.resolved(), chat.resolved(0)) == ("Nice!  Is Kate Lowe well?", said[0])


@pytest.mark.parametrize("rollback", [0, 3])
def test_a_saved_conversation_goes_on_as_if_it_had_not_stopped(
    small_model, turns, rollback, monkeypatch
):
    """It is saved and restored at every turn, while another shares the model.

    A restored one encodes its window anew, which bfloat16 would round in another way.
    """
    monkeypatch.setattr("coref.encoding.encoder.fastest_dtype", lambda device: torch.float32)
    small = coref.load(small_model)
    whole, state = (
        small.conversation(rollback=rollback),
        small.conversation(rollback=rollback).save(),
    )

    def facts(mentions):
        return [(m.turn, m.start, m.end, m.entity) for m in mentions]

    for turn in turns:
        resumed = small.conversation(state)
        found, expected = resumed.feed(*turn), whole.feed(*turn)
        assert facts(found) == facts(expected)
        assert [m.confidence for m in found] == pytest.approx(
            [m.confidence for m in expected], abs=0.03
        )
        state = resumed.save()
    assert whole.clusters
    assert list(map(facts, resumed.clusters)) == list(map(facts, whole.clusters))


def test_what_does_not_fit_is_refused(small, general, train_small):
    chat = small.conversation()
    chat.feed("Ann left.")
    with pytest.raises(ModelError, match="another model"):
        general.conversation(chat.save())
    for state in (b"", chat.save()[:-9], "{}"):
        with pytest.raises(CorpusError, match="damaged"):
            small.conversation(state)
    with pytest.raises(CorpusError, match="one string"):
        chat.feed(["Ann", "left"])
    with pytest.raises(CorpusError, match="no turn 1 among 1"):
        chat.resolved(1)
    with pytest.raises(ModelError, match="ICoref"):
        coref.load(train_small("c2f")).conversation()
