"""Unlabelled rows that lie elsewhere, and are known only through sums over them."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from fewlabel._core.types import Floats

Sums = TypeVar("Sums", bound=tuple[Any, ...])


class Partitions(Protocol):
    """Blocks of rows. Nothing is kept beside them, so that any can be read again after a fault."""

    @property
    def n_rows(self) -> int: ...

    def total(self, function: Callable[[Floats], Sums]) -> Sums:
        """Apply a function to each block, where it lies, and add up the tuples that it gives."""
