"""Plain gradient descent over a list of steps."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from coref.devices import repeatable
from coref.settings import TrainingSettings

Step = TypeVar("Step")


@torch.enable_grad()
def descend(
    groups: Sequence[tuple[Iterable[Tensor], float]],
    steps: Sequence[Step],
    loss: Callable[[Step], Tensor],
    settings: TrainingSettings,
    seed: int = 0,
) -> None:
    """AdamW on groups of weights, each with its learning rate. No other weight gets a gradient."""
    given = [
        {
            "params": [weight for weight in dict.fromkeys(weights) if weight.requires_grad],
            "lr": rate,
        }
        for weights, rate in groups
    ]
    optimizer = torch.optim.AdamW(given, weight_decay=settings.weight_decay, fused=True)
    rate = rate_schedule(settings, settings.epochs * len(steps))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    random = np.random.default_rng(seed)
    with repeatable(weights[0].device, seed):
        for _ in range(settings.epochs):
            for index in random.permutation(len(steps)):
                loss(steps[index]).backward(inputs=weights)
                nn.utils.clip_grad_norm_(weights, settings.clip)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()


def rate_schedule(settings: TrainingSettings, steps: int) -> Callable[[int], float]:
    if settings.schedule == "constant":
        return lambda step: 1.0
    return lambda step: min((step + 1) / (0.05 * steps + 1), 1 - step / max(steps, 1))
