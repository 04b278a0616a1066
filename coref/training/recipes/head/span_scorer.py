"""Gradient training of the span scorer, on the labelled sentences only.

The first layer stays frozen, so that its output is cached. The sentences' unlabelled spans are
held to what the model made of them before, so that a few answers do not move the rest.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from coref.models.model import Model
from coref.models.spans import IMPOSSIBLE, Projected
from coref.models.tensors import Rows
from coref.models.words import Words
from coref.settings import TrainingSettings
from coref.training.descent import descend
from coref.training.examples import forced_spans, mention_labels
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes import Context

UNLABELLED_WEIGHT = 0.1
UNLABELLED_PER_WORD = 0.2
"""Unlabelled spans of the shortlist that are held steady, drawn at random."""

_FROZEN = ("projection", "quoted", "feature_mean", "feature_scale", "components", "link_encoder")


@dataclass(frozen=True)
class Pace:
    good_fit: float
    bad_fit: float
    training: TrainingSettings
    words_a_step: int

    def rate(self, misfit: float) -> float:
        """The share of the learning rate, which rises from 0 to 1 between the two misfits."""
        return min(1.0, (misfit - self.good_fit) / (self.bad_fit - self.good_fit))


_training = partial(TrainingSettings, dropout=0.1, weight_decay=0)
_ENGLISH = Pace(1.0, 3.0, _training(epochs=4, learning_rate=1.5e-3), words_a_step=400)
_MULTILINGUAL = Pace(0.5, 1.0, _training(epochs=8, learning_rate=3e-3), words_a_step=150)
"""Such a source gains from moving sooner and further, even at a small misfit."""


@dataclass
class _Labels(Rows):
    """[words, widths], by a span's first word."""

    known: Tensor
    is_mention: Tensor


@dataclass(frozen=True)
class _Step:
    words: Words
    projected: Projected
    labels: _Labels
    quick_targets: Tensor  # [words, widths]
    targets: Tensor  # [words, widths]
    fixed: Tensor  # [words, widths] the spans that train whether or not they make the shortlist
    vectors: Tensor | None
    """The link vectors of those, where the linker reads the layers that are being trained."""


def train_span_scorer(
    start: Model, annotations: Sequence[PartialAnnotation], context: Context, misfit: float
) -> Model:
    """A model that fits well enough is returned as it is."""
    pace = _MULTILINGUAL if start.settings.word_classes else _ENGLISH
    if (rate := pace.rate(misfit)) <= 0:
        return start
    shared = [getattr(start.spans, name, None) for name in _FROZEN]
    model = deepcopy(start, {id(part): part for part in shared})
    random = np.random.default_rng(context.seed)
    batches = _batches(annotations, context, pace.words_a_step, random)
    steps = [_step(start, *each, random) for each in batches]
    frozen = (*_FROZEN, "attention")  # It also picks the head word for the string matches.
    weights = [w for name, w in model.spans.named_parameters() if not name.startswith(frozen)]
    model.spans.dropout.p, model.spans.training = pace.training.dropout, True
    model.spans.dropout.train()
    groups = [(weights, rate * pace.training.learning_rate)]
    descend(groups, steps, lambda step: _loss(model, step), pace.training, context.seed)
    return model.eval()


def _loss(model: Model, step: _Step) -> Tensor:
    scorer, known = model.spans, step.labels.known
    boundaries = scorer.boundaries(step.words, step.projected)
    weights = torch.where(known, 1.0, UNLABELLED_WEIGHT) * (boundaries.scores > IMPOSSIBLE)
    first, width = step.labels.is_mention.nonzero().T
    quick = binary_loss(boundaries.scores, step.quick_targets, weights, reduction="sum")
    quick = quick - boundaries.of(first, first + width)[:, 1:].sum()

    chosen = step.fixed | known & _as_mask(known, *scorer.shortlist(boundaries))
    first, width = chosen.nonzero().T
    evidence, hidden, _ = scorer.rate(boundaries, first, first + width)
    logits = model.mention_output(evidence)[:, 0]
    loss = quick / 2 + binary_loss(logits, step.targets[chosen], weights[chosen], reduction="sum")
    if step.vectors is not None:
        drift = scorer.link_vector(hidden[step.fixed[chosen]]) - step.vectors
        loss = loss + drift.square().mean(1).sum()
    return loss


def _step(
    model: Model, words: Words, projected: Projected, labels: _Labels, random: np.random.Generator
) -> _Step:
    scorer = model.spans
    boundaries = scorer.boundaries(words, projected)
    possible = boundaries.scores > IMPOSSIBLE
    labels = labels.map(lambda mask: mask & possible)
    first, last = scorer.shortlist(boundaries)
    drawn = torch.from_numpy(random.random(len(first)) < UNLABELLED_PER_WORD).to(first.device)
    is_passage = (labels.known == possible).all(1, keepdim=True)
    fixed = labels.is_mention | labels.known & ~is_passage
    fixed |= _as_mask(fixed, first[drawn], last[drawn]) & ~labels.known
    first, width = fixed.nonzero().T
    evidence, hidden, _ = scorer.rate(boundaries, first, first + width)
    answers = labels.is_mention.float()
    beliefs = answers.masked_scatter(fixed, model.mention_output(evidence)[:, 0].sigmoid())
    return _Step(
        words,
        projected,
        labels,
        quick_targets=answers.where(labels.known, boundaries.scores.sigmoid()),
        targets=answers.where(labels.known, beliefs),
        fixed=fixed,
        vectors=None if model.settings.link_encoder else scorer.link_vector(hidden),
    )


def _batches(
    annotations: Sequence[PartialAnnotation],
    context: Context,
    size: int,
    random: np.random.Generator,
) -> Iterator[tuple[Words, Projected, _Labels]]:
    """The labelled sentences of all the documents, shuffled, and joined into blocks."""
    parts = [
        part
        for number, annotation in enumerate(annotations)
        for part in _sentences(annotation, number, context)
    ]
    words = Words.concatenate([part[0] for part in parts])
    projected = Projected.concatenate([part[1] for part in parts])
    labels = _Labels.concatenate([part[2] for part in parts])
    lengths = words.sentence.unique_consecutive(return_counts=True)[1].tolist()
    sentences = torch.arange(len(words), device=words.sentence.device).split(lengths)
    order, steps = random.permutation(len(sentences)), max(1, round(len(words) / size))
    for group in np.array_split(order, min(steps, len(order))):
        index = torch.cat([sentences[sentence] for sentence in group])
        yield words.take(index), projected.take(index), labels.take(index)


def _sentences(
    annotation: PartialAnnotation, number: int, context: Context
) -> Iterator[tuple[Words, Projected, _Labels]]:
    widths = context.shortlists.model.settings.max_span_width
    starts = [start for start, _ in forced_spans(annotation, widths)]
    for words, projected in context.shortlists.projected(annotation.text):
        touched = torch.isin(words.offset, words.offset.new_tensor(starts))
        for start, (last, _) in annotation.complete:
            touched |= (start <= words.offset) & (words.offset <= last)
        index = torch.isin(words.sentence, words.sentence[touched]).nonzero()[:, 0]
        own = replace(
            words, features=words.features[:, :0], sentence=words.sentence + (number << 32)
        )
        first = words.offset[index, None].expand(-1, widths)
        bounds = torch.stack([first, first + torch.arange(widths, device=first.device)], 2)
        yield own.take(index), projected.take(index), _Labels(*mention_labels(bounds, annotation))


def _as_mask(like: Tensor, first: Tensor, last: Tensor) -> Tensor:
    mask = torch.zeros_like(like)
    mask[first, last - first] = True
    return mask
