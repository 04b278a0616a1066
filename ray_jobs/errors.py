"""What can go wrong in running a sweep, as opposed to in its models and corpora."""

from coref.errors import CorefsweepError


class ClusterError(CorefsweepError):
    """Ray cannot be reached or started, or cannot give what a trial asks for."""


class TrackingError(CorefsweepError):
    """The MLflow store cannot be reached, or does not hold what was asked for."""


class OutageError(TrackingError):
    """The MLflow store is down but may come back, so a launch that is under way waits for it."""


class CycleTimeout(BaseException):
    """A cycle took too long. It is no `Exception`, so that no user's `except` swallows it."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"a cycle took over the {seconds:g} s that `cycle_timeout` allows")
