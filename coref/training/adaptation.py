"""Learning from a few labels without wrecking the source model.

Only the last layers of the mention scorer and the pair scorer move. Their new weights are the
most probable ones given the labels, under a Gaussian prior centred on the source's weights.
There is no learning rate, no noise and no stopping rule, so no dev labels are needed.
"""

from collections.abc import Sequence
from copy import deepcopy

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
THRESHOLD_SPREAD = 1.5
MENTION_SPREADS = (0.5, 0.1, 0.2)  # for each part of the evidence
MENTION_SCALE_SPREAD = 0.2
LINK_SPREADS = (0.02, 0.1)  # for the hidden layer, and for the clues
LINK_BIAS_SPREAD = 0.5
LINK_SCALE_SPREAD = 0.1


@torch.no_grad()
def adapt(source: Model, lessons: Sequence[Lesson], settings: FineTuning) -> Model:
    """A model that shares the source's span scorer. Mentions are fitted first, then links."""
    model = deepcopy(source, {id(source.spans): source.spans})
    evidence, is_mention = map(torch.cat, zip(*map(mention_examples, lessons), strict=True))
    right = torch.stack([is_mention == 0, is_mention == 1], 1)
    freedom = settings.mention_freedom if settings.method == "adapt" else 0.0
    spread = freedom * _repeat(MENTION_SPREADS, EVIDENCE_SIZES)
    examples = evidence[:, None], model.mention_output(evidence), right
    _refit(
        model.mention_output, *examples, spread, THRESHOLD_SPREAD, freedom * MENTION_SCALE_SPREAD
    )

    freedom = settings.link_freedom if settings.method == "adapt" else 0.0
    if freedom and (links := list(link_examples(model, lessons))):
        examples = (
            _join([options.evidence for options, _ in links], 0),
            _join([options.scores for options, _ in links], IMPOSSIBLE),
            _join([right for _, right in links], 0),
        )
        spread = freedom * _repeat(LINK_SPREADS, (model.settings.pair_size, CLUE_COUNT))
        others = freedom * LINK_BIAS_SPREAD, freedom * LINK_SCALE_SPREAD
        _refit(model.linker.output, *examples, spread, *others)
    return model


def _repeat(values: Sequence[float], counts: Sequence[int]) -> Tensor:
    return torch.tensor(values).repeat_interleave(torch.tensor(counts))


def _join(parts: Sequence[Tensor], padding: float) -> Tensor:
    """Concatenate [examples, options, ...] tensors that differ in their number of options."""
    rows = [row for part in parts for row in part]
    return nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)


def _refit(
    layer: nn.Linear,
    evidence: Tensor,  # [examples, options, inputs]
    scores: Tensor,  # [examples, options] under the layer's present weights
    right: Tensor,  # [examples, 1 + options], the first being the option that scores 0
    weight_spread: Tensor,
    bias_spread: float,
    scale_spread: float,
) -> None:
    """Move a layer to its posterior mode. Besides each weight, their common scale is free."""
    weight, bias = layer.weight[0], layer.bias
    extra = [torch.full_like(scores, bias_spread), (evidence @ weight + bias) * scale_spread]
    design = torch.cat([evidence * weight_spread.to(evidence), torch.stack(extra, 2)], 2)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        moved = nn.functional.pad(scores + design @ torch.from_numpy(point).to(design), (1, 0))
        moved_right = moved.masked_fill(~right, -torch.inf)
        loss = (moved.logsumexp(1) - moved_right.logsumexp(1)).double().sum()
        error = (moved.softmax(1) - moved_right.softmax(1))[:, 1:]
        gradient = error.flatten() @ design.flatten(0, 1)
        return loss.item() + point @ point / 2, gradient.cpu().numpy() + point

    start = np.zeros(design.shape[2])
    found = minimize(objective, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    step = torch.from_numpy(found).to(weight)
    scale = 1 + scale_spread * step[-1]
    weight.mul_(scale).add_(step[:-2] * weight_spread.to(weight))
    bias.mul_(scale).add_(step[-2] * bias_spread)
