"""The errors that a results table, a report's folder or stored evidence can cause."""

from coref.errors import CorefsweepError


class TableError(CorefsweepError):
    """A results table is unreadable, ambiguous or unfit for the job."""


class ReportError(CorefsweepError):
    """A report cannot be written."""


class EvidenceError(CorefsweepError):
    """Evidence is damaged, or has nothing to say about a request."""


class RequestError(EvidenceError):
    """One field of a request asks for what the evidence does not have."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field, self.problem = field, problem
