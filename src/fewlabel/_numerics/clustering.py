"""K-means and Gaussian mixtures, as soft memberships. Several restarts run side by side."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array
from fewlabel._numerics.kernels import squared_distances

_LLOYD_STEPS = 10
_EM_STEPS = 12
_TRIALS = 3


class Clusters(NamedTuple):
    """Memberships are the softmax of linear scores. Indexed by restart, cluster and column."""

    weights: Array
    offsets: Array

    def memberships(self, X: Array) -> Array:
        """Give the memberships by restart, cluster and row."""
        restarts, k, width = self.weights.shape
        scores: Array = (self.weights.reshape(-1, width) @ X.T).reshape(restarts, k, len(X))
        scores += self.offsets[:, :, None]
        scores -= scores.max(1, keepdims=True)
        # Far smaller values would be subnormal in single precision, and slow.
        np.exp(np.maximum(scores, -30, out=scores), out=scores)
        scores /= scores.sum(1, keepdims=True)
        return scores


def spread_seeds(X: Array, k: int, restarts: int, random: np.random.Generator) -> Array:
    """Choose starting centres by greedy k-means++. The first few suit a smaller k as well."""
    runs = np.arange(restarts)
    chosen = np.empty((restarts, k), np.intp)
    chosen[:, 0] = random.integers(len(X), size=restarts)
    gaps = squared_distances(X[chosen[:, 0]], X)
    for place, draws in enumerate(random.random((k - 1, restarts, _TRIALS, 1)), 1):
        totals = gaps.cumsum(1)[:, None]
        trials = (totals >= draws.astype(X.dtype) * totals[:, :, -1:]).argmax(2)
        closer = squared_distances(X[trials.ravel()], X).reshape(restarts, _TRIALS, -1)
        np.minimum(closer, gaps[:, None], out=closer)
        best = closer.sum(2).argmin(1)
        chosen[:, place], gaps = trials[runs, best], closer[runs, best]
    return X[chosen]


def soft_k_means(X: Array, seeds: Array) -> Clusters:
    """Run k-means, and soften it by a Gaussian as wide as the clusters are in each direction."""
    centers, members = _lloyd(X, seeds)
    between = (members.sum(2) * (centers**2).sum(2)).sum(1)
    total = float((X**2).sum())
    residual = np.maximum(total - between, 1e-4 * total + 1e-12)
    variance = residual[:, None].astype(float) / (len(X) * min(X.shape[1], 20))
    return Clusters(centers / variance[:, :, None], -0.5 * (centers**2).sum(2) / variance)


def tied_mixture(X: Array, seeds: Array) -> Clusters:
    """Fit Gaussians with one shared covariance, by EM from k-means. X should be centred."""
    covariance = (X.T @ X).astype(float) / len(X)
    covariance.flat[:: len(covariance) + 1] += 0.05 * covariance.diagonal().mean()
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    scaled, members = (whitener.astype(X.dtype) @ X.T).T, _lloyd(X, seeds)[1]
    identity = np.eye(seeds.shape[1]) * (1 + 1e-4)
    for _ in range(_EM_STEPS):
        mass = members.sum(2) + 1e-6
        means = (members @ scaled / mass[:, :, None]).astype(float)
        shares = mass / len(X)
        # The covariance within clusters is the identity less that between them, so Woodbury's
        # identity leaves a system with one row a cluster.
        weights = np.linalg.solve(identity - means @ means.mT * shares[:, None], means)
        offsets = np.log(shares) - 0.5 * (weights * means).sum(2)
        members = Clusters(weights.astype(X.dtype), offsets.astype(X.dtype)).memberships(scaled)
    return Clusters(weights @ whitener, offsets)


def _lloyd(X: Array, centers: Array) -> tuple[Array, Array]:
    """Give the centres, and 0/1 memberships by restart, cluster and row."""
    for _ in range(_LLOYD_STEPS):
        scores = centers @ X.T
        scores -= 0.5 * (centers**2).sum(2, keepdims=True)
        members = (scores == scores.max(1, keepdims=True)).astype(X.dtype)
        sizes = members.sum(2, keepdims=True)
        centers = np.where(sizes > 0, members @ X / np.maximum(sizes, 1), centers)
    return centers, members / members.sum(1, keepdims=True)
