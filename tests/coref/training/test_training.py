import pytest
import torch

from coref.active.annotators.gold import GoldAnnotator
from coref.active.answers import Answers
from coref.active.evaluator import Evaluator
from coref.active.learner import Learner
from coref.corpora import load_corpus
from coref.document import Document, Text
from coref.errors import ModelError
from coref.models.store import Origin, read_model, save_model
from coref.settings import FineTuning, TrainingSettings, TrialSettings
from coref.training import examples, trainer
from coref.training.pace import Pace
from coref.training.partial_annotation import PartialAnnotation
from coref.training.supervised import train_on_gold


@pytest.fixture(scope="module", params=["icoref", "c2f"])
def source(request, train_small):
    return read_model(train_small(request.param)).load()


@pytest.fixture(scope="module")
def split():
    return load_corpus("sample-dialogue").split(0)


def score(model, documents):
    evaluator = Evaluator(documents, singletons=True)
    return evaluator.score(model.predict(evaluator.texts)).scores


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


def test_a_source_s_errors_are_counted_only_where_the_labels_show_them():
    a, b, c, d, e, f, g, h = ((n, n) for n in range(8))
    labelled = PartialAnnotation(
        Text("d", [["w"] * 8]),
        antecedents={b: None, c: b, d: None, e: None},
        complete=((1, f),),
        searched_from={b: 1},
    )
    assert labelled.errors_of([(a, b, c), (d,), (e,), (g, h)]) == 0
    assert labelled.errors_of([(b, c), (d,)]) == 1  # e is missed
    assert labelled.errors_of([(b, c), (d,), (e, f)]) == 1  # f is invented
    assert labelled.errors_of([(b,), (c,), (d, e)]) == 2  # c is not linked, and e is
    assert labelled.errors_of([]) == 4


@pytest.mark.parametrize("name", [None, "all-entities-c2f"])
def test_link_labels_alone_improve_linking(name, released_model):
    """The mention scorer is put back as it was, so the same mentions are linked better.

    The gain on one split of nine short documents has a spread of a point, so six are averaged.
    """
    source, gains = read_model(name or released_model).load(), []
    if name:  # It links these texts too well to gain from so few labels, unless it links less.
        source.linker.output.bias.data -= 4
    for split in map(load_corpus("sample-quiz").split, range(6)):
        annotator = GoldAnnotator(split.pool)
        labels = Answers(
            tuple(x for n in range(len(split.pool)) for x in annotator.read_document(n))
        )
        settings = TrialSettings(fine_tuning=FineTuning(method="adapt"))
        adapted = Learner(source, [d.text for d in split.pool]).learn(labels, settings)
        adapted.mention_output = source.mention_output
        before, after = score(source, split.evaluation), score(adapted, split.evaluation)
        assert after["mention_f1"] == before["mention_f1"]
        gains.append(after["f1"] - before["f1"])
    assert sum(gains) / len(gains) > 0.01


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


def test_a_pool_too_large_to_keep_in_memory_gives_the_same_model(source, split, monkeypatch):
    kept = train_on_gold(source, split.pool[:2], TrainingSettings(epochs=2), seed=0)
    monkeypatch.setattr(trainer, "KEPT_WORDS", 0)
    remade = train_on_gold(source, split.pool[:2], TrainingSettings(epochs=2), seed=0)
    torch.testing.assert_close(remade.state_dict(), kept.state_dict(), atol=0, rtol=0)


def test_training_that_diverges_says_so(source, split):
    with pytest.raises(ModelError, match="diverged in epoch"):
        train_on_gold(source, split.pool[:2], TrainingSettings(learning_rate=1e30), seed=0)


@pytest.mark.parametrize("layers", [2, "all"])
def test_a_trained_encoder_is_saved_with_its_model(small_model, split, tmp_path, layers):
    source, documents = read_model(small_model).load(), split.pool[:2]
    settings = TrainingSettings(epochs=3, encoder_layers=layers, encoder_learning_rate=1e-3)
    model = train_on_gold(source, documents, settings, seed=0)
    save_model(model, tmp_path / "tuned", Origin(trained_on="private"))
    loaded, text = read_model(tmp_path / "tuned").load(), documents[0].text
    trained = model.features(text)
    assert torch.equal(loaded.features(text), trained)
    assert torch.cosine_similarity(source.features(text).float(), trained.float()).mean() < 0.97


@pytest.mark.parametrize("name", ["general", None])
def test_a_sentence_longer_than_a_block_trains_in_parts(name, released_model, monkeypatch):
    """One mention lies across the cut, and an empty sentence comes first."""
    monkeypatch.setattr(examples, "BLOCK_WORDS", 4)
    words = ["Ann", "met", "her", "old", "friend", "and", "then", "she", "left", "him"]
    document = Document("d", [[], words], clusters=[[(0, 0), (2, 2), (7, 7)], [(2, 4), (9, 9)]])
    model, gold = read_model(name or released_model).load(), PartialAnnotation.of_gold(document)
    parts = list(examples.examples_of(model, gold, size=4))
    assert len(parts) == 3 and {row for part in parts for row in part.rows} == set(range(10))
    assert sum(mention.labelled for part in parts for mention in part.history) == 5
    pace = Pace({"pair_output": 0.1}, step_words=4)
    trained = trainer.fit(model, [gold], TrainingSettings(epochs=1), 0, pace=pace)
    assert not torch.equal(trained.linker.output.weight, model.linker.output.weight)
