import math
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from scipy.optimize import brentq

from coref.active.annotator import SimulatedAnnotator
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.corpora import load_corpus
from coref.document import Document, Text
from coref.models.shortlists import ShortlistCache
from coref.models.store import Origin, read_model, save_model
from coref.settings import FineTuning, TrainingSettings, TrialSettings
from coref.training import supervised
from coref.training.examples import (
    Example,
    forced_spans,
    link_examples,
    link_loss,
    mention_examples,
)
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes.adapt import Choices, refit
from coref.training.supervised import train_on_gold
from coref.training.trainer import document_loss


@pytest.fixture(scope="module", params=["icoref", "c2f"])
def source(request, train_small):
    return read_model(train_small(request.param)).load()


@pytest.fixture(scope="module")
def split():
    return load_corpus("sample-dialogue").split(0)


def example(model, annotation):
    cache = ShortlistCache(model)
    forced = cache.spans(annotation.text, forced_spans(annotation, model.settings.max_span_width))
    return Example(annotation, cache(annotation.text), forced)


def score(model, documents):
    evaluator = Evaluator(documents, singletons=True)
    return evaluator.score(model.predict(evaluator.texts)).scores


def test_the_link_loss_is_equation_2():
    scores = torch.tensor([[1.0, 2, 3, 4]]).log()
    assert link_loss(scores, torch.tensor([[False, True, True, False]])) == pytest.approx(
        math.log(2)
    )


def test_refitting_finds_the_posterior_mode():
    """Three mentions scored -1, and only a threshold with a spread of 2: b / 4 = 3 (1 - p)."""
    layer = torch.nn.Linear(1, 1)
    weight, bias = layer.weight.item(), layer.bias.item()
    right = torch.tensor([[False, True]] * 3)
    examples = Choices(torch.ones(3, 1, 1), -torch.ones(3, 1), right, torch.ones(3))
    refit(layer, examples, torch.tensor([0.0, 2.0]))
    expected = brentq(lambda b: b / 4 - 3 / (1 + math.exp(b - 1)), 0, 10)
    assert (layer.weight.item(), layer.bias.item() - bias) == pytest.approx(
        (weight, expected), 1e-3
    )


@torch.no_grad()
def test_a_labelled_link_trains_as_a_link_though_pruning_dropped_both_ends(source, split):
    text = split.pool[0].text
    (shortlist,) = source.shortlists(text)
    listed = set(map(tuple, shortlist.spans.bounds.tolist()))
    starts = text.sentence_starts
    junk = [(a + 1, b - 1) for a, b in pairwise(starts) if b - a > 4]
    antecedent, span = [span for span in junk if span not in listed][:2]
    taught = example(source, PartialAnnotation(text, {span: antecedent}))

    assert mention_examples(taught)[1].tolist() == [1, 1]
    ((_, right),) = link_examples(source, [taught])
    assert right.any()
    assert not right[0, 0]
    with torch.enable_grad():
        loss = document_loss(source, taught.annotation)
        assert torch.autograd.grad(loss, source.linker.output.weight)[0].abs().sum() > 0


@torch.no_grad()
def test_a_forced_span_is_described_as_in_its_whole_document(source, split):
    text = split.pool[0].text
    start = next(s for s in text.sentence_starts if s > 50)
    boundaries = source.spans.boundaries(next(source.blocks(text)))
    for end in range(start, start + 3):
        whole = source.spans.describe(boundaries, torch.tensor([start]), torch.tensor([end]))
        alone = source.describe_alone(text, (start, end))
        for ours, theirs in zip(alone, whole, strict=True):
            torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


def test_a_link_to_a_span_that_cannot_be_proposed_stays_a_link():
    text = Text("d", [["w"] * 8, ["w"] * 4])
    wide, across = (1, 5), (7, 8)
    chain = PartialAnnotation(text, {(0, 0): None, wide: (0, 0), (6, 6): wide, (10, 10): across})
    assert chain.links(width=3) == {(0, 0): None, (6, 6): (0, 0), (10, 10): (7, 7)}
    assert PartialAnnotation(text, {(6, 6): wide}).links(width=3) == {(6, 6): (1, 3)}


def test_a_passage_rules_out_its_other_spans_and_says_nothing_of_the_rest(source, split):
    text = split.pool[0].text
    taught = example(source, PartialAnnotation(text, {(20, 20): None}, complete=((0, (20, 20)),)))
    spans = taught.shortlists[0].spans.bounds.tolist()
    others = sum(start <= 20 and (start, end) != (20, 20) for start, end in spans)
    assert mention_examples(taught)[1].tolist() == [1] + [0] * others


@pytest.mark.parametrize(("name", "least"), [("ontogum-icoref", 0.01), ("default-c2f", 0.003)])
def test_link_labels_alone_improve_linking(name, least):
    """The mention scorer is put back as it was, so the same mentions are linked better.

    The gain on one split of nine short documents has a spread of a point, so six are averaged.
    """
    source, gains = read_model(name).load(), []
    for split in map(load_corpus("sample-quiz").split, range(6)):
        annotator = SimulatedAnnotator(split.pool)
        labels = [x for n in range(len(split.pool)) for x in annotator.read(n, None, 99)[0]]
        adapted = Learner(source, [d.text for d in split.pool]).learn(labels, [], TrialSettings())
        adapted.mention_output = source.mention_output
        before, after = score(source, split.evaluation), score(adapted, split.evaluation)
        assert after["mention_f1"] == before["mention_f1"]
        gains.append(after["f1"] - before["f1"])
    assert sum(gains) / len(gains) > least


def test_the_control_moves_only_the_threshold(source, split):
    labels, _ = SimulatedAnnotator(split.pool).read(0, None, 20)
    settings = TrialSettings(fine_tuning=FineTuning(method="threshold"))
    adapted = Learner(source, [split.pool[0].text]).learn(labels, [], settings).state_dict()
    changed = [
        k for k, weight in source.state_dict().items() if not torch.equal(weight, adapted[k])
    ]
    assert changed == ["mention_output.bias"]


def test_training_fits_its_documents_and_repeats_exactly(source, split):
    documents, settings = split.pool[:2], TrainingSettings(epochs=25)
    model, again = (train_on_gold(source, documents, settings, seed=3) for _ in range(2))
    assert score(model, documents)["f1"] > 0.85 > score(source, documents)["f1"]
    assert torch.equal(model.linker.output.weight, again.linker.output.weight)


def test_early_stopping_keeps_the_best_epoch(source, split):
    scores, seen = iter([0.1, 0.5, 0.4, 0.3, 0.9]), []

    def dev_score(model):
        seen.append(model.linker.output.weight.clone())
        return next(scores)

    settings = TrainingSettings(epochs=5, patience=2, schedule="constant")
    model = train_on_gold(source, split.pool[:1], settings, 0, dev_score)
    assert len(seen) == 4
    assert torch.equal(model.linker.output.weight, seen[1])


@pytest.mark.parametrize("layers", [2, "all"])
def test_a_trained_encoder_is_saved_with_its_model(small_model, split, tmp_path, layers):
    source, documents = read_model(small_model).load(), split.pool[:2]
    settings = TrainingSettings(epochs=3, encoder_layers=layers, encoder_learning_rate=1e-3)
    model = train_on_gold(source, documents, settings, seed=0)
    save_model(model, tmp_path / "tuned", Origin(trained_on="private"))
    loaded, text = read_model(tmp_path / "tuned").load(), documents[0].text
    live = next(model.blocks(text)).features
    assert torch.cosine_similarity(loaded.features(text).float(), live).min() > 0.99
    assert torch.cosine_similarity(source.features(text).float(), live).mean() < 0.97


def test_a_long_document_trains_in_parts_that_keep_its_words(monkeypatch):
    monkeypatch.setattr(supervised, "block_slices", lambda text: [slice(0, 3), slice(3, 5)])
    document = Document("d", ["ab", "cde"], ["X", "Y"], [[(0, 0), (2, 2), (4, 4)], [(2, 3)]])
    assert list(supervised._parts(document)) == [
        replace(document, sentences=["ab", "c"], clusters=[[(0, 0), (2, 2)]]),
        Document("d", ["de"], ["Y"], [[(1, 1)]]),
    ]
