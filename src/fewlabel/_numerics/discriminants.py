"""Gaussian classes with one covariance, as a function of their sums.

Whatever classes the rows are given, their mean and total covariance stay the same, and the
within-class covariance is the total less that of the class means. So a fit needs only the sums
that `soft_labels` defines, taken around the overall mean.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from fewlabel._core.types import Floats
from fewlabel._numerics.moments import Moments
from fewlabel._numerics.whitening import Whitening, whitening

_TRACE = 1e-6
"""Shrinking by this share keeps a column that reveals the class from losing all variance."""


def class_sums(moments: Moments, center: Floats) -> Floats:
    """Give the sums of these moments' rows around `center`."""
    counts = moments.counts[:, None]
    return np.hstack([moments.sums + counts * (moments.shift - center), counts])


def shares_and_means(sums: Floats) -> tuple[Floats, Floats]:
    """Give the classes' shares of the rows, and their means less the overall mean."""
    counts = sums[:, -1]
    return counts / counts.sum(), sums[:, :-1] / counts[:, None]


def linear_rule(priors: Floats, means: Floats, weights: Floats) -> Floats:
    """Give the rule of centred `means`, given their product with the inverse covariance."""
    rule = np.empty((len(means), means.shape[1] + 1))
    rule[:, :-1], rule[:, -1] = weights, np.log(priors) - 0.5 * np.vecdot(weights, means)
    return rule


def spherical_variance(sums: Floats, total_variance: float) -> float:
    """Give the one within-class variance, given the mean of the columns' total variances."""
    priors, means = shares_and_means(sums)
    between = float(priors @ np.vecdot(means, means)) / means.shape[1]
    return max(total_variance - between, 1e-10 * total_variance) or 1.0


class WhiteFit(NamedTuple):
    """A fit in coordinates where the total covariance is the identity."""

    priors: Floats
    means: Floats
    weights: Floats
    log_determinant: float


class Discriminants(NamedTuple):
    """The linear discriminant fits to one set of rows, under any soft labels.

    The covariance is `kept` times the maximum-likelihood one plus a fixed matrix, as if there
    were some imagined rows. `total` whitens it as it would be with all class means equal.
    """

    total: Whitening
    kept: float

    def white_fit(self, sums: Floats) -> WhiteFit:
        """Fit, solving only as many equations as there are classes (Woodbury's identity)."""
        priors, means = shares_and_means(sums)
        means = means @ self.total.root.T
        roots = np.sqrt(priors)[:, None]
        scaled = roots * means
        system = scaled @ scaled.T * -self.kept
        system.flat[:: len(system) + 1] += 1
        factor, failed = lapack.dpotrf(system)
        if failed:  # sums that no labels give can leave no room for a covariance
            return WhiteFit(priors, means, means, math.nan)
        weights = lapack.dpotri(factor)[0]
        weights = blas.dsymm(1.0, weights, scaled) / roots
        return WhiteFit(priors, means, weights, 2 * float(np.log(factor.diagonal()).sum()))

    def rule(self, fit: WhiteFit) -> Floats:
        """Give a fit's rule for the original columns."""
        return self.unwhitened(linear_rule(fit.priors, fit.means, fit.weights))

    def unwhitened(self, rule: Floats) -> Floats:
        """Give the rule for the original columns that scores rows as this one does white rows."""
        return np.concatenate([rule[:, :-1] @ self.total.root, rule[:, -1:]], 1)

    def within(self, sums: Floats) -> Whitening:
        """Factorise the within-class covariance."""
        priors, means, *_ = self.white_fit(sums)
        covariance = np.eye(means.shape[1]) - (self.kept * priors * means.T) @ means
        return rewhitened(self.total, covariance)


def rewhitened(outer: Whitening, covariance: Floats) -> Whitening:
    """Factorise a covariance that is given in the coordinates which `outer` whitens."""
    inner = whitening(covariance, np.ones(len(covariance)))
    return Whitening(inner.root @ outer.root, inner.log_determinant + outer.log_determinant)


def free_discriminants(labeled: Moments, everything: Moments) -> Discriminants:
    """Give the fits in all directions in which some row varies.

    They are plain maximum likelihood if the labelled rows keep every covariance regular. With
    too few rows for the columns, they are shrunk toward a diagonal, as a supervised fit is.
    """
    covariance, variances = everything.total_covariance(), everything.total_variances()
    total = whitening(covariance, variances)
    rank, n_classes = len(total.root), len(labeled.counts)
    freedom = everything.n_rows - n_classes
    if rank > freedom:
        share = np.count_nonzero(variances) / (np.count_nonzero(variances) + freedom)
        scatter = labeled.counts @ labeled.class_variances() * (variances > 0)
        diagonal = (scatter + variances / 4) / (labeled.n_rows - n_classes + 1)
        shrunk = (1 - share) * covariance + share * np.diag(diagonal)
        return Discriminants(whitening(shrunk, diagonal), 1 - share)
    least = total.root @ labeled.within_scatter() @ total.root.T / everything.n_rows
    regular = len(whitening(least, np.ones(rank)).root) == rank
    return Discriminants(total, 1.0 if regular else 1 - _TRACE)


def anchored_discriminants(anchor: Whitening, everything: Moments, n_classes: int) -> Discriminants:
    """Give the fits in the directions of another model, whose densities are then comparable.

    If they need shrinking, it is toward that model's covariance, which so pays no penalty.
    """
    size, freedom = len(anchor.root), everything.n_rows - n_classes
    covariance = anchor.root @ everything.total_covariance() @ anchor.root.T
    regular = size <= freedom and len(whitening(covariance, covariance.diagonal()).root) == size
    share = 0.0 if regular else size / (size + freedom)
    shrunk = (1 - share) * covariance + share * np.eye(size)
    return Discriminants(rewhitened(anchor, shrunk), 1 - share)
