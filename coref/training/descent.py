"""The gradient descent loop that all training uses, and its learning rate schedule."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from coref.devices import repeatable, within_memory
from coref.errors import ModelError
from coref.settings import TrainingSettings

logger = logging.getLogger(__name__)

Step = TypeVar("Step")

WARM_UP = 0.08
"""The share of a linear schedule's steps over which the learning rate rises."""


@torch.enable_grad()
def descend(
    groups: Sequence[tuple[Iterable[Tensor], float]],
    epochs: Sequence[Sequence[Step]],
    loss: Callable[[Step], Tensor],
    settings: TrainingSettings,
    seed: int = 0,
    should_stop: Callable[[], bool] = bool,
    log_level: int = logging.DEBUG,
) -> None:
    """Run AdamW on groups of weights, each with its learning rate. Other weights stay as they are.

    `epochs` lists the steps of each, and `should_stop` is asked after each. Raises `ModelError` if
    the loss stops being finite.
    """
    given = [
        {"params": [w for w in dict.fromkeys(weights) if w.requires_grad], "lr": rate}
        for weights, rate in groups
    ]
    optimizer = torch.optim.AdamW(given, weight_decay=settings.weight_decay, fused=True)
    # This check would open a CUDA context even for CPU weights, and no graph is ever captured.
    vars(optimizer)["_accelerator_graph_capture_health_check"] = bool
    rate = rate_schedule(settings, sum(map(len, epochs)))
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    device = next((w.device for w in weights if not w.is_cpu), torch.device("cpu"))

    def set_gradients(step: Step) -> float:
        optimizer.zero_grad()
        value = loss(step)
        if value.requires_grad:  # A step may have no label that bears on these weights.
            value.backward(inputs=weights)
            nn.utils.clip_grad_norm_(weights, settings.clip)
        return value.item()

    with repeatable(device, seed):
        for epoch, steps in enumerate(epochs, 1):
            total = 0.0
            for step in steps:
                total += within_memory(partial(set_gradients, step))
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
            if not math.isfinite(total):
                raise ModelError(f"training diverged in epoch {epoch}; lower the learning rate")
            logger.log(log_level, "epoch %d of %d: loss %.0f", epoch, len(epochs), total)
            if should_stop():
                return


def shuffled(steps: Sequence[Step], epochs: int, seed: int = 0) -> list[list[Step]]:
    """The steps in another order for each epoch."""
    random = np.random.default_rng(seed)
    return [[steps[at] for at in random.permutation(len(steps))] for _ in range(epochs)]


def rate_schedule(settings: TrainingSettings, steps: int) -> Callable[[int], float]:
    """A function from a step's number to the factor on the learning rate at that step."""
    if settings.schedule == "constant":
        return lambda step: 1.0
    return lambda step: min((step + 1) / (WARM_UP * steps + 1), 1 - step / max(steps, 1))
