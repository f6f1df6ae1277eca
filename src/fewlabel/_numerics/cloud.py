"""Rows as distinct points, among which any row's neighbours can be found."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from fewlabel._core.types import Array, Floats, Rows, is_sparse
from fewlabel._numerics.approximate_neighbours import Cells
from fewlabel._numerics.neighbours import Neighbours, Points, nearest, without_selves
from fewlabel._numerics.threads import chunks, one_blas_thread, run_in_threads

MAX_EXACT = 20_000
"""The search among more dense points than this is approximate."""
_SAMPLE_ROWS = 64
_FARTHEST = 1e15


@dataclass
class Cloud:
    """Distinct rows, moved and scaled to suit single precision. Sparse rows stay sparse.

    With `cosine`, rows have length 1 first, so that distances follow the angles between them.
    """

    cosine: bool
    origin: Floats | None
    unit: float
    points: Points
    order: Array
    """A point's number is its place in this order, which keeps a cell's points together."""
    cells: Cells | None

    @classmethod
    @one_blas_thread()
    def learn(cls, X: Any, k: int, cosine: bool = False) -> tuple[Self, Rows, Neighbours]:
        """Merge equal rows. Also gives each row's point, and each point's `k` nearest others."""
        X = normalize(X) if cosine else X
        origin, unit = (None, abs(X).max()) if is_sparse(X) else _typical_frame(X)
        # Dividing by a power of two is exact, so equal distances stay equal.
        unit = 2.0 ** max(int(np.frexp(unit)[1]), -500)
        points, places = Points.distinct(_in_frame(X, origin, unit))
        cells, order = None, np.arange(len(points.fingerprints))
        if len(order) > MAX_EXACT and origin is not None:
            cells, order, found = Cells.learn(points.coordinates, k + 1)
        else:
            found = nearest(points.coordinates, points.coordinates, k + 1)
        cloud = cls(cosine, origin, unit, points, order, cells)
        return cloud, cloud._numbers(places), without_selves(found)

    def locate(self, X: Any, k: int) -> tuple[Rows, Neighbours]:
        """Give the point that each row equals, or -1, and the `k` nearest of those others."""
        X = _in_frame(normalize(X) if self.cosine else X, self.origin, self.unit)
        places = self.points.find(X)
        return self._numbers(places), self._nearest(X[places < 0], k)

    def closest(self, among: Rows, points: Rows) -> Rows:
        """Give, for some points, the nearest among some others."""
        coordinates = self.points.coordinates
        found = nearest(coordinates[self.order[among]], coordinates[self.order[points]], 1)
        return among[found.rows[:, 0]]

    def _numbers(self, places: Rows) -> Rows:
        numbers = np.full(len(self.order) + 1, -1)
        numbers[self.order] = np.arange(len(self.order))
        return numbers[places]

    @one_blas_thread()
    def _nearest(self, queries: Any, k: int) -> Neighbours:
        points = self.points.coordinates
        if queries.shape[0] == 0:
            return Neighbours(np.zeros((0, k), np.int32), np.zeros((0, k)))
        if self.cells is None:
            return nearest(points, queries, k)
        return self.cells.nearest(points.take(self.order, 0), queries, k)


def _typical_frame(X: Array) -> tuple[Floats, float]:
    """Give an origin among the rows and their spread, which outliers don't move."""
    sample = np.asarray(X[:: -(-len(X) // _SAMPLE_ROWS)], float)
    origin = np.sort(sample, axis=0)[len(sample) // 2]
    return origin, np.median(np.abs(sample - origin).max(1)) or np.abs(X - origin).max()


def _in_frame(X: Any, origin: Floats | None, unit: float) -> Any:
    if origin is None:
        X = sp.csr_array(X, dtype=float, copy=True)
        X.sum_duplicates()
        X.data = np.clip(X.data / unit, -_FARTHEST, _FARTHEST).astype(np.float32)
        X.eliminate_zeros()
        return X
    X, coordinates = X.toarray() if is_sparse(X) else X, np.empty(X.shape, np.float32)

    def fill(part: slice) -> None:
        coordinates[part] = np.clip((X[part] - origin) / unit, -_FARTHEST, _FARTHEST)

    run_in_threads(fill, chunks(len(X), 4 * X.shape[1]))
    return coordinates
