"""The losses of a training step: the quick scorer's, the mention score's and the linker's."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from coref.document import Span, reading_key
from coref.models.link_encoder import LinkInputs
from coref.models.linker import NEW
from coref.models.model import Model
from coref.models.spans import IMPOSSIBLE, Boundaries, Projected, Spans
from coref.models.words import Words
from coref.training.examples import Example, Inputs, SpanLabels
from coref.training.history import History, Mention, link_loss

SHORTLIST_SHARE = 0.6
"""The mention score trains on this much of the shortlist. The rest is easy, and only costs time."""

REPLAY_WEIGHT = 0.003
"""An unlabelled span is held to what the starting model believed, with this weight."""

QUICK_WEIGHT, LINK_WEIGHT = 0.5, 2.0

DISTRACTOR_MARGIN = 0.5
"""A wrong span that scores this far above the threshold trains the linker as a new entity."""


def step_loss(
    model: Model,
    examples: Sequence[Example],
    inputs: Sequence[Inputs],
    moved: Tensor | None = None,
) -> Tensor:
    """The total loss of the examples, summed over their labels.

    `moved` [words, features] is added to the frozen encoder's features of the examples' words.
    """
    boundaries = _boundaries(model, examples, inputs, moved)
    possible = boundaries.scores > IMPOSSIBLE
    labels = SpanLabels.concatenate([example.labels for example in examples])
    labels = labels.map(lambda mask: mask.to(model.device) & possible)
    listed = torch.zeros_like(possible)
    first, last = model.spans.shortlist(boundaries, SHORTLIST_SHARE)
    listed[first, last - first] = True
    first, width = (labels.named | listed).nonzero().T
    signals, _, _ = model.spans.rate(boundaries, first, first + width)
    logits, rated = model.mention_output(signals)[:, 0], labels[first, width]

    beliefs = torch.cat([each.beliefs for each in inputs]).to(model.device)
    targets = rated.is_mention.float().where(rated.known, beliefs[first, width, 1])
    loss = binary_loss(logits, targets, rated.known.float().clamp(REPLAY_WEIGHT), reduction="sum")
    loss = loss + boundary_loss(boundaries, labels)
    if (unlabelled := possible & ~labels.known).any():
        scores, believed = boundaries.scores[unlabelled], beliefs[..., 0][unlabelled]
        loss = loss + REPLAY_WEIGHT * QUICK_WEIGHT * binary_loss(scores, believed, reduction="sum")

    margins = logits.detach() - model.settings.mention_threshold - DISTRACTOR_MARGIN
    wrong = _distractors(torch.stack([first, first + width], 1), margins, rated)
    history = _history(model, examples, inputs, boundaries, wrong)
    return loss.cpu() + (LINK_WEIGHT * link_loss(model.linker, history) if history else 0)


def boundary_loss(boundaries: Boundaries, labels: SpanLabels) -> Tensor:
    """The quick scorer's loss: on which spans are mentions, and on where a mention ends and begins.

    The second part never counts an unlabelled phrase as wrong, so what it teaches carries over
    to guidelines that label other phrases, such as singletons.
    """
    known = labels.known & (boundaries.scores > IMPOSSIBLE)
    first, width = (known & labels.is_mention).nonzero().T
    targets = labels.is_mention.float()
    detection = binary_loss(boundaries.scores, targets, known.float(), reduction="sum")
    return QUICK_WEIGHT * (detection - boundaries.of(first, first + width)[:, 1:].sum())


def head_word_loss(model: Model, features: Tensor, heads: Mapping[Span, int]) -> Tensor:
    """The head-word finder's summed cross-entropy. The spans in `heads` index `features`' rows."""
    encoder = model.spans.link_encoder
    rows = [(*span, head) for span, head in heads.items() if span[1] - span[0] < encoder.widths]
    first, last, head = torch.tensor(rows, dtype=torch.long, device=features.device).view(-1, 3).T
    scores = encoder.head_scores(
        encoder.head_word(model.spans.standard(features))[:, 0], first, last
    )
    return cross_entropy(scores, head - first, reduction="sum")


def _distractors(bounds: Tensor, margins: Tensor, labels: SpanLabels) -> list[Span]:
    """The spans that are labelled wrong, have a margin, and overlap no mention or better span.

    One that overlaps a mention is mostly that mention with other ends. As a new entity, it would
    teach the linker that a repeated word is no sign of a link.
    """
    rows = labels.is_mention | labels.known & (margins > 0)
    (first, last), is_mention = bounds[rows].T, labels.is_mention[rows]
    margins = margins[rows].masked_fill(is_mention, torch.inf)
    is_beaten = (first[:, None] <= last) & (first <= last[:, None]) & (margins[:, None] < margins)
    return bounds[rows][~is_mention & ~is_beaten.any(1)].tolist()


def _boundaries(
    model: Model, examples: Sequence[Example], inputs: Sequence[Inputs], moved: Tensor | None
) -> Boundaries:
    """The examples as one block. Each lies far beyond the last, as if later in one document."""
    shifted = [
        replace(each.words, offset=each.words.offset + far, sentence=each.words.sentence + far)
        for each, far in zip(inputs, _shifts(examples), strict=True)
    ]
    words = Words.concatenate(shifted).map(lambda tensor: tensor.to(model.device))
    if moved is not None:
        return model.spans.boundaries(replace(words, features=words.features + moved))
    projected = Projected.concatenate([each.projected for each in inputs])
    return model.spans.boundaries(words, projected.map(lambda tensor: tensor.to(model.device)))


def _shifts(examples: Sequence[Example]) -> list[int]:
    return list(accumulate((len(each.document) for each in examples[:-1]), initial=0))


def _history(
    model: Model,
    examples: Sequence[Example],
    inputs: Sequence[Inputs],
    boundaries: Boundaries,
    wrong: Sequence[Span],
) -> History | None:
    """The examples' mentions, and the `wrong` spans, which are given by position in the block."""
    inside: list[Span] = []
    antecedents: list[int] = []
    asked, unsearched, starts, row = [], [], [], 0
    for example in examples:
        offsets, start = list(example.rows), len(antecedents)
        own = [(a - row, b - row) for a, b in wrong if row <= a < row + len(offsets)]
        spans = [(offsets[a], offsets[b]) for a, b in own] if example.history else []
        mentions = {span: Mention(span, span, labelled=True) for span in spans}
        mentions |= {mention.span: mention for mention in example.history}
        position = {span: start + i for i, span in enumerate(sorted(mentions, key=reading_key))}
        first_words, latest = [first for first, _ in position], dict[Span, int]()
        for span, at in position.items():
            mention = mentions[span]
            antecedents.append(latest.get(mention.entity, NEW))
            latest[mention.entity] = at
            if example.holds(span):
                inside.append((row + example.rows[span[0]], row + example.rows[span[1]]))
            if mention.labelled:
                asked.append(at)
                after = position[mention.antecedent] if mention.antecedent else NEW
                unsearched.append((after, start + bisect_left(first_words, mention.searched_from)))
        starts.append(start)
        row += len(offsets)
    if not asked:
        return None
    ends = torch.tensor(inside, dtype=torch.long, device=model.device).view(-1, 2).T
    parts = [
        model.spans.describe_for_linking(boundaries, *ends),
        *_outside(model, examples, inputs),
    ]
    every = Spans.concatenate(parts)
    return History(every.take(every.order.argsort()), antecedents, asked, unsearched, starts)


def _outside(model: Model, examples: Sequence[Example], inputs: Sequence[Inputs]) -> list[Spans]:
    """The mentions of the examples' histories that lie in other sentences, if there are any."""
    spans, read = [], []
    for each, far in zip(inputs, _shifts(examples), strict=True):
        if each.outside:
            found, link_inputs = each.outside
            shift = found.place.new_tensor([far, far, far, 0, 0, 0])
            spans.append(replace(found, place=found.place + shift))
            read.append(link_inputs)
    if not spans:
        return []
    joined = LinkInputs.concatenate(read).map(lambda tensor: tensor.to(model.device))
    joined.features = joined.features.float()
    return [model.spans.after_link_encoder(Spans.concatenate(spans), joined)]
