"""Tables in, decisions out."""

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
