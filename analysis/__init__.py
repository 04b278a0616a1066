"""Statistics, reports and advice, from tables of results.

Each name is imported on first use, so that `analysis.axes` does not pay for pandas and SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.curves.effects import compare_axes
    from analysis.curves.hours import compare_at_equal_hours
    from analysis.curves.standings import compare_plans, compare_strategies
    from analysis.errors import EvidenceError, ReportError, TableError
    from analysis.frontier import online_frontier
    from analysis.penalty import PenaltyMatrix, penalty_matrix
    from analysis.recommender.adviser import recommend
    from analysis.recommender.messages import Advice
    from analysis.report.page import write_report
    from analysis.tables.reading import read_results
    from coref.settings import AnnotationCosts

__all__ = [
    "Advice",
    "AnnotationCosts",
    "EvidenceError",
    "PenaltyMatrix",
    "ReportError",
    "TableError",
    "compare_at_equal_hours",
    "compare_axes",
    "compare_plans",
    "compare_strategies",
    "online_frontier",
    "penalty_matrix",
    "read_results",
    "recommend",
    "write_report",
]

_EXPORTS = {
    "analysis.curves.effects": ("compare_axes",),
    "analysis.curves.hours": ("compare_at_equal_hours",),
    "analysis.curves.standings": ("compare_plans", "compare_strategies"),
    "analysis.errors": ("EvidenceError", "ReportError", "TableError"),
    "analysis.frontier": ("online_frontier",),
    "analysis.penalty": ("PenaltyMatrix", "penalty_matrix"),
    "analysis.recommender.adviser": ("recommend",),
    "analysis.recommender.messages": ("Advice",),
    "analysis.report.page": ("write_report",),
    "analysis.tables.reading": ("read_results",),
    "coref.settings": ("AnnotationCosts",),
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
