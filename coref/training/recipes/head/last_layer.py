"""The mention score's last layer, under a prior whose width is estimated from the labels.

This is Bayesian logistic regression with MacKay's evidence updates. Three groups of weights have a
scale each: the threshold and the summary scores, the hidden layer, and the principal components.
Where the source already predicts the labels, the scales shrink and the weights stay.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from coref.models.model import Model
from coref.models.spans import EVIDENCE_SIZES
from coref.training.examples import Example, mention_examples
from coref.training.recipes import Context
from coref.training.recipes.adapt import mention_deviations, pool_anchors

FIRST_SCALE = 0.5
"""Of `adapt`'s deviations. It counts as one well-determined weight in each group's estimate."""

ANCHOR_WEIGHT = 100.0
"""The unlabelled spans that hold the source's predictions steady count as this many labels."""

STEPS = 9
_GROUPS = {"hidden": 1, "components": 2}


def refit_last_layer(model: Model, examples: Sequence[Example], context: Context) -> float:
    """Returns the misfit: the hidden layer's scale, about 0.5 under the source's own guidelines."""
    layer, anchors = model.mention_output, pool_anchors(context)
    evidence, targets = map(torch.cat, zip(*map(mention_examples, examples), strict=True))
    weights = torch.cat(
        [torch.ones_like(targets), torch.full_like(anchors[:, 0], ANCHOR_WEIGHT / len(anchors))]
    )
    targets = torch.cat([targets, layer(anchors)[:, 0].sigmoid()])
    evidence = torch.cat([evidence, anchors])
    deviations = mention_deviations().to(evidence) * context.settings.mention_freedom
    groups = [_GROUPS.get(part, 0) for part, size in EVIDENCE_SIZES.items() for _ in range(size)]
    design = functional.pad(evidence, (0, 1), value=1.0) * deviations
    group = torch.tensor([*groups, 0], device=design.device)
    point, scales = posterior(design, layer(evidence)[:, 0], targets, weights, group)
    step = point * deviations
    layer.weight.data += step[:-1]
    layer.bias.data += step[-1]
    return scales[_GROUPS["hidden"]].item()


def posterior(
    design: Tensor, offsets: Tensor, targets: Tensor, weights: Tensor, group: Tensor
) -> tuple[Tensor, Tensor]:
    """The most probable coefficients of `design` [examples, inputs], and each group's scale."""
    point = design.new_zeros(design.shape[1])
    variances = design.new_full((int(group.max()) + 1,), FIRST_SCALE**2)

    def objective(at: Tensor) -> Tensor:
        logits = offsets + design @ at
        loss = functional.binary_cross_entropy_with_logits(
            logits, targets, weights, reduction="sum"
        )
        return loss + (at * at / variances[group]).sum() / 2

    def by_group(values: Tensor) -> Tensor:
        return torch.zeros_like(variances).index_add(0, group, values)

    for step in range(STEPS):
        probability, precision = (offsets + design @ point).sigmoid(), 1 / variances[group]
        curvature = weights * probability * (1 - probability)
        telling = curvature > 1e-3  # Most spans are so plainly no mention that they add nothing.
        rows = design[telling] * curvature[telling, None].sqrt()
        hessian = (rows.T @ rows).double() + precision.diag()
        covariance = torch.cholesky_inverse(torch.linalg.cholesky(hessian)).to(design)
        newton = covariance @ ((weights * (probability - targets)) @ design + precision * point)
        before = objective(point)
        tries = (point - newton / 2**halvings for halvings in range(8))
        point = next((each for each in tries if objective(each) <= before), point)
        if 0 < step < STEPS - 2:  # The last steps settle the point under the final scales.
            determined = by_group(1 - precision * covariance.diag())
            variances = (by_group(point * point) + FIRST_SCALE**2) / (determined + 1)
    return point, variances.sqrt()
