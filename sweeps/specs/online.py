"""What the spec of an online sweep may say. docs/online.md describes each key."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, cast, get_args

from pydantic import BeforeValidator

from coref.settings import Architecture, Mask, OnlineSettings, System
from sweeps.specs.base import SweepSpec, Training
from sweeps.specs.fields import Interval, Keyword, Limit, Seeds, Several

Masks = Annotated[
    Literal["full", "masked", "full/full", "full/masked", "masked/masked", "masked/full"],
    BeforeValidator(lambda value: "".join(str(value).lower().split())),
]
"""Training, then inference. Alone, the first is also the second, but `icoref` runs masked."""


class Contender(NamedTuple):
    architecture: Architecture
    train_mask: Mask
    settings: OnlineSettings


class OnlineSpec(SweepSpec):
    kind = "online"

    seeds: Seeds = (0,)
    systems: Several[Keyword[System]] = get_args(System)
    architectures: Several[Keyword[Architecture]] = ("icoref",)
    """Of `offline`. The other systems have their own."""
    masks: Several[Masks] = ("full",)
    rollback: Several[Interval] = (0,)
    training: Training = None
    """Continued training on each domain's pool."""
    scored_prefixes: Limit = 16
    """Of each document, for `naive-c2f` with full attention, which encodes a window for each."""

    def contenders(self) -> list[Contender]:
        return list(dict.fromkeys(c for masks in self.masks for c in self._under(masks)))

    def _under(self, masks: str) -> Iterator[Contender]:
        train, *given = cast(list[Mask], masks.split("/"))
        for system in self.systems:
            mask = given[0] if given else "masked" if system == "icoref" else train
            if system == "icoref":
                for rollback in self.rollback:
                    yield Contender("icoref", train, OnlineSettings(rollback=rollback, mask=mask))
            else:
                for architecture in self.architectures if system == "offline" else ("c2f",):
                    yield Contender(architecture, train, OnlineSettings(system=system, mask=mask))
