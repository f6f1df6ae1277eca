"""Approximate nearest neighbours, by Faiss's inverted file: only nearby cells are searched."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from fewlabel._core.types import Array
from fewlabel._numerics.neighbours import Neighbours, nearest
from fewlabel._numerics.threads import one_blas_thread, run_in_threads

_CANDIDATES = 1000
_LEAST_PROBES = 4
_TASK_ROWS = 4096


class Cells(NamedTuple):
    """k-means centres, and where each one's points start, the points being in order of cell."""

    centers: Array
    starts: Array

    @classmethod
    @one_blas_thread()
    def learn(cls, points: Array, k: int) -> tuple[Self, Array, Neighbours]:
        """Cluster some points. Also gives the order to put them in, and then their `k` nearest."""
        from scipy.cluster.hierarchy import leaves_list, ward

        with _faiss() as faiss:
            n_cells = int(3 * len(points) ** 0.5)
            means = faiss.Kmeans(
                points.shape[1],
                n_cells,
                niter=3,
                min_points_per_centroid=1,
                max_points_per_centroid=12,
            )
            means.train(points)
        # With close cells side by side, a point's neighbours are close in memory too.
        centers = means.centroids[leaves_list(ward(means.centroids))]
        probes = _probes(centers, len(points), points, k)
        homes = probes.rows[:, 0]
        order = np.argsort(homes, kind="stable")
        cells = cls(centers, np.append(0, np.bincount(homes, minlength=n_cells).cumsum()))
        points, probes = points.take(order, 0), Neighbours(*(p.take(order, 0) for p in probes))
        return cells, order, cells._search(points, points, probes, k)

    @one_blas_thread()
    def nearest(self, points: Array, queries: Array, k: int) -> Neighbours:
        """Find nearly the `k` nearest points."""
        return self._search(points, queries, _probes(self.centers, len(points), queries, k), k)

    def _search(self, points: Array, queries: Array, probes: Neighbours, k: int) -> Neighbours:
        (n_cells, d), sizes = self.centers.shape, np.diff(self.starts)
        with _faiss() as faiss:
            from faiss.contrib.ivf_tools import add_preassigned

            quantizer = faiss.IndexFlatL2(d)
            quantizer.add(self.centers)
            index = faiss.IndexIVFFlat(quantizer, d, n_cells)
            cells = np.arange(n_cells).repeat(sizes)
            add_preassigned(index, points, cells)  # type: ignore[no-untyped-call]
            index.nprobe = probes.rows.shape[1]
        rows, distances = np.empty((len(queries), k), np.int32), np.empty((len(queries), k), "f")

        def search(first: int) -> None:
            part = slice(first, first + _TASK_ROWS)
            cells, gaps = probes.rows[part].astype(np.int64), probes.squared_distances[part]
            with _faiss():
                distances[part], rows[part] = index.search_preassigned(
                    queries[part], k, cells, gaps
                )

        run_in_threads(search, range(0, len(queries), _TASK_ROWS))
        if len(short := (rows[:, -1] < 0).nonzero()[0]):  # their cells hold too few points
            rows[short], distances[short] = nearest(points, queries[short], k)
        return Neighbours(rows, distances)


def _probes(centers: Array, n_points: int, queries: Array, k: int) -> Neighbours:
    """Choose the cells to search. Faiss's own choice is several times slower on some processors."""
    count = round(max(_CANDIDATES, 50 * k) * len(centers) / n_points)
    return nearest(centers, queries, max(count, _LEAST_PROBES))


@contextmanager
def _faiss() -> Iterator[Any]:
    """Import Faiss, and keep it to the calling thread: its own threads hang after a fork."""
    import faiss

    n_threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield faiss
    finally:
        faiss.omp_set_num_threads(n_threads)
