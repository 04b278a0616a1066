"""The recipes `adapt` and `threshold`: learning from a few labels, close to the source.

Only the last layers of the mention scorer and the pair scorer move. Their new weights are the
most probable ones given the labels, under a Gaussian prior centred on the source's weights.
A seeded sample of unlabelled spans, the anchors, holds the source's other predictions steady.
There is no learning rate and no stopping rule, so no dev labels are needed.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn

from coref.models.model import Model
from coref.models.pair_features import feature_count
from coref.models.spans import EVIDENCE_SIZES, IMPOSSIBLE
from coref.training.examples import Example, cached_examples, link_examples, mention_examples
from coref.training.partial_annotation import PartialAnnotation
from coref.training.recipes import Context

# Standard deviations of the prior, chosen on the dev data of LitBank, Friends and gum-voyage.
MENTION_DEVIATIONS = {
    "threshold": 1.0,
    "rating": 0.2,
    "saturated_rating": 1.0,
    "boundary_confidence": 2.0,
    "boundaries": 0.5,
    "hidden": 0.1,
    "components": 0.12,
}
LINK_DEVIATIONS = {"threshold": 0.05, "hidden": 0.025, "features": 0.03}

MENTION_WEIGHT = 1.5
"""A mention counts as this many non-mentions, since a missed one costs more F1 than a false one."""

ANCHORS = 512
ANCHOR_WEIGHT = 30.0
"""All the anchors together count as this many labels, so they matter less as labels come in."""


@dataclass(frozen=True)
class Choices:
    """Choices among options. The first option, no mention or a new entity, always scores 0."""

    evidence: Tensor  # [examples, options, inputs of the layer]
    scores: Tensor  # [examples, options] under the layer's present weights
    right: Tensor  # [examples, 1 + options]
    weights: Tensor  # [examples]


@torch.no_grad()
def adapt(source: Model, annotations: Sequence[PartialAnnotation], context: Context) -> Model:
    """A model that shares the source's span scorer. Mentions are fitted first, then links."""
    model = deepcopy(source, {id(source.spans): source.spans})
    examples, settings = cached_examples(context.shortlists, annotations), context.settings
    refit_mentions(model, examples, context)
    if settings.link_freedom and (links := _links(model, examples)):
        sizes = {"hidden": model.settings.pair_size, "features": feature_count(model.settings)}
        deviations = settings.link_freedom * _deviations(LINK_DEVIATIONS, sizes)
        refit(model.linker.output, links, deviations)
    return model


@torch.no_grad()
def threshold(source: Model, annotations: Sequence[PartialAnnotation], context: Context) -> Model:
    """The control: only the mention threshold moves."""
    model = deepcopy(source, {id(source.spans): source.spans})
    examples = cached_examples(context.shortlists, annotations)
    deviations = mention_deviations()
    deviations[:-1] = 0
    no_anchors = examples[0].forced.evidence[:0]
    refit(model.mention_output, _mentions(model, examples, no_anchors), deviations)
    return model


def refit_mentions(model: Model, examples: Sequence[Example], context: Context) -> None:
    deviations = mention_deviations()
    deviations[:-1] *= context.settings.mention_freedom
    refit(model.mention_output, _mentions(model, examples, pool_anchors(context)), deviations)


def mention_deviations() -> Tensor:
    """One for each weight of the mention score's last layer, then one for its bias."""
    return _deviations(MENTION_DEVIATIONS, EVIDENCE_SIZES)


def refit(layer: nn.Linear, choices: Choices, deviations: Tensor) -> None:
    """Move a layer to its posterior mode. `deviations` has one for each weight, then the bias."""
    deviations = deviations.to(choices.evidence)
    design = nn.functional.pad(choices.evidence, (0, 1), value=1.0) * deviations

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        moved = choices.scores + design @ torch.from_numpy(point).to(design)
        every = nn.functional.pad(moved, (1, 0)).double()
        right = every.masked_fill(~choices.right, -torch.inf)
        loss = (choices.weights * (every.logsumexp(1) - right.logsumexp(1))).sum()
        error = choices.weights[:, None] * (every.softmax(1) - right.softmax(1))[:, 1:]
        gradient = error.flatten().to(design) @ design.flatten(0, 1)
        return loss.item() + point @ point / 2, gradient.cpu().numpy() + point

    start = np.zeros(len(deviations))
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    step = torch.from_numpy(found).to(deviations) * deviations
    layer.weight.data += step[:-1]
    layer.bias.data += step[-1]


def pool_anchors(context: Context) -> Tensor:
    """The evidence of a seeded sample of the pool's spans."""
    blocks = [block.spans.evidence for text in context.texts for block in context.shortlists(text)]
    starts = np.cumsum([0, *map(len, blocks)])
    drawn = np.random.default_rng(context.seed).integers(starts[-1], size=ANCHORS)
    owners = np.searchsorted(starts, drawn, side="right") - 1
    rows = zip(owners.tolist(), (drawn - starts[owners]).tolist(), strict=True)
    return torch.stack([blocks[owner][row] for owner, row in rows])


def _mentions(model: Model, examples: Sequence[Example], anchors: Tensor) -> Choices:
    evidence, targets = map(torch.cat, zip(*map(mention_examples, examples), strict=True))
    weights = 1 + (MENTION_WEIGHT - 1) * targets
    # Each anchor is both a mention and none, in the proportions that the source believes.
    belief = model.mention_output(anchors)[:, 0].sigmoid()
    share = ANCHOR_WEIGHT / max(len(anchors), 1)
    evidence = torch.cat([evidence, anchors, anchors])
    targets = torch.cat([targets, torch.ones_like(belief), torch.zeros_like(belief)])
    weights = torch.cat([weights, share * belief, share * (1 - belief)])
    right = torch.stack([targets == 0, targets == 1], 1)
    return Choices(evidence[:, None], model.mention_output(evidence), right, weights)


def _links(model: Model, examples: Sequence[Example]) -> Choices | None:
    def join(parts: Sequence[Tensor], padding: float) -> Tensor:
        rows = [row for part in parts for row in part]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)

    chunks = [chunk for chunk in link_examples(model, examples) if len(chunk[1])]
    if not chunks:
        return None
    scores = join([options.scores for options, _ in chunks], IMPOSSIBLE)
    evidence = join([options.evidence for options, _ in chunks], 0)
    right = join([right for _, right in chunks], 0)
    return Choices(evidence, scores, right, scores.new_ones(len(scores)))


def _deviations(by_part: dict[str, float], sizes: dict[str, int]) -> Tensor:
    weights = [by_part[part] for part, size in sizes.items() for _ in range(size)]
    return torch.tensor([*weights, by_part["threshold"]])
