"""Tables in, decisions out.

Each name is imported on first use, so that `analysis.axes` does not pay for pandas and SciPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.curves.hours import AnnotationCosts, compare_at_equal_hours
    from analysis.curves.standings import compare_strategies
    from analysis.errors import EvidenceError, ReportError, TableError
    from analysis.frontier import online_frontier
    from analysis.penalty import PenaltyMatrix, penalty_matrix
    from analysis.recommender.adviser import recommend
    from analysis.recommender.messages import Advice
    from analysis.report.page import write_report
    from analysis.tables.reading import read_results

__all__ = [
    "Advice",
    "AnnotationCosts",
    "EvidenceError",
    "PenaltyMatrix",
    "ReportError",
    "TableError",
    "compare_at_equal_hours",
    "compare_strategies",
    "online_frontier",
    "penalty_matrix",
    "read_results",
    "recommend",
    "write_report",
]

_EXPORTS = {
    "curves.hours": ("AnnotationCosts", "compare_at_equal_hours"),
    "curves.standings": ("compare_strategies",),
    "errors": ("EvidenceError", "ReportError", "TableError"),
    "frontier": ("online_frontier",),
    "penalty": ("PenaltyMatrix", "penalty_matrix"),
    "recommender.adviser": ("recommend",),
    "recommender.messages": ("Advice",),
    "report.page": ("write_report",),
    "tables.reading": ("read_results",),
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
