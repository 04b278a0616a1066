"""What the names on the page mean, for a reader who has not seen the papers."""

from collections.abc import Mapping

import pandas as pd

from analysis.axes import FINE_TUNING, STRATEGY
from analysis.curves.domain import Domain
from analysis.names import RECIPE_SUMMARIES, STRATEGY_SUMMARIES, listed
from analysis.report.wording import PRICE_NAMES

_CORRECTS = " The annotator corrects a boundary that is nearly right."


def glossary(table: pd.DataFrame) -> dict[str, dict[str, str]]:
    """The table's strategies, and its recipes, each with a sentence."""
    kinds = {STRATEGY: STRATEGY_SUMMARIES, FINE_TUNING: RECIPE_SUMMARIES}
    found = {
        axis.plural: {
            name: _summary(name, summaries) for name in axis.sorted(table[axis.name]) if name
        }
        for axis, summaries in kinds.items()
    }
    return {kind: entries for kind, entries in found.items() if entries}


def _summary(text: str, summaries: Mapping[str, str]) -> str:
    name = text.partition("(")[0]
    summary = summaries.get(
        name, "A plug-in." if ":" in name else "This report has no description."
    )
    return summary + _CORRECTS * ("correct=true" in text)


def prices_in_words(domain: Domain) -> str:
    if domain.costs is None:
        return "hours as the table records them"
    return listed(f"{getattr(domain.costs, p):.3g} s to {PRICE_NAMES[p]}" for p in domain.paid)
