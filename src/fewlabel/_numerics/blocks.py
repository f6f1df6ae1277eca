"""Hands kernels their rows in one memory layout, so that each compiles once."""

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.jit import read_only


def row_block(X: Array, rows: Rows) -> tuple[Floats, Rows]:
    """Give a C-ordered float64 matrix and row numbers in it that together are `X[rows]`.

    A matrix already in that layout is not copied. Of any other, only these rows are.
    """
    if X.dtype != np.float64 or not X.flags.c_contiguous:
        X, rows = np.ascontiguousarray(X[rows], np.float64), np.arange(len(rows))
    return read_only(X), rows
