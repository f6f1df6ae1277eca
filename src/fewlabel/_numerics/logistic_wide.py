"""The same problem in fewer columns, for a table that has far more of them than rows."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.logistic_loss import Block, Objective

_MAX_SPAN_ROWS = 4000
_OUTSIZED = 1e6
"""A column with this many times the typical sum of squares would drown the others' products."""


class RowSpan:
    """Dense rows in an orthonormal basis of their span; outsized columns and the last stay.

    A ridge penalty keeps the coefficients in that span, and is blind to rotation.
    """

    def __init__(self, blocks: list[Block]) -> None:
        matrix = np.vstack([block.matrix for block in blocks])
        sizes = np.einsum("ij,ij->j", matrix, matrix)
        positive = np.sort(sizes[sizes > 0])
        outsized = sizes > _OUTSIZED * positive[len(positive) // 2 :][:1].sum()
        outsized[-1] = True
        self._kept = outsized.nonzero()[0]
        unchanged = matrix[:, self._kept]
        matrix[:, self._kept] = 0
        factor, order, rank, _ = lapack.dpstrf((matrix @ matrix.T).T, lower=True, overwrite_a=True)
        factor, order = np.tril(factor[:, :rank]), order - 1
        self._rows, self._pivots = matrix, order[:rank]
        self._factor = np.asfortranarray(factor[:rank])
        rotated = np.empty((len(matrix), rank + len(self._kept)), order="F")
        rotated[order, :rank], rotated[:, rank:] = factor, unchanged
        self.blocks = [Block(rotated, np.concatenate([block.codes for block in blocks]))]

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
        restored: Floats = shares @ self._rows
        restored[:, self._kept] = parameters[:, rank:]
        return restored


class UsedColumns:
    """Sparse rows without their empty columns, whose coefficients are zero."""

    def __init__(self, blocks: list[Block], used: Array) -> None:
        self._used = used
        numbers = (np.cumsum(used) - 1).astype(blocks[0].matrix.indices.dtype)

        def narrow(rows: Any) -> Any:
            shape = (rows.shape[0], numbers[-1] + 1)
            return sparse.csr_array((rows.data, numbers.take(rows.indices), rows.indptr), shape)

        self.blocks = [Block(narrow(block.matrix), block.codes) for block in blocks]

    def reduced(self, parameters: Floats) -> Floats:
        """Give the parameters of the used columns."""
        return parameters.compress(self._used, 1)

    def restored(self, parameters: Floats) -> Floats:
        """Give parameters for the original columns."""
        restored = np.zeros((len(parameters), len(self._used)))
        restored[:, self._used] = parameters
        return restored


def narrowed(objective: Objective) -> RowSpan | UsedColumns | None:
    """Give the rows in fewer columns, if that would leave at most half of them."""
    half = objective.width / 2
    if objective.dense:
        return RowSpan(objective.blocks) if objective.n_rows <= min(half, _MAX_SPAN_ROWS) else None
    used = np.zeros(objective.width, bool)
    used[-1] = True
    for block in objective.blocks:
        used[block.matrix.indices] = True
    return UsedColumns(objective.blocks, used) if used.sum() <= half else None
