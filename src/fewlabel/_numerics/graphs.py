"""Nearest-neighbour graphs, and diffusion along their edges."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from fewlabel._core.types import Array
from fewlabel._numerics.jit import vector_kernel
from fewlabel._numerics.neighbours import Neighbours, nearest, without_selves

_CANDIDATE_EDGES = 16
_LANES = 32
_MAX_COLUMNS = 96


def plain_graph(neighbours: Neighbours) -> Any:
    """Give sparse weights of 1 where either point is among the other's neighbours."""
    edges = _edges(neighbours.rows, np.ones(neighbours.rows.shape), len(neighbours.rows))
    return edges.maximum(edges.T)


def tuned_graph(neighbours: Neighbours, k: int | None = None) -> Any:
    """Give the sum of `edge_weights` and their reverses, which no scale of the data changes."""
    edges = edge_weights(neighbours, k or neighbours.rows.shape[1], len(neighbours.rows))
    return (edges + edges.T).tocsr()


def relative_neighbours(points: Array, n_first: int) -> tuple[Neighbours, Array]:
    """Give the first points' nearest others, and mark the pairs with no point closer to both.

    These are their edges in the relative neighbourhood graph, but for the rare long ones.
    """
    found = without_selves(nearest(points, points[:n_first], _CANDIDATE_EDGES + 1))
    offsets = points[found.rows] - points[:n_first, None]
    products = offsets @ offsets.transpose(0, 2, 1)
    # With j an edge's end and k the third point: |k| < |j| and |j - k| < |j|.
    squares = np.einsum("ijj->ij", products)[:, None, :]
    between = (squares < squares.transpose(0, 2, 1)) & (squares < 2 * products)
    return found, ~between.any(2)


def laplacian(weights: Any, normalized: bool = False) -> Any:
    """Give D - W for sparse weights W, divided on both sides by the root of D if `normalized`."""
    degrees = weights @ np.ones(weights.shape[0])
    matrix = sp.diags_array(degrees, format="csr") - weights
    if normalized:
        matrix.data /= np.sqrt(degrees.repeat(np.diff(matrix.indptr)) * degrees[matrix.indices])
    return matrix


def edge_weights(neighbours: Neighbours, k: int, n_points: int) -> Any:
    """Give the sparse edges to the first `k` neighbours, in units of the last one's distance."""
    rows, distances = neighbours.rows[:, :k], neighbours.squared_distances[:, :k]
    weights = np.exp(-4 * (distances / np.maximum(distances[:, -1:], 1e-30)))
    return _edges(rows, weights, n_points)


def _edges(rows: Array, weights: Array, n_points: int) -> Any:
    starts = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(rows.shape[1])
    return sp.csr_array((weights.ravel(), rows.flatten(), starts), shape=(len(rows), n_points))


class Graph(NamedTuple):
    """Symmetric weights W, held as the degrees D and the random walk's steps inv(D) W."""

    steps: Any
    degrees: Array

    @classmethod
    def from_neighbours(cls, neighbours: Neighbours, k: int) -> Self:
        """Make the `tuned_graph` of the first `k` neighbours."""
        weights = tuned_graph(neighbours, k).astype(np.float32)
        degrees = weights @ np.ones(weights.shape[0], np.float32)
        weights.data /= degrees.repeat(np.diff(weights.indptr))
        return cls(weights, degrees)

    def diffuse(self, sources: Array, leak: float, n_steps: int) -> Array:
        """Solve ((1 + leak) D - W) x = sources by a fixed number of Chebyshev steps.

        However few the steps, the result is one symmetric matrix times `sources`.
        """
        starts, columns = self.steps.indptr.astype(np.uint32), self.steps.indices.astype(np.uint32)
        center = 1 + leak
        result = np.empty(sources.shape, np.float32)
        # A few columns at a time stay in cache, and fill the vector registers.
        for first in range(0, sources.shape[1], _MAX_COLUMNS):
            part = sources[:, first : first + _MAX_COLUMNS]
            pull = np.zeros((len(part), -(-part.shape[1] // _LANES) * _LANES), np.float32)
            pull[:, : part.shape[1]] = part
            pull /= self.degrees[:, None]
            before, now, factor = np.zeros_like(pull), pull / np.float32(center), 2.0
            for _ in range(n_steps - 1):
                factor = 1 / (1 - factor / (4 * center**2))
                ahead, back = np.float32(factor / center), np.float32(1 - factor)
                _step(starts, columns, self.steps.data, pull, now, before, ahead, back)
                before, now = now, before
            result[:, first : first + _MAX_COLUMNS] = now[:, : part.shape[1]]
        return result


@vector_kernel
def _step(
    starts: Array, columns: Array, weights: Array, pull: Array, now: Array, before: Array,
    ahead: np.float32, back: np.float32,
) -> None:  # fmt: skip
    """Overwrite `before` with ahead * (steps @ now + pull) + back * before."""
    total = np.empty(pull.shape[1], np.float32)
    for i in range(len(pull)):
        for lane in range(len(total)):
            total[lane] = pull[i, lane]
        # Four edges share each pass over the total. Past the last edge, the weights are zero.
        last: Any = np.int64(starts[i + 1]) - 1
        for edge in range(starts[i], last + 1, 4):
            e1, e2, e3 = min(edge + 1, last), min(edge + 2, last), min(edge + 3, last)
            j0, j1, j2, j3 = columns[edge], columns[e1], columns[e2], columns[e3]
            w0, w1 = weights[edge], weights[e1] * np.float32(e1 > edge)
            w2, w3 = weights[e2] * np.float32(e2 > e1), weights[e3] * np.float32(e3 > e2)
            for k in range(len(total)):
                total[k] += w0 * now[j0, k] + w1 * now[j1, k] + w2 * now[j2, k] + w3 * now[j3, k]
        for lane in range(len(total)):
            before[i, lane] = ahead * total[lane] + back * before[i, lane]
