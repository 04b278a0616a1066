"""Inputs that many cells share."""

from typing import Generic, TypeVar

T_co = TypeVar("T_co", covariant=True)


class Shared(Generic[T_co]):
    """A large input. It reaches actors once, through Ray's object store, and not with each cell.

    The driver reads `value`. A pickled copy has only the key, for `Workspace.fetch`.
    """

    def __init__(self, key: str, value: T_co) -> None:
        self.key = key
        self.value = value

    def __getstate__(self) -> dict[str, str]:
        return {"key": self.key}
