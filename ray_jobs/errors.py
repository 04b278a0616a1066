"""What can go wrong around a sweep, as opposed to inside one of its cells."""

from coref.errors import CorefsweepError


class ClusterError(CorefsweepError):
    """Ray cannot be reached or started, or cannot give what a trial asks for."""


class TrackingError(CorefsweepError):
    """The MLflow store cannot be reached, or does not hold what was asked for."""


class OutageError(TrackingError):
    """The store may yet come back, so a launch that is under way waits for it."""
