"""The fast, batched model against the plain one."""

import numpy as np
import pytest
import torch

from coref.active.learner import Learner
from coref.corpora import load_corpus
from coref.document import Text
from coref.models import pair_features
from coref.models.linker import NEW, Linker
from coref.models.model import Model, Shortlist
from coref.models.spans import Spans
from coref.models.store import read_model
from coref.models.words import block_slices, read_words
from tests.coref.models import plain

NO_LABELS = np.zeros((0, 3), dtype=int)


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def texts():
    names = ("sample-quiz", "sample-dialogue")
    return [document.text for name in names for document in load_corpus(name).documents[:2]]


@pytest.fixture(
    params=[("icoref", 100), ("icoref", 4), ("c2f", 50), ("c2f", 3), ("general", 8)],
    ids=lambda p: f"{p[0]}-{p[1]}",
)
def model(request, train_small):
    """With room for everything, and with so little that eviction and coarse pruning bite."""
    architecture, room = request.param
    trained = read_model(
        "general" if architecture == "general" else train_small(architecture)
    ).load()
    settings = trained.settings.model_copy(update={"max_entities": room, "max_antecedents": room})
    model = Model(settings, trained.features)
    model.load_state_dict(trained.state_dict())
    # As after adaptation, every part of the signals counts.
    weight = model.mention_output.weight
    weight += 0.02 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
    return model


def test_the_fast_path_makes_the_plain_version_s_decisions(model, texts):
    pool = Learner(model, texts).score(model, NO_LABELS)
    for number, (text, clusters) in enumerate(zip(texts, model.predict(texts), strict=True)):
        spans, own = plain.candidates(model, text), pool.spans[:, 0] == number
        assert pool.spans[own, 1:].tolist() == [[span.start, span.end] for span in spans]
        probabilities = torch.tensor([span.score for span in spans]).sigmoid()
        assert pool.mention_probability[own] == pytest.approx(probabilities, abs=1e-4)

        if model.settings.architecture == "icoref":
            antecedents = plain.icoref(model, spans)[0]
            entropies = plain.icoref(model, spans, antecedents)[1]
        else:
            antecedents = plain.c2f(model, spans)
            entropies = plain.li_entropies(model, spans, antecedents)
        assert sum(antecedent != NEW for antecedent in antecedents) >= 3
        assert sorted(clusters) == plain.clusters(spans, antecedents)
        assert pool.cluster_entropy[own] == pytest.approx(entropies, abs=1e-3)
        by_antecedent = plain.li_entropies(model, spans, antecedents)
        assert pool.antecedent_cluster_entropy[own] == pytest.approx(by_antecedent, abs=1e-3)


def test_linking_block_by_block_equals_linking_at_once(model, texts):
    (shortlist,) = model.shortlists(texts[2])
    mentions, linker = model.mentions(shortlist), model.linker
    (whole,), _ = linker.link([mentions], linker.start(1))
    pieces, memory = [], linker.start(1)
    for block in (mentions[:7], mentions[7:7], mentions[7:20], mentions[20:]):
        linker.link([mentions[3:5]], memory)  # A memory can be used again, as rollback needs.
        (links,), memory = linker.link([block], memory)
        pieces += zip(*links, strict=True)
    assert [antecedent for antecedent, _ in pieces] == whole.antecedents
    assert [sure for _, sure in pieces] == pytest.approx(whole.probabilities, abs=1e-4)


def test_a_choice_s_probability_is_its_share_of_the_options(model, texts):
    """A returning name, and all after it, have another option than the tensor path shows."""
    linker, mentions = model.linker, model.mentions(next(model.shortlists(texts[2])))
    mentions = mentions[: model.settings.max_entities + 1]
    (links,), _ = linker.link([mentions], linker.start(1))
    options = linker.options(mentions, mentions, links.antecedents)
    expected = torch.cat([chunk.with_new().softmax(1).amax(1) for chunk in options])
    assert links.probabilities == pytest.approx(expected, abs=1e-4)


def test_compiled_entropies_agree_with_the_tensor_ones(model, texts):
    if model.settings.architecture != "icoref":
        pytest.skip("C2F has one path")
    linker, shortlist = model.linker, next(model.shortlists(texts[2]))
    mentions = model.mentions(shortlist)
    (links,), _ = linker.link([mentions], linker.start(1))
    for by_antecedent in (False, True):
        given = shortlist.spans, mentions, links.antecedents, by_antecedent
        assert linker.entropies(*given) == pytest.approx(Linker.entropies(linker, *given), abs=1e-3)


def test_a_document_s_clusters_do_not_depend_on_its_company(model, texts):
    assert model.predict(texts) == [model.predict([text])[0] for text in texts]


def test_documents_with_different_numbers_of_blocks_resolve_together(model, texts):
    (shortlist,) = model.shortlists(texts[0])
    cut = len(shortlist.spans) // 2
    halves = [Shortlist(part, 1000) for part in (shortlist.spans[:cut], shortlist.spans[cut:])]
    whole = [Shortlist(Spans.concatenate([half.spans for half in halves]), 2000)]
    assert model.resolve([halves, whole]) == model.resolve([halves]) + model.resolve([whole])


@pytest.mark.parametrize(
    "sentences", [(), ((),), (("Hi",),), ((), ("She", "left"), ()), (("", "\u200b", "😀", "你好"),)]
)
def test_empty_and_odd_texts_resolve(model, sentences):
    text = Text("odd", sentences)
    (clusters,) = model.predict([text])
    assert all(0 <= start <= end < len(text.words) for c in clusters for start, end in c)
    pool = Learner(model, [text]).score(model, NO_LABELS)
    assert len(pool.cluster_entropy) == len(pool.spans) >= -(-2 * len(text.words) // 5)


def test_blocks_end_with_sentences_unless_one_is_too_long():
    text = Text("d", [["w"] * length for length in (3, 3, 12, 1, 0, 4)])
    assert [(b.start, b.stop) for b in block_slices(text, 5)] == [
        *((0, 3), (3, 6), (6, 11), (11, 16), (16, 19), (19, 23))
    ]


def test_turns_and_quotes_are_read_off_the_surface():
    text = Text("d", [["Ann", '"', "I", '"'], ["\u201c", "you"], ["me"]], ["", "Ann Lee", "Bo"])
    words = read_words(text, torch.zeros(7, 1))
    assert words.turn.tolist() == [0, 1, 1, 2, 4, 4, 5]
    assert words.quoted.tolist() == [0, 1, 1, 0, 1, 1, 0]
    assert words.named.tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert words.key[2] == words.key[6] != words.alias[6]


def test_a_full_filter_misses_nothing_and_seldom_matches_falsely():
    keys = torch.randint(2**31, (5011, 10), generator=torch.Generator().manual_seed(0))
    cells, bits = pair_features.probes(keys)
    stored = np.bitwise_or.reduce(pair_features.filters(cells[:11], bits[:11]).numpy())  # 99 keys
    matches = torch.from_numpy(stored)[cells] & bits == bits
    assert matches[:11, :-1].all()
    assert matches[11:].float().mean() < 0.01
