"""The spec of an online sweep, and the systems that it compares. See docs/online.md."""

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
"""The mask of training, then that of inference. One word is both, but `icoref` runs masked."""


class Contender(NamedTuple):
    """One system to evaluate, and the kind of model that it needs."""

    architecture: Architecture
    train_mask: Mask
    settings: OnlineSettings


class OnlineSpec(SweepSpec):
    """A grid of online systems, masks and rollback intervals."""

    kind = "online"

    seeds: Seeds = (0,)
    systems: Several[Keyword[System]] = get_args(System)
    architectures: Several[Keyword[Architecture]] = ("icoref",)
    """The linkers of the system `offline`. Each other system has a fixed one."""
    masks: Several[Masks] = ("full",)
    rollback: Several[Interval] = (0,)
    training: Training = None
    """Continued training on each domain's pool."""
    scored_prefixes: Limit = 16
    """How many of a document's prefixes to score for `naive-c2f` with full attention."""

    def contenders(self) -> list[Contender]:
        """Each distinct combination of system, architecture, masks and rollback."""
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
