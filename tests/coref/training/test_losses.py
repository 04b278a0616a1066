"""The loss on labelled sentences alone, against its equations on whole documents."""

import math
from itertools import pairwise

import pytest
import torch
from torch.nn.functional import logsigmoid

from coref.corpora import load_corpus
from coref.document import Text
from coref.models.linker import NEW
from coref.models.spans import IMPOSSIBLE
from coref.models.store import read_model
from coref.training import examples, losses
from coref.training.examples import SpanLabels, examples_of, inputs_of, span_labels
from coref.training.history import History, document_mentions, link_loss, right_options
from coref.training.partial_annotation import PartialAnnotation


@pytest.fixture(scope="module", params=["general", "general-c2f", None])
def model(request, released_model):
    return read_model(request.param or released_model).load()


@pytest.fixture(scope="module")
def documents():
    return load_corpus("sample-quiz").documents[:2]


def loss_of(model, given):
    return losses.step_loss(model, given, [inputs_of(model, example) for example in given])


def history_of(model, annotation, **known):
    """The labelled mentions, described by the model's own reading of the whole document."""
    spans = list(annotation.antecedents)
    boundaries = model.spans.boundaries(next(model.blocks(annotation.text)))
    mentions = model.spans.describe(boundaries, *torch.tensor(spans).T)
    antecedents = [spans.index(x) if x else NEW for x in annotation.antecedents.values()]
    return History(mentions, antecedents, **{"asked": range(len(spans))} | known)


def plain_loss(model, annotation):
    """Every span of a fully labelled document, and then every link, one at a time."""
    boundaries, total = model.spans.boundaries(next(model.blocks(annotation.text))), 0
    first, width = (boundaries.scores > IMPOSSIBLE).nonzero().T
    logits = model.mention_scores(model.spans.describe(boundaries, first, first + width))
    for start, extra, logit in zip(first.tolist(), width.tolist(), logits, strict=True):
        quick = boundaries.scores[start, extra]
        sign = 1 if (start, start + extra) in annotation.antecedents else -1
        total -= logsigmoid(sign * logit) + logsigmoid(sign * quick) / 2
        if sign == 1:
            same_end = boundaries.scores[first, width][first + width == start + extra]
            total -= quick - (boundaries.scores[start].logsumexp(0) + same_end.logsumexp(0)) / 2
    history, position = history_of(model, annotation), 0
    for options, right in right_options(model.linker, history):
        for scores, own in zip(options.with_new(), right, strict=True):
            assert own[0] == (history.antecedents[position] == NEW)
            total -= 2 * scores.softmax(0)[own].sum().log()
            position += 1
    return total


@torch.no_grad()
@pytest.mark.parametrize("size", [25, 1000])
def test_the_loss_is_that_of_whole_documents_however_they_are_cut_and_batched(
    model, documents, size, monkeypatch
):
    monkeypatch.setattr(losses, "SHORTLIST_SHARE", 100)
    monkeypatch.setattr(losses, "DISTRACTOR_MARGIN", math.inf)
    monkeypatch.setattr(losses, "REPLAY_WEIGHT", 0.0)
    monkeypatch.setattr(examples, "HISTORY", 1000)
    gold = [PartialAnnotation.of_gold(document) for document in documents]
    cut = [example for each in gold for example in examples_of(model, each, size)]
    assert (len(cut) > 4) == (size == 25)
    wanted = sum(plain_loss(model, each) for each in gold).item()
    assert loss_of(model, cut[::-1]).item() == pytest.approx(wanted, rel=1e-3)
    assert sum(loss_of(model, [one]) for one in cut).item() == pytest.approx(wanted, rel=1e-3)


@torch.no_grad()
def test_the_link_loss_is_equation_2(documents, monkeypatch):
    """With all scores equal, a mention's loss is log(options / right options)."""
    model, spans = read_model("default-c2f").load(), [(0, 0), (1, 1), (2, 2), (3, 3)]
    monkeypatch.setattr(model.linker, "score", lambda hidden, found: 0 * hidden[..., 0])
    for weight in model.linker.parameters():
        weight.zero_()
    links = dict(zip(spans, [None, None, spans[0], spans[2]], strict=True))
    history = history_of(model, PartialAnnotation(documents[0].text, links))
    assert link_loss(model.linker, history).item() == pytest.approx(math.log(1 * 2 * 3 * 4 / 2))


def test_a_labelled_link_trains_as_a_link_though_pruning_dropped_both_ends(model, documents):
    text = documents[0].text
    listed = set(map(tuple, next(model.shortlists(text)).spans.bounds.tolist()))
    junk = [(a + 1, b - 1) for a, b in pairwise(text.sentence_starts) if b - a > 4]
    antecedent, span = [span for span in junk if span not in listed][:2]
    (guessed,) = model.predict([text])

    def pull(target):
        given = list(examples_of(model, PartialAnnotation(text, {span: target}), 400, guessed))
        return torch.autograd.grad(loss_of(model, given), model.linker.output.bias)[0]

    assert pull(antecedent) < 0 < pull(None)


def test_only_labelled_sentences_are_read(documents):
    model, text = read_model("general").load(), documents[0].text
    first, _, third, fourth = text.sentence_starts[:4]
    labelled = PartialAnnotation(text, {(third, third): (first, first)})
    (example,) = examples_of(model, labelled, 400)
    assert list(example.rows) == list(range(third, fourth))
    assert example.excerpt().sentences == text.sentences[2:3]
    assert inputs_of(model, example).outside[0].bounds.tolist() == [[first, first]]
    assert example.labels.known.nonzero().tolist() == [[0, 0]]


def test_a_passage_rules_out_its_other_spans_and_says_nothing_of_the_rest():
    text = Text("d", [["w"] * 5])
    annotation = PartialAnnotation(text, {(2, 3): None}, complete=((1, (2, 3)),))
    labels = span_labels(torch.arange(5), 3, annotation)
    assert labels.known.int().tolist() == [[0, 0, 0], [1, 1, 1], [0, 1, 1], [0, 0, 0], [0, 0, 0]]
    assert labels.is_mention.nonzero().tolist() == [[2, 1]]


@torch.no_grad()
def test_a_passage_s_first_mention_may_follow_only_what_was_not_read(documents):
    model = read_model("general").load()
    lone = PartialAnnotation(documents[0].text, {(n, n): None for n in range(4)})

    def right(**known):
        ((options, right),) = right_options(
            model.linker, history_of(model, lone, asked=[3], **known)
        )
        return [right[0, 0].item(), *sorted(options.mention[0, right[0, 1:]].tolist())]

    assert right() == [True]
    assert right(unsearched=[(NEW, 2)]) == [True, 0, 1]


def test_labels_correct_the_guessed_clusters_that_the_linker_is_shown():
    a, b, c, d, e, f = ((n, n) for n in range(6))
    labelled = PartialAnnotation(Text("d", [["w"] * 6]), {e: c}, non_mentions=frozenset([b]))
    mentions = document_mentions(labelled, [(a, b, c), (d, e, f)], width=30)
    assert [(m.span, m.entity, m.labelled) for m in mentions] == [
        (a, a, False), (c, a, False), (d, d, False), (e, a, True)
    ]  # fmt: skip


def test_a_distractor_is_likely_and_overlaps_no_mention_or_likelier_span():
    rows = [  # first, last, margin, known, is a mention
        (0, 1, -3.0, True, True),
        (1, 2, 5.0, True, False),
        (4, 5, 1.0, True, False),
        (5, 5, 2.0, True, False),
        (7, 7, -0.1, True, False),
        (9, 9, 4.0, False, False),
    ]
    first, last, margins, known, is_mention = map(torch.tensor, zip(*rows, strict=True))
    labels = SpanLabels(known, is_mention, is_mention)
    assert losses._distractors(torch.stack([first, last], 1), margins, labels) == [[5, 5]]
