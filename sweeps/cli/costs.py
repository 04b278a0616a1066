"""The flags that price an annotator's time, for `report` and `recommend`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

if TYPE_CHECKING:
    from analysis import AnnotationCosts


@Parameter(name="*", group="An annotator's time")
@dataclass(frozen=True, kw_only=True)
class Costs:
    span_seconds: float | None = None
    """To label a span. By default, 32."""
    word_seconds: float | None = None
    """To read a word. By default, 0.13."""
    mention_seconds: float | None = None
    """To mark and link a mention in a passage, as under whole-doc. By default, 16."""
    boundary_seconds: float | None = None
    """To mark a mention with no link, or to correct a boundary. By default, 8."""
    costs_from: Path | None = None
    """A labelling project whose measured times replace those defaults."""

    def if_given(self) -> AnnotationCosts | None:
        return None if self == Costs() else self.resolved()

    def resolved(self) -> AnnotationCosts:
        from analysis import AnnotationCosts

        costs = AnnotationCosts()
        if self.costs_from:
            from sweeps.annotation.costs import costs_of

            costs = costs_of(self.costs_from)
        given = {k: v for k, v in vars(self).items() if k != "costs_from" and v is not None}
        return replace(costs, **given)
