"""Training an encoder on whole texts, and the varied readings that a source is given."""

import numpy as np
import pytest
import torch

from coref.corpora import load_corpus
from coref.document import Text
from coref.encoding.top_layers import TopLayers
from coref.metrics import count, f1_scores
from coref.models.store import read_model
from coref.settings import TrainingSettings
from coref.training.examples import examples_of, inputs_of
from coref.training.losses import step_loss
from coref.training.partial_annotation import PartialAnnotation
from coref.training.read_through import LabelledText, Reader
from coref.training.sources import augmentation
from coref.training.sources.augmentation import Names, varied
from coref.training.sources.guidelines import Annotated, gap, is_new_name
from coref.training.sources.written import read_written
from coref.training.supervised import train_on_gold

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def document():
    return load_corpus("sample-dialogue").documents[0]


def labelled(document):
    return LabelledText(document.text, {0: PartialAnnotation.of_gold(document)})


def test_before_anything_moves_its_loss_is_that_from_cached_features(small_model):
    model, document = read_model(small_model).load(), load_corpus("sample-quiz").documents[0]
    reader = Reader(TopLayers(model.features, 2, rank=2).eval(), [model])
    (step,) = reader.plan([labelled(document)], np.random.default_rng(0))
    examples = list(examples_of(model, PartialAnnotation.of_gold(document), 1000))
    expected = step_loss(model, examples, [inputs_of(model, each) for each in examples])
    assert reader.loss(step).item() == pytest.approx(expected.item(), rel=0.05)


def test_every_window_is_read_once_and_after_those_before_it(small_model, document):
    model = read_model(small_model).load()
    reader = Reader(TopLayers(model.features, 2, rank=2), [model])
    long = Text("long", document.sentences * 6)
    texts = [LabelledText(long, {n % 2: PartialAnnotation(long)}) for n in range(5)]
    read = {}
    for step in reader.plan(texts, np.random.default_rng(0)):
        assert len({tuple(progress.labelled.annotations) for progress, _ in step}) == 1
        for progress, number in step:
            read.setdefault(progress, []).append(number)
    assert len(read) == 5
    assert all(own == list(range(len(p.windows))) and own[1:] for p, own in read.items())


def test_low_rank_training_on_whole_texts_learns_them(small_model, document):
    start = read_model(small_model).load()
    settings = TrainingSettings(
        epochs=12, encoder_layers=2, encoder_rank=4, encoder_learning_rate=1e-3
    )
    model = train_on_gold(start, [document], settings, seed=0)
    before, after = (
        f1_scores(count(document.clusters, each.predict([document.text])[0]))["f1"]
        for each in (start, model)
    )
    assert after > before + 0.2
    assert all(torch.any(weight) for weight in model.features.weights.values())


def test_a_swap_changes_pronouns_names_and_nouns_together(tmp_path, monkeypatch):
    marked = (
        "[a: Mrs. Roe] told [b: [a: her] son] [b: Carl Roe] that [a: she] saw [b: him]. "
        "[b: He] thanked [a: her] for [[b: his] hat], which was [a: hers]."
    )
    (tmp_path / "text.txt").write_text(marked)
    (document,) = read_written(tmp_path / "text.txt")
    for share, value in (("SWAPPED", 1), ("LOWER_CASE", 0), ("UPPER_CASE", 0)):
        monkeypatch.setattr(augmentation, f"{share}_SHARE", value)
    names = Names({"he": ["Ivan"], "she": ["Mei"]}, ["Okoro"], frozenset())
    before = Annotated(document.text, {"all-entities": document.clusters})
    after = varied(before, names, np.random.default_rng(0))
    assert " ".join(after.text.words) == (
        "Mr. Okoro told his daughter Mei Okoro that he saw her . "
        "She thanked him for her hat , which was his ."
    )
    assert after.clusters == before.clusters


def test_gap_teaches_one_link_a_text_and_only_from_its_development_file(mirror):
    documents = list(gap())
    assert {document.text.id.partition("-")[0] for document in documents} == {"development"}
    for document in documents:
        annotation = document.annotation("characters")
        ((mention, antecedent),) = [link for link in annotation.antecedents.items() if link[1]]
        words = {document.text.words[span[0]].lower() for span in (mention, antecedent)}
        assert words & {"he", "him", "his", "she", "her", "hers"}
        assert not annotation.complete
    assert sum(None in d.annotation("characters").antecedents.values() for d in documents) > 1000


def test_only_a_new_name_is_taught_to_have_no_antecedent():
    text = Text("", [["Roe", "met", "Al", "Kay", ",", "and", "Roe", "thanked", "him"]])
    clusters = (((2, 3), (8, 8)), ((6, 6),))
    new = frozenset(first for first, *_ in clusters if is_new_name(text.words, first))
    document = Annotated(text, {"characters": clusters}, is_complete=False, new=new)
    annotation = document.annotation("characters")
    assert annotation.antecedents == {(2, 3): None, (8, 8): (2, 3)}
    assert annotation.unlinked == {(6, 6)}
