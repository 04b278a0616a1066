"""The errors that a results table or a report's folder can cause."""

from coref.errors import CorefsweepError


class TableError(CorefsweepError):
    """A results table is unreadable, ambiguous or unfit for the job."""


class ReportError(CorefsweepError):
    """A report cannot be written."""
