"""The pair scorer, under a prior whose width is chosen by cross-validation on the labels.

What moves is how the scorer reads the pair features, and its output layer. Moving its terms of the
span vectors too did no better on dev data, even with 3,000 labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn import functional

from coref.models.linker import Linker
from coref.models.model import Model
from coref.models.spans import IMPOSSIBLE
from coref.models.tensors import Rows
from coref.training.examples import Example, link_examples, link_loss

SCALES = (0.03, 0.07, 0.15)
"""Tried in turn until the held-out loss rises. A wider one must lower it by `LEAST_GAIN`."""

LEAST_GAIN = 3.0
"""In nats. Without it, a few dozen labels pick a wide prior by luck."""

STEPS = 15
"""Of L-BFGS. Stopping early is a prior too, so the halves and the whole get the same number."""

HALF_WAY = 400
"""With this many labelled links, the weights go half-way to their fitted values. The held-out loss
sees neither the options that were left out nor how one wrong merge leads to more."""

RIVALS = 8
"""The options kept for each mention: the right ones, then the best scoring."""


@dataclass
class Decisions(Rows):
    """Labelled mentions with their options, as in `linker.Options`."""

    hidden: Tensor  # [mentions, RIVALS, pair_size]
    features: Tensor  # [mentions, RIVALS, pair features]
    rest: Tensor  # [mentions, RIVALS] the part of the score that is not the pair scorer's
    right: Tensor  # [mentions, 1 + RIVALS]


def refit_links(model: Model, examples: Sequence[Example], freedom: float) -> None:
    if not (decisions := _decisions(model, examples)):
        return
    fit = _Fit(model.linker)
    if scale := _validated_scale(fit, decisions):
        change = fit.mode(decisions, freedom * scale)
        change *= len(decisions) / (len(decisions) + HALF_WAY)
        for weight, step in zip(fit.weights, fit.shaped(change), strict=True):
            weight.data += step


class _Fit:
    """A change is one flat vector, for all the weights that move."""

    def __init__(self, linker: Linker) -> None:
        output = linker.output
        self.weights = linker.clue_term.weight, linker.span_term.bias, output.weight, output.bias
        relative = zip(self.weights, (3.0, 3.0, 1.0, 5.0), strict=True)
        self.deviations = torch.cat([torch.full_like(w, size).flatten() for w, size in relative])

    def shaped(self, change: Tensor) -> list[Tensor]:
        parts = change.split([weight.numel() for weight in self.weights])
        return [part.view_as(weight) for part, weight in zip(parts, self.weights, strict=True)]

    def loss(self, decisions: Decisions, change: Tensor) -> Tensor:
        of_features, hidden_bias, output, bias = self.shaped(change)
        output, bias = output[0] + self.weights[2][0].detach(), bias + self.weights[3].detach()
        hidden = functional.linear(decisions.features, of_features, hidden_bias)
        hidden = hidden.add_(decisions.hidden).relu_()
        size = len(hidden_bias)
        scores = hidden @ output[:size] + decisions.features @ output[size:] + bias
        return link_loss(functional.pad(scores + decisions.rest, (1, 0)), decisions.right)

    def mode(self, decisions: Decisions, scale: float) -> Tensor:
        deviations = scale * self.deviations

        @torch.enable_grad()
        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            point = torch.from_numpy(values).to(deviations).requires_grad_()
            loss = self.loss(decisions, point * deviations) + point @ point / 2
            return loss.item(), torch.autograd.grad(loss, point)[0].double().cpu().numpy()

        first, options = np.zeros(len(deviations)), {"maxiter": STEPS}
        found = minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x
        return torch.from_numpy(found).to(deviations) * deviations


def _validated_scale(fit: _Fit, decisions: Decisions) -> float:
    """0 if no change helps. Decisions come by document, so the halves share one at most."""
    halves = decisions[: len(decisions) // 2], decisions[len(decisions) // 2 :]
    best, lowest = 0.0, fit.loss(decisions, torch.zeros_like(fit.deviations)).item()
    for scale in SCALES:
        loss = sum(fit.loss(a, fit.mode(b, scale)).item() for a, b in (halves, halves[::-1]))
        if loss < lowest - LEAST_GAIN:
            best, lowest = scale, loss
        elif loss >= lowest:
            break
    return best


def _decisions(model: Model, examples: Sequence[Example]) -> Decisions | None:
    parts = []
    for options, right in link_examples(model, examples):
        if not options.scores.numel():
            continue
        needed = right[:, 1:] & ~right[:, :1]
        missing = max(0, RIVALS - needed.shape[1])
        kept = (options.scores + 100 * needed).topk(RIVALS - missing).indices
        rows = torch.arange(len(kept), device=kept.device)[:, None]
        hidden, features = options.hidden[rows, kept], options.features[rows, kept]
        rest = options.scores[rows, kept] - model.linker.score(hidden, features)
        right = torch.cat([right[:, :1], right[rows, 1 + kept]], 1)
        parts.append(
            Decisions(
                functional.pad(hidden, (0, 0, 0, missing)),
                functional.pad(features, (0, 0, 0, missing)),
                functional.pad(rest, (0, missing), value=IMPOSSIBLE),
                functional.pad(right, (0, missing)),
            )
        )
    return Decisions.concatenate(parts) if parts else None
