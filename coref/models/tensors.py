"""A record of tensors that share their leading dimensions, and are indexed together."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import torch
from torch import Tensor


class Rows:
    """The base of dataclasses whose fields are all tensors. Indexing one indexes every field."""

    def __iter__(self) -> Iterator[Tensor]:
        return iter(vars(self).values())

    def __len__(self) -> int:
        return len(next(iter(self)))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*[tensor[index] for tensor in self])

    def __setitem__(self, index: Any, rows: Self) -> None:
        for tensor, values in zip(self, rows, strict=True):
            tensor[index] = values

    def map(self, function: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(*map(function, self))

    def take(self, index: Tensor) -> Self:
        """`self[index]` for an integer index of any shape, several times faster."""
        flat = index.reshape(-1)
        return self.map(lambda t: t.index_select(0, flat).view(*index.shape, *t.shape[1:]))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(torch.cat, zip(*parts, strict=True)))
