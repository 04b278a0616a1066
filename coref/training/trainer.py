"""Gradient training of the whole head, and optionally of the encoder's top layers."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from coref.devices import repeatable
from coref.encoding.top_layers import TopLayers
from coref.errors import ModelError
from coref.models.model import Model, Shortlist
from coref.models.spans import IMPOSSIBLE, Boundaries, Spans
from coref.settings import TrainingSettings
from coref.training.descent import rate_schedule
from coref.training.examples import (
    DISTRACTOR_MARGIN,
    Example,
    forced_spans,
    link_examples,
    link_loss,
    mention_examples,
    mention_labels,
    within_block,
)
from coref.training.partial_annotation import PartialAnnotation

logger = logging.getLogger(__name__)

WORDS_A_STEP = 400
"""Short documents are grouped until a step has this many words."""


@torch.enable_grad()
def fit(
    start: Model,
    documents: Sequence[PartialAnnotation],
    settings: TrainingSettings,
    seed: int,
    dev_score: Callable[[Model], float] | None = None,
    log_level: int = logging.DEBUG,
) -> Model:
    """Train a copy of `start`. `dev_score` is consulted only if the settings have a patience."""
    model = deepcopy(start)
    model.spans.dropout.p = settings.dropout
    model.top_layers = None
    linker = set(model.linker.parameters())
    groups = [
        {
            "params": [p for p in model.parameters() if p not in linker],
            "lr": settings.learning_rate,
        },
        {"params": list(model.linker.parameters()), "lr": settings.linker_learning_rate},
    ]
    if settings.encoder_layers:
        model.top_layers = TopLayers(model.features, settings.encoder_layers)
        trained = [weight for weight in model.top_layers.parameters() if weight.requires_grad]
        groups.append({"params": trained, "lr": settings.encoder_learning_rate})
    random = np.random.default_rng(seed)
    epochs = [list(_steps(documents, random)) for _ in range(settings.epochs)]
    optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, rate_schedule(settings, sum(map(len, epochs)))
    )
    best_score, best_epoch, best_weights = -math.inf, 0, None

    with repeatable(model.device, seed):
        for epoch, steps in enumerate(epochs, 1):
            model.train()
            total = 0.0
            for step in steps:
                for annotation in step:
                    loss = document_loss(model, annotation)
                    loss.backward()
                    total += loss.item()
                torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
            model.eval()
            if not math.isfinite(total):
                raise ModelError(f"training diverged in epoch {epoch}; lower the learning rate")
            logger.log(log_level, "epoch %d of %d: loss %.0f", epoch, settings.epochs, total)
            if settings.patience and dev_score:
                if (score := dev_score(model)) > best_score:
                    best_score, best_epoch = score, epoch
                    best_weights = {
                        k: w.to("cpu", copy=True) for k, w in model.state_dict().items()
                    }
                elif epoch - best_epoch >= settings.patience:
                    break
    if best_weights:
        model.load_state_dict(best_weights)
    return model


def document_loss(model: Model, annotation: PartialAnnotation) -> Tensor:
    """Boundary, mention and link losses, summed over whatever is labelled."""
    scorer = model.spans
    spans = forced_spans(annotation, model.settings.max_span_width)
    shortlists, forced, losses = [], [], []
    for words in model.blocks(annotation.text):
        boundaries = scorer.boundaries(words)
        first, last = scorer.shortlist(boundaries)
        more_first, more_last = within_block(boundaries, spans)
        ends = torch.cat([first, more_first]), torch.cat([last, more_last])
        both = scorer.describe(boundaries, *ends, partial(_may_be_linked, model, len(first)))
        shortlists.append(Shortlist(both[: len(first)], len(words)))
        forced.append(both[len(first) :])
        losses.append(boundary_loss(boundaries, annotation).cpu())
    example = Example(annotation, shortlists, Spans.concatenate(forced))
    evidence, targets = mention_examples(example)
    losses.append(binary_loss(model.mention_output(evidence)[:, 0], targets, reduction="sum"))
    for options, right in link_examples(model, [example]):
        losses.append(link_loss(options.with_new(), right))
    return torch.stack(losses).sum()


def _may_be_linked(model: Model, shortlisted: int, evidence: Tensor) -> Tensor:
    wanted = model.is_linked(evidence, DISTRACTOR_MARGIN)
    wanted[shortlisted:] = True
    return wanted


def boundary_loss(boundaries: Boundaries, annotation: PartialAnnotation) -> Tensor:
    """Teaches the quick scorer which spans are mentions, and where a mention ends and begins.

    The second part never counts an unlabelled phrase as wrong, so what it teaches carries over
    to guidelines that label other phrases, such as singletons.
    """
    scores, start = boundaries.scores, boundaries.words.offset[:, None]
    end = start + torch.arange(scores.shape[1], device=start.device)
    known, is_mention = mention_labels(torch.stack([start.expand_as(end), end], 2), annotation)
    known &= scores > IMPOSSIBLE
    first, width = (known & is_mention).nonzero().T
    detection = binary_loss(scores, is_mention.float(), known.float(), reduction="sum")
    return 0.5 * (detection - boundaries.of(first, first + width)[:, 1:].sum())


def _steps(
    documents: Sequence[PartialAnnotation], random: np.random.Generator
) -> Iterator[list[PartialAnnotation]]:
    step: list[PartialAnnotation] = []
    for index in random.permutation(len(documents)):
        step.append(documents[index])
        if sum(len(annotation.text.words) for annotation in step) >= WORDS_A_STEP:
            yield step
            step = []
    if step:
        yield step
