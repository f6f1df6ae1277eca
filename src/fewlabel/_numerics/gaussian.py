"""Gaussian class models: covariances that stay usable with few rows, and log densities."""

import math

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.moments import Moments
from fewlabel._numerics.scores import linear_scores
from fewlabel._numerics.whitening import Whitening, quick_rank, whitening

LOG_TWO_PI = math.log(2 * math.pi)


def fallback_variances(moments: Moments) -> Floats:
    """Within-class variances that are positive wherever a column varies at all.

    One imagined row is added, half a total standard deviation from its class mean: with one
    label in each of two classes, they are then four deviations apart.
    """
    scatter = moments.counts @ moments.class_variances()
    total = moments.total_variances()
    return np.where(total > 0, scatter + total / 4, 0) / (_degrees_of_freedom(moments) + 1)


def shared_whitening(moments: Moments, covariance: Floats) -> Whitening:
    """Factorise a within-class covariance, as `usable_covariance` does."""
    return usable_covariance(moments, covariance)[1]


def usable_covariance(moments: Moments, covariance: Floats) -> tuple[Floats, Whitening]:
    """Give a within-class covariance in a form that has a density, and its factorisation.

    Directions in which no row varies carry no information and are left out. If others have no
    variance within the classes, as when there are fewer rows than columns, the plain formula
    has no answer, and the covariance is shrunk toward its diagonal.
    """
    total = moments.total_variances()
    varying, freedom = np.count_nonzero(total), _degrees_of_freedom(moments)
    # With too few rows, each adds a direction of its own, and the slow test below can be skipped.
    if freedom >= varying or quick_rank(covariance, total) < freedom:
        plain = whitening(covariance, total)
        if (rank := len(plain.root)) == varying:
            return covariance, plain
        if rank < freedom and len(whitening(moments.total_covariance(), total).root) <= rank:
            return covariance, plain
    share = varying / (varying + freedom)
    diagonal = fallback_variances(moments)
    shrunk = (1 - share) * covariance + share * np.diag(diagonal)
    return shrunk, whitening(shrunk, diagonal)


def class_whitening(covariance: Floats, count: float, shared: Whitening) -> Whitening:
    """Factorise one class's covariance, shrunk toward the shared one if it is singular."""
    rank = len(shared.root)
    relative, ones = shared.root @ covariance @ shared.root.T, np.ones(rank)
    own = whitening(relative, ones)
    if len(own.root) < rank:
        share = rank / (rank + count - 1)
        own = whitening((1 - share) * relative + share * np.eye(rank), ones)
    return Whitening(own.root @ shared.root, own.log_determinant + shared.log_determinant)


def log_density(X: Array, rows: Rows, mean: Floats, root: Floats, log_determinant: float) -> Floats:
    """The log density of `X[rows]` under a normal distribution given by its whitening."""
    white = linear_scores(X, rows, mean, root, np.zeros(len(root)))
    distances: Floats = np.einsum("ij,ij->i", white, white)
    return -0.5 * (distances + log_determinant + len(root) * LOG_TWO_PI)


def _degrees_of_freedom(moments: Moments) -> float:
    return moments.n_rows - len(moments.counts)
