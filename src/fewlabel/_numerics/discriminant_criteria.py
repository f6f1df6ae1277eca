"""What implicitly constrained and pessimistic discriminant analysis minimise over soft labels.

Each criterion maps class sums (see `discriminants`) to a value and its gradient.
"""

import numpy as np

from fewlabel._core.types import Floats
from fewlabel._numerics.discriminants import Discriminants, class_sums
from fewlabel._numerics.moments import Moments
from fewlabel._numerics.soft_labels import Criterion


def labeled_loss(fits: Discriminants, labeled: Moments, center: Floats) -> Criterion:
    """The fit's mean loss on the labelled rows, less a constant."""
    root, shares = fits.total.root, labeled.counts / labeled.n_rows
    own_means = class_sums(labeled, center)[:, :-1] / labeled.counts[:, None] @ root.T
    own_covariance = root @ labeled.within_scatter() @ root.T / labeled.n_rows

    def criterion(sums: Floats) -> tuple[float, Floats]:
        priors, means, weights, log_determinant = fits.white_fit(sums)
        weighted = fits.kept * priors[:, None] * means

        def solve(vectors: Floats) -> Floats:
            solved: Floats = vectors + vectors @ weights.T @ weighted
            return solved

        # C is the labelled rows' covariance around the fitted means; only products with it occur.
        errors = own_means - means
        pulls = shares[:, None] * errors
        spread = weights @ own_covariance + weights @ errors.T @ pulls
        distances = np.vdot(errors, pulls) + np.vdot(spread, weighted)
        value = 0.5 * (log_determinant + distances) - shares @ np.log(priors)

        by_covariance = fits.kept * (solve(spread) - weights)
        by_means = solve(pulls) / priors[:, None]
        by_counts = np.vecdot(by_means - by_covariance / 2, means) - shares / priors
        gradient = np.concatenate([by_covariance - by_means, by_counts[:, None]], 1)
        return float(value), fits.unwhitened(gradient) / sums[:, -1].sum()

    return criterion


def likelihood_gain(fits: Discriminants, other_rule: Floats) -> Criterion:
    """The fit's mean log-likelihood over that of another model, less a constant. It is convex."""

    def criterion(sums: Floats) -> tuple[float, Floats]:
        fit, n_rows = fits.white_fit(sums), sums[:, -1].sum()
        own = fit.priors @ np.log(fit.priors) - fit.log_determinant / (2 * fits.kept)
        gradient = (fits.rule(fit) - other_rule) / n_rows
        return float(own - np.vdot(sums, other_rule) / n_rows), gradient

    return criterion
