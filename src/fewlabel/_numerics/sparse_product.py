"""A sparse matrix times a few dense columns, several times as fast as SciPy's on large graphs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.jit import kernel
from fewlabel._numerics.threads import chunks, run_in_threads

_FEW_ENTRIES = 200_000
"""Too few to repay loading a kernel."""


def multiplier(matrix: Any) -> Callable[[Floats], Floats]:
    """Give a function that multiplies a CSR matrix of doubles by a C-ordered array."""
    if matrix.nnz < _FEW_ENTRIES:
        return matrix.dot  # type: ignore[no-any-return]
    starts, columns = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
    parts = chunks(matrix.shape[0], 2 * matrix.nnz // matrix.shape[0])

    def multiply(dense: Floats) -> Floats:
        out = np.empty((matrix.shape[0], dense.shape[1]))
        run_in_threads(
            lambda part: _multiply(starts[part.start :], columns, matrix.data, dense, out[part]),
            parts,
        )
        return out

    return multiply


@kernel
def _multiply(starts: Array, columns: Array, weights: Floats, dense: Floats, out: Floats) -> None:
    last = out.shape[1] - 1
    for i in range(len(out)):
        # Six sums stay in registers. Those past the last column repeat it.
        for k in range(0, last + 1, 6):
            a, b, c = np.uint64(k), np.uint64(min(k + 1, last)), np.uint64(min(k + 2, last))
            d, e = np.uint64(min(k + 3, last)), np.uint64(min(k + 4, last))
            f = np.uint64(min(k + 5, last))
            sa = sb = sc = sd = se = sf = 0.0
            for entry in range(starts[i], starts[i + 1]):
                j, weight = columns[entry], weights[entry]
                sa += weight * dense[j, a]
                sb += weight * dense[j, b]
                sc += weight * dense[j, c]
                sd += weight * dense[j, d]
                se += weight * dense[j, e]
                sf += weight * dense[j, f]
            out[i, a], out[i, b], out[i, c] = sa, sb, sc
            out[i, d], out[i, e], out[i, f] = sd, se, sf
