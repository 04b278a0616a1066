"""A name is known long after its entity has left the linker's memory."""

from dataclasses import replace

import pytest
import torch

from coref.document import Text
from coref.models import names
from coref.models.linker import NEW
from coref.models.store import read_model


@pytest.fixture(scope="module")
def model():
    """Its memory has room for two entities, so any other two evict a name."""
    saved = read_model("general")
    settings = saved.settings.model_copy(update={"max_entities": 2})
    return replace(saved, settings=settings).load().requires_grad_(False)


def mentions(model, sentence, later=0):
    """As if the sentence came so many words into a document."""
    (shortlist,) = model.shortlists(Text("", [sentence.split()]))
    found = model.mentions(shortlist)
    return replace(found, place=found.place + torch.tensor([later, later, later // 20, 0, 0, 0]))


def read_on(model):
    """The memory after a name and 20,000 words of other things, in which it is evicted."""
    _, memory = model.linker.link(
        [mentions(model, "Ottoline Faraday runs the mill .")], model.linker.start(1)
    )
    for later in range(100, 20_000, 100):
        _, memory = model.linker.link([mentions(model, "A bird saw a cat .", later)], memory)
    assert memory.entities.rank.min() > 0
    return memory


def test_a_name_returns_after_20000_words_and_a_stranger_does_not(model):
    memory = read_on(model)
    for name, antecedent in (
        ("Ottoline Faraday", 0),
        ("Hugo Faraday", NEW),
        ("Hugo Lindgren", NEW),
    ):
        (choices,), _ = model.linker.link([mentions(model, f"{name} left .", 20_000)], memory)
        assert choices.antecedents == [antecedent], name


def test_only_the_latest_names_are_kept(model, monkeypatch):
    monkeypatch.setattr(names, "MOST_KEYS", 3)
    _, memory = model.linker.link(
        [mentions(model, "Ottoline Faraday met Hugo Lindgren .")], model.linker.start(1)
    )
    assert [name.rank for name in memory.names[0].latest.values()] == [1, 1, 1]
