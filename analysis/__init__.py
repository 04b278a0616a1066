"""Tables in, decisions out."""

from analysis.curves.hours import AnnotationCosts, compare_at_equal_hours
from analysis.curves.standings import compare_strategies
from analysis.errors import ReportError, TableError
from analysis.frontier import online_frontier
from analysis.penalty import PenaltyMatrix, penalty_matrix
from analysis.report.page import write_report
from analysis.tables.reading import read_results

__all__ = [
    "AnnotationCosts",
    "PenaltyMatrix",
    "ReportError",
    "TableError",
    "compare_at_equal_hours",
    "compare_strategies",
    "online_frontier",
    "penalty_matrix",
    "read_results",
    "write_report",
]
