"""Nearest neighbours by Euclidean distance, and the merging of equal rows."""

from typing import NamedTuple, Self

import numpy as np

from fewlabel._core.types import Array, Rows
from fewlabel._numerics.jit import vector_kernel
from fewlabel._numerics.threads import run_in_threads

_BLOCK_ROWS = 48
_TASK_ROWS = 40 * _BLOCK_ROWS
_STRIDE = 64


class Neighbours(NamedTuple):
    """For each query, its nearest points from near to far."""

    rows: Array
    squared_distances: Array


class Points(NamedTuple):
    """Distinct points in single precision, in the order of their fingerprints."""

    coordinates: Array
    fingerprints: Array

    @classmethod
    def distinct(cls, X: Array) -> tuple[Self, Rows]:
        """Merge equal rows. Also gives each row's point."""
        X = _single(X)
        fingerprints, first, places = np.unique(
            _fingerprints(X), return_index=True, return_inverse=True
        )
        return cls(X[first], fingerprints), places

    def find(self, X: Array) -> Rows:
        """Give the point that each row equals, or -1."""
        X = _single(X)
        places = self.fingerprints[:-1].searchsorted(_fingerprints(X))
        return np.where((self.coordinates[places] == X).all(1), places, -1)


def nearest(points: Array, queries: Array, k: int) -> Neighbours:
    """Find the `k` nearest points, or all if there are fewer. A query may find itself.

    The search is in single precision, so centre the data. Hold BLAS to one thread around it.
    """
    points, queries, k = _single(points), _single(queries), min(k, len(points))
    # |p|^2 - 2 q.p orders the points as distance does, and is one product with a column of ones.
    right = np.vstack([-2 * points.T, np.einsum("ij,ij->i", points, points)])
    rows = np.zeros((len(queries), k), np.int32)
    distances = np.empty((len(queries), k), np.float32)

    def search(first: int) -> None:
        # Every product has the same shape, so rounding breaks ties alike in any batch of queries.
        left = np.ones((_BLOCK_ROWS, len(right)), np.float32)
        keys = np.empty((_BLOCK_ROWS, len(points)), np.float32)
        for start in range(first, min(first + _TASK_ROWS, len(queries)), _BLOCK_ROWS):
            part = slice(start, start + _BLOCK_ROWS)
            block = queries[part]
            left[: len(block), :-1] = block
            np.matmul(left, right, out=keys)
            _smallest(keys, rows[part], distances[part])
            # The keys lose small distances to cancellation, so measure the chosen ones again.
            gaps = points[rows[part]] - block[:, None]
            np.einsum("ijk,ijk->ij", gaps, gaps, out=distances[part])

    run_in_threads(search, range(0, len(queries), _TASK_ROWS))
    order = distances.argsort(1, kind="stable")
    return Neighbours(np.take_along_axis(rows, order, 1), np.take_along_axis(distances, order, 1))


def _single(X: Array) -> Array:
    """Adding zero turns -0 into 0, so that equal rows have equal bits."""
    return np.add(X, 0, dtype=np.float32, order="C")  # type: ignore[no-any-return]


def _fingerprints(X: Array) -> Array:
    multipliers = np.random.default_rng(0).integers(2**63, size=X.shape[1]) | 1
    return np.einsum("ij,j->i", X.view(np.int32), multipliers)  # type: ignore[no-any-return]


@vector_kernel
def _smallest(keys: Array, places: Array, values: Array) -> None:
    """Keep each row's smallest keys in order, skipping runs that hold nothing small enough."""
    last, width = places.shape[1] - 1, keys.shape[1]
    for i in range(len(places)):
        for slot in range(last + 1):
            values[i, slot] = np.inf
        bound = values[i, last]
        for start in range(0, width, _STRIDE):
            if start + _STRIDE <= width:
                hits = np.int32(0)
                for j in range(_STRIDE):
                    hits |= np.int32(keys[i, np.uint64(start + j)] < bound)
                if not hits:
                    continue
            for j in range(start, min(start + _STRIDE, width)):
                key = keys[i, np.uint64(j)]
                if key < bound:
                    slot = last
                    while slot and values[i, slot - 1] > key:
                        values[i, slot], places[i, slot] = values[i, slot - 1], places[i, slot - 1]
                        slot -= 1
                    values[i, slot], places[i, slot] = key, j
                    bound = values[i, last]
