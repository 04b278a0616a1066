"""Learning from a few labels without wrecking the source model.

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

from coref.models.clues import CLUE_COUNT
from coref.models.model import Model
from coref.models.spans import EVIDENCE_SIZES, IMPOSSIBLE
from coref.settings import FineTuning
from coref.training.lessons import Lesson, link_examples, mention_examples

# Standard deviations of the prior, chosen on the dev data of LitBank, Friends and gum-voyage.
MENTION_SPREADS = {
    "threshold": 1.0,
    "rating": 0.2,
    "verdict": 1.0,
    "trust": 2.0,
    "boundaries": 0.5,
    "hidden": 0.1,
    "meaning": 0.12,
}
LINK_SPREADS = {"threshold": 0.05, "hidden": 0.025, "clues": 0.03}

MENTION_WEIGHT = 1.5
"""A mention counts as this many non-mentions, since a missed one costs more F1 than a false one."""

ANCHORS = 512
ANCHOR_WEIGHT = 30.0
"""All the anchors together count as this many labels, so they matter less as labels come in."""


@dataclass(frozen=True)
class Examples:
    """Choices among options. The first option, no mention or a new entity, always scores 0."""

    evidence: Tensor  # [examples, options, inputs of the layer]
    scores: Tensor  # [examples, options] under the layer's present weights
    right: Tensor  # [examples, 1 + options]
    weights: Tensor  # [examples]


@torch.no_grad()
def adapt(source: Model, lessons: Sequence[Lesson], anchors: Tensor, settings: FineTuning) -> Model:
    """A model that shares the source's span scorer. Mentions are fitted first, then links.

    `anchors` is the evidence of about `ANCHORS` spans of the pool.
    """
    model = deepcopy(source, {id(source.spans): source.spans})
    control = settings.method == "threshold"

    spreads = _spreads(MENTION_SPREADS, EVIDENCE_SIZES)
    spreads[:-1] *= 0 if control else settings.mention_freedom
    mentions = _mentions(model, lessons, anchors[:0] if control else anchors)
    refit(model.mention_output, mentions, spreads)

    if settings.link_freedom and not control and (links := _links(model, lessons)):
        sizes = {"hidden": model.settings.pair_size, "clues": CLUE_COUNT}
        refit(model.linker.output, links, settings.link_freedom * _spreads(LINK_SPREADS, sizes))
    return model


def refit(layer: nn.Linear, examples: Examples, spreads: Tensor) -> None:
    """Move a layer to its posterior mode. `spreads` has one for each weight, then the bias."""
    spreads = spreads.to(examples.evidence)
    design = nn.functional.pad(examples.evidence, (0, 1), value=1.0) * spreads

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        moved = examples.scores + design @ torch.from_numpy(point).to(design)
        every = nn.functional.pad(moved, (1, 0)).double()
        right = every.masked_fill(~examples.right, -torch.inf)
        loss = (examples.weights * (every.logsumexp(1) - right.logsumexp(1))).sum()
        error = examples.weights[:, None] * (every.softmax(1) - right.softmax(1))[:, 1:]
        gradient = error.flatten().to(design) @ design.flatten(0, 1)
        return loss.item() + point @ point / 2, gradient.cpu().numpy() + point

    start = np.zeros(len(spreads))
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    step = torch.from_numpy(found).to(spreads) * spreads
    layer.weight.data += step[:-1]
    layer.bias.data += step[-1]


def _mentions(model: Model, lessons: Sequence[Lesson], anchors: Tensor) -> Examples:
    evidence, targets = map(torch.cat, zip(*map(mention_examples, lessons), strict=True))
    weights = 1 + (MENTION_WEIGHT - 1) * targets
    # Each anchor is both a mention and none, in the proportions that the source believes.
    belief = model.mention_output(anchors)[:, 0].sigmoid()
    share = ANCHOR_WEIGHT / max(len(anchors), 1)
    evidence = torch.cat([evidence, anchors, anchors])
    targets = torch.cat([targets, torch.ones_like(belief), torch.zeros_like(belief)])
    weights = torch.cat([weights, share * belief, share * (1 - belief)])
    right = torch.stack([targets == 0, targets == 1], 1)
    return Examples(evidence[:, None], model.mention_output(evidence), right, weights)


def _links(model: Model, lessons: Sequence[Lesson]) -> Examples | None:
    def join(parts: Sequence[Tensor], padding: float) -> Tensor:
        rows = [row for part in parts for row in part]
        return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)

    chunks = [chunk for chunk in link_examples(model, lessons) if len(chunk[1])]
    if not chunks:
        return None
    scores = join([options.scores for options, _ in chunks], IMPOSSIBLE)
    evidence = join([options.evidence for options, _ in chunks], 0)
    right = join([right for _, right in chunks], 0)
    return Examples(evidence, scores, right, scores.new_ones(len(scores)))


def _spreads(by_part: dict[str, float], sizes: dict[str, int]) -> Tensor:
    weights = [by_part[part] for part, size in sizes.items() for _ in range(size)]
    return torch.tensor([*weights, by_part["threshold"]])
