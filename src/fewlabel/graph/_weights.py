"""The graphs that the `graph` argument names, as sparse symmetric weights without loops."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from fewlabel._core.errors import InputError
from fewlabel._core.types import Array, is_sparse
from fewlabel._numerics.kernels import squared_distances

_TOO_WEAK = 1e-10


def default_neighbours(most: int, n_rows: int, n_classes: int) -> int:
    """Give `most`, or fewer if a tiny table's classes would then have to be joined."""
    return max(min(most, n_rows // (2 * n_classes)), 1)


def rbf_weights(X: Any, gamma: float | None, k: int) -> Any:
    """Join all pairs. Without a `gamma`, a typical row's k-th neighbour weighs exp(-4)."""
    X = X.toarray() if is_sparse(X) else X
    centered = X - X.mean(0, dtype=float)
    weights = squared_distances(centered, centered)
    np.fill_diagonal(weights, np.inf)
    if gamma is None:
        k = min(k, len(X) - 1)
        reach = np.partition(weights, k - 1, axis=1)[:, k - 1]
        gamma = 4 / (float(np.median(reach)) or float(reach.mean()) or 1)
    weights *= -gamma
    return _without_weak_edges(sp.csr_array(np.exp(weights, out=weights)))


def given_weights(X: Any) -> Any:
    """Check a user's own graph."""
    if X.shape[0] != X.shape[1]:
        raise InputError(
            f'With graph="precomputed", X must hold the weight between every two rows, but its '
            f"shape is {X.shape}. Give a square matrix."
        )
    weights = non_negative(X)
    gaps = abs(weights - weights.T).tocoo()
    if gaps.nnz and gaps.data.max() > 1e-6 * weights.max():
        i, j = (int(ends[gaps.data.argmax()]) for ends in gaps.coords)
        raise InputError(
            f"The graph is not symmetric: the weight from row {i} to row {j} is {weights[i, j]:g}, "
            f"and {weights[j, i]:g} back. Pass (W + W.T) / 2."
        )
    weights = weights + weights.T
    weights -= sp.diags_array(weights.diagonal())
    return _without_weak_edges(weights / (weights.max() or 1))


def non_negative(X: Any) -> Any:
    """Give a user's weights as a sparse matrix, refusing negative ones."""
    weights = sp.csr_array(X, dtype=float)
    if weights.nnz and weights.data.min() < 0:
        i, j = divmod(int(weights.argmin()), weights.shape[1])
        raise InputError(
            f"The graph has the negative weight {weights[i, j]:g} in row {i}, column {j}. Give "
            "similarities of 0 or more."
        )
    return weights


def _without_weak_edges(weights: Any) -> Any:
    """Cut the edges that rounding hides at both ends: they would make a system singular."""
    degrees: Array = weights.sum(1)
    least = np.minimum(degrees.repeat(np.diff(weights.indptr)), degrees[weights.indices])
    weights.data[weights.data < np.maximum(_TOO_WEAK * least, 1e-140)] = 0
    weights.eliminate_zeros()
    return weights
