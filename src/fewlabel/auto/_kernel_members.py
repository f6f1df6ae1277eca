"""Members that are ridge regressions on kernels.

Unlabelled rows shape the kernels and no kernel sees a label, so leaving one out is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.clustering import Clusters, soft_k_means, spread_seeds, tied_mixture
from fewlabel._numerics.graphs import Graph, edge_weights
from fewlabel._numerics.kernels import gaussian_kernel, kernel_ridge
from fewlabel._numerics.neighbours import Neighbours, Points, nearest
from fewlabel.auto._members import Family, Lesson, Scorer

RIDGES = {"close fit": 0.1, "smooth fit": 1.0}
GRAPH_SIZES = (5, 12)

_LEAK = 0.01
_DIFFUSION_STEPS = 24
_REFERENCE_ROWS = 200
_CLUSTER_ROWS = 2000
_CLUSTER_AXES = 50
_MAX_CLUSTERS = 128
_RESTARTS = 3


class Linear(NamedTuple):
    """Linear in a view's first columns."""

    weights: Floats
    offsets: Floats

    def scores(self, Z: Any) -> Array:
        Z = Z if Z.shape[1] == len(self.weights) else Z[:, : len(self.weights)]
        return _times(Z, self.weights) + self.offsets  # type: ignore[no-any-return]


class Gaussian(NamedTuple):
    """Linear in Gaussian bumps around some rows."""

    centers: Floats
    width: float
    linear: Linear

    def scores(self, Z: Floats) -> Array:
        return self.linear.scores(gaussian_kernel(Z, self.centers, self.width))


class Clustered(NamedTuple):
    """Linear in the memberships of clusters."""

    clusters: Clusters
    linear: Linear

    def scores(self, Z: Floats) -> Array:
        return self.linear.scores(_memberships(self.clusters, Z))


class Diffused(NamedTuple):
    """Scores at the points of graphs. A row elsewhere takes a mean over its neighbours."""

    points: Points
    values: list[Array]

    def scores(self, Z: Floats) -> Array:
        places = self.points.find(Z)
        found = [values[places] for values in self.values]
        if len(new := np.flatnonzero(places < 0)):
            neighbours = nearest(self.points.coordinates, Z[new], max(GRAPH_SIZES))
            for k, values, scores in zip(GRAPH_SIZES, self.values, found, strict=True):
                edges = edge_weights(neighbours, k, len(values))
                scores[new] = _times(edges, values) / edges.sum(1)[:, None, None]
        return np.concatenate(found, axis=1)


def linear_family(name: str, view: str, Z: Any, lesson: Lesson) -> Family:
    """Fit to the columns of Z, dense or sparse, which are the first of the view's."""
    return _family([name], view, *_fit_linear(Z, lesson))


def gaussian_family(view: str, Z: Floats, lesson: Lesson, random: np.random.Generator) -> Family:
    """Fit a Gaussian kernel as wide as the view, centred on a sample of all rows."""
    n, width = len(lesson.rows), 2 * float(Z.var(0).sum()) or 1.0
    centers = np.vstack([Z[lesson.rows], _sample(Z, _REFERENCE_ROWS, random)])
    kernel = gaussian_kernel(centers, centers, width)
    density = kernel[:, n:].mean(1)
    shift = density[n:].mean() - density[:n]
    duals, left_out = kernel_ridge(
        kernel[:n, :n] - density[:n, None] + shift, lesson.targets, list(RIDGES.values())
    )
    n_reference = len(centers) - n
    reference = np.repeat(-duals.sum(0, keepdims=True) / n_reference, n_reference, axis=0)
    linear = Linear(np.concatenate([duals, reference]), np.tensordot(shift, duals, 1))
    return _family([f"Gaussian kernel, {view}"], view, Gaussian(centers, width, linear), left_out)


def graph_families(view: str, Z: Floats, lesson: Lesson) -> list[Family]:
    """Fit the kernels inv(A) D inv(A) of neighbour graphs, where A = (1 + leak) D - W."""
    points, places = Points.distinct(Z)
    n = len(points.coordinates)
    if n < 2:
        return []
    found = nearest(points.coordinates, points.coordinates, max(GRAPH_SIZES) + 1)
    others = Neighbours(found.rows[:, 1:], found.squared_distances[:, 1:])
    shares = (np.bincount(places) / len(places)).astype(np.float32)
    sources = np.repeat(-shares[:, None], len(lesson.rows), axis=1)
    sources[places[lesson.rows], np.arange(len(lesson.rows))] += 1

    values, left_out = [], []
    for k in GRAPH_SIZES:
        graph = Graph.from_edges(edge_weights(others, k, n))
        spread = graph.diffuse(sources, _LEAK, _DIFFUSION_STEPS)
        weighted = spread * graph.degrees[:, None]
        fits = kernel_ridge(spread.T @ weighted, lesson.targets, list(RIDGES.values()))
        duals = fits.duals.reshape(len(lesson.rows), -1).astype(np.float32)
        scores = graph.diffuse(weighted @ duals, _LEAK, _DIFFUSION_STEPS)
        values.append((scores - shares @ scores).reshape(n, len(RIDGES), -1))
        left_out.append(fits.left_out)
    names = [f"graph of {k} neighbours, {view}" for k in GRAPH_SIZES]
    return [_family(names, view, Diffused(points, values), np.concatenate(left_out, axis=1))]


def cluster_families(
    view: str, Z: Floats, lesson: Lesson, random: np.random.Generator, *, mixture: bool
) -> list[Family]:
    """Fit to the memberships of k-means or Gaussian mixtures, with 1, 2 and 4 clusters a class."""
    sample = _sample(Z[:, :_CLUSTER_AXES], _CLUSTER_ROWS, random).astype(np.float32)
    if not sample.any():
        return []
    n_classes = lesson.targets.shape[1]
    sizes = sorted({min(n_classes * each, _MAX_CLUSTERS, len(sample)) for each in (1, 2, 4)})
    seeds = spread_seeds(sample, sizes[-1], _RESTARTS, random)
    families = []
    for k in sizes:
        if mixture:
            clusters = tied_mixture(sample, sample.var(0, dtype=float), seeds[:, :k])
        else:
            clusters = soft_k_means(sample, seeds[:, :k])
        linear, left_out = _fit_linear(_memberships(clusters, Z), lesson)
        name = f"mixture of {k} Gaussians, {view}" if mixture else f"{k} k-means clusters, {view}"
        families.append(_family([name], view, Clustered(clusters, linear), left_out))
    return families


def _fit_linear(Z: Any, lesson: Lesson) -> tuple[Linear, Floats]:
    mean, labeled = Z.mean(0), Z[lesson.rows]
    products, along = labeled @ labeled.T, labeled @ mean
    products = products if isinstance(products, np.ndarray) else products.toarray()
    kernel = products - along - along[:, None] + mean @ mean
    duals, left_out = kernel_ridge(kernel, lesson.targets, list(RIDGES.values()))
    weights = _times(labeled.T, duals) - mean[:, None, None] * duals.sum(0)
    return Linear(weights, -np.tensordot(mean, weights, 1)), left_out


def _family(kernels: list[str], view: str, scorer: Scorer, left_out: Floats) -> Family:
    names = [f"{kernel}, {fit}" for kernel in kernels for fit in RIDGES]
    return Family(names, view, scorer, left_out, 1.0)


def _memberships(clusters: Clusters, Z: Floats) -> Array:
    return clusters.memberships(Z[:, :_CLUSTER_AXES]).reshape(-1, len(Z)).T


def _times(matrix: Any, weights: Array) -> Array:
    product: Array = matrix @ weights.reshape(len(weights), -1)
    return product.reshape(-1, *weights.shape[1:])


def _sample(Z: Floats, size: int, random: np.random.Generator) -> Floats:
    return Z if len(Z) <= size else Z[random.choice(len(Z), size, replace=False)]
