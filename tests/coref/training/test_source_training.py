"""The making of the shipped families, on a sentence whose every guideline is worked by hand."""

import pytest
import torch

from coref.corpora import load_corpus
from coref.document import Document
from coref.models.store import read_model
from coref.settings import TrainingSettings
from coref.training.sources.excerpts import excerpts
from coref.training.sources.family import OWN_WEIGHTS, train_family
from coref.training.sources.guidelines import Annotated, characters, people_and_places
from coref.training.sources.treebank import read_parse

ROWS = [
    ("Ann", "NNP", "_", 4, "nmod:poss", "(1-person-a-b-c-d-coref(2-person-a-b-c-d-sgl"),
    ("Lee", "NNP", "_", 1, "flat", ""),
    ("'s", "POS", "_", 1, "case", "2)"),
    ("son", "NN", "_", 7, "nsubj", "1)"),
    ("is", "VBZ", "_", 7, "cop", ""),
    ("a", "DT", "_", 7, "det", "(1-person-a-b-c-d-pred"),
    ("cook", "NN", "_", 0, "root", "1)"),
    ("for", "IN", "_", 9, "case", ""),
    ("kings", "NNS", "Number=Plur", 7, "obl", "(3-person-a-b-c-d-sgl)"),
    ("today", "NN", "_", 7, "obl", "(4-time-a-b-c-d-sgl)"),
]


def test_guidelines_are_derived_from_types_and_the_parse(tmp_path):
    lines = (
        f"{i}\t{word}\t_\t_\t{tag}\t{number}\t{parent}\t{relation}\t_\t{'Entity=' * bool(e)}{e}"
        for i, (word, tag, number, parent, relation, e) in enumerate(ROWS, 1)
    )
    (tmp_path / "parse").write_text("\n".join(lines))
    parse = read_parse(tmp_path / "parse")
    assert {span: m.head for span, m in parse.mentions.items()} == {
        (0, 3): 3, (0, 2): 0, (5, 6): 6, (8, 8): 8, (9, 9): 9
    }  # fmt: skip
    clusters = [[(0, 3), (5, 6)], [(0, 2)], [(8, 8)], [(9, 9)]]
    document = Document("d", [[row[0] for row in ROWS]], clusters=clusters)
    assert sorted(people_and_places(document, parse)) == [
        ((0, 1),),
        ((0, 3),),
        ((5, 6),),
        ((8, 8),),
    ]
    assert sorted(characters(document, parse)) == [((0, 1),), ((3, 3), (6, 6))]


@pytest.fixture(scope="module")
def documents():
    return load_corpus("sample-dialogue").documents[:4]


def test_an_excerpt_s_mentions_are_the_same_words(documents):
    def phrases(text, clusters):
        return [{" ".join(text.words[a : b + 1]).lower() for a, b in c} for c in clusters]

    annotated = [Annotated(d.text, {"all-entities": d.clusters}) for d in documents]
    for document, own in zip(documents, excerpts(annotated), strict=True):
        whole = phrases(document, document.clusters)
        found = [c for each in own for c in phrases(each.text, each.clusters["all-entities"])]
        assert found
        assert all(any(cluster <= other for other in whole) for cluster in found)


def test_a_family_learns_each_guideline_and_differs_only_in_its_own_weights(documents):
    """One guideline is given the gold clusters, and another only every other cluster."""
    start, document = read_model("all-entities").load(), documents[0]
    wanted = {"all-entities": document.clusters, "characters": document.clusters[::2]}
    settings = TrainingSettings(epochs=60, dropout=0)
    family = train_family(start, [Annotated(document.text, wanted)], settings)
    assert family.keys() == wanted.keys()
    for guideline, clusters in wanted.items():
        (found,) = family[guideline].predict([document.text])
        assert sorted(map(sorted, found)) == sorted(map(sorted, clusters))
    one, other = (family[guideline].state_dict() for guideline in wanted)
    assert {name for name in one if not torch.equal(one[name], other[name])} == set(OWN_WEIGHTS)
