"""Fewer columns for a table that has far more of them than rows.

A ridge penalty keeps the coefficients in the span of the rows and is blind to rotation, so the
same fit can be found in an orthonormal basis of that span.
"""

import numpy as np
from scipy.linalg import blas, lapack

from fewlabel._core.types import Floats

_OUTSIZED = 1e6
"""A column with this many times the typical sum of squares would drown the others' products."""


class RowSpan:
    """`matrix` is the rows in the new basis, then the outsized columns and the last, unchanged."""

    def __init__(self, matrix: Floats) -> None:
        sizes = np.einsum("ij,ij->j", matrix, matrix)
        positive = np.sort(sizes[sizes > 0])
        outsized = sizes > _OUTSIZED * positive[len(positive) // 2 :][:1].sum()
        outsized[-1] = True
        self._kept = outsized.nonzero()[0]
        unchanged = matrix[:, self._kept]
        matrix = matrix * ~outsized
        factor, order, rank, _ = lapack.dpstrf((matrix @ matrix.T).T, lower=True, overwrite_a=True)
        factor, order = np.tril(factor[:, :rank]), order - 1
        self._rows, self._pivots = matrix, order[:rank]
        self._factor = np.asfortranarray(factor[:rank])
        self.matrix = np.empty((len(matrix), rank + len(self._kept)))
        self.matrix[order, :rank], self.matrix[:, rank:] = factor, unchanged

    def reduced(self, parameters: Floats) -> Floats:
        """Give parameters in the new basis that score the rows alike."""
        scores = (parameters @ self._rows.T)[:, self._pivots]
        rotated = blas.dtrsm(1.0, self._factor, scores, side=1, lower=1, trans_a=1)
        return np.hstack([rotated, parameters[:, self._kept]])

    def restored(self, parameters: Floats) -> Floats:
        """Give parameters for the original columns."""
        rank = len(self._pivots)
        shares = np.zeros((len(parameters), len(self._rows)))
        shares[:, self._pivots] = blas.dtrsm(
            1.0, self._factor, parameters[:, :rank], side=1, lower=1
        )
        restored = shares @ self._rows
        restored[:, self._kept] = parameters[:, rank:]
        return restored
