"""Nearest-neighbour graphs, and diffusion along their edges."""

from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from fewlabel._core.types import Array
from fewlabel._numerics.jit import vector_kernel
from fewlabel._numerics.neighbours import Neighbours

_LANES = 32


def edge_weights(neighbours: Neighbours, k: int, n_points: int) -> Any:
    """Give a sparse matrix of edges to the first `k` neighbours, in units of the last's distance."""
    rows, distances = neighbours.rows[:, :k], neighbours.squared_distances[:, :k]
    weights = np.exp(-4 * (distances / np.maximum(distances[:, -1:], 1e-30)))
    starts = np.arange(len(rows) + 1, dtype=np.int32) * np.int32(rows.shape[1])
    return sp.csr_array((weights.ravel(), rows.flatten(), starts), shape=(len(rows), n_points))


class Graph(NamedTuple):
    """Symmetric weights W, held as the degrees D and the random walk's steps inv(D) W."""

    steps: Any
    degrees: Array

    @classmethod
    def from_edges(cls, edges: Any) -> Self:
        """Join each edge with its reverse. Every point must have an edge."""
        weights = (edges + edges.T).tocsr().astype(np.float32)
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
        for first in range(0, sources.shape[1], _LANES):
            part = sources[:, first : first + _LANES]
            pull = np.zeros((len(part), _LANES), np.float32)
            pull[:, : part.shape[1]] = part
            pull /= self.degrees[:, None]
            before, now, factor = np.zeros_like(pull), pull / np.float32(center), 2.0
            for _ in range(n_steps - 1):
                factor = 1 / (1 - factor / (4 * center**2))
                ahead, back = np.float32(factor / center), np.float32(1 - factor)
                _step(starts, columns, self.steps.data, pull, now, before, ahead, back)
                before, now = now, before
            result[:, first : first + _LANES] = now[:, : part.shape[1]]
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
        for edge in range(starts[i], starts[i + 1]):
            j, weight = columns[edge], weights[edge]
            for lane in range(len(total)):
                total[lane] += weight * now[j, lane]
        for lane in range(len(total)):
            before[i, lane] = ahead * total[lane] + back * before[i, lane]
