"""Rank codes: each column is sorted once, and no tree sorts values again."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.jit import read_only
from fewlabel._numerics.threads import in_threads

_VALUES_AT_ONCE = 1 << 16


class RankedColumns(NamedTuple):
    """A matrix, and each value's place among the distinct values of its column."""

    X: Floats
    ranks: Array
    """Of shape (n_columns, n_rows). A missing value ranks last, at `n_values`."""
    n_values: Rows
    values: Floats
    """The distinct values, column after column."""
    offsets: Rows
    """Where each column starts in `values`."""


def as_matrix(X: Array) -> Floats:
    """Give X in the one layout that the kernels are compiled for."""
    return read_only(np.ascontiguousarray(X, np.float64))


def rank_columns(X: Array) -> RankedColumns:
    """Rank the columns of a matrix of finite numbers and NaN."""
    X = as_matrix(X)
    n_rows, n_columns = X.shape
    ranks = np.empty((n_columns, n_rows), np.uint32)
    n_values = np.empty(n_columns, np.intp)
    step = max(_VALUES_AT_ONCE // n_rows, 1)

    def rank(first: int) -> Floats:
        part = slice(first, first + step)
        block = np.fmin(X[:, part].T, np.inf, order="C")  # NaN would slow the sort severalfold
        order = block.argsort(axis=1)
        order += np.arange(0, block.size, n_rows)[:, None]
        ordered = block.take(order)
        new = np.ones(block.shape, bool)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=new[:, 1:])
        ranks[part].reshape(-1)[order] = new.cumsum(1, np.uint32) - np.uint32(1)
        new &= ordered < np.inf
        n_values[part] = new.sum(1)
        return ordered.compress(new.ravel())

    values = np.concatenate(list(in_threads(rank, range(0, n_columns, step))))
    return RankedColumns(X, ranks, n_values, values, n_values.cumsum() - n_values)
