"""What the Gaussian classifiers share: priors, means and the loss."""

from abc import abstractmethod
from typing import Any

import numpy as np

from fewlabel._core.params import check_priors
from fewlabel._core.types import Codes, Floats, Rows
from fewlabel._fitting.moment_learner import MomentLearner
from fewlabel._numerics.moments import Moments
from fewlabel._numerics.scores import linear_scores


class GaussianClassifier(MomentLearner):
    """A classifier with a normal density for each class."""

    def __init__(self, priors: Any = None) -> None:
        self.priors = priors

    @abstractmethod
    def _fit_spread(self, moments: Moments) -> None:
        """Fit the covariances. `priors_` and `means_` are set."""

    def _log_joint(self, X: Any, rows: Rows) -> Floats:
        """The log of prior times density, for each class. Scores may leave out a constant."""
        return self._scores(X, rows)

    def _fit_moments(self, moments: Moments, reusable: None) -> None:
        self.priors_ = self._checked_priors(moments.counts)
        self.means_ = moments.shift + moments.centered_means()
        self._fit_spread(moments)

    def _loss(self, X: Any, codes: Codes) -> Floats:
        def losses(rows: Rows) -> Floats:
            return -self._log_joint(X, rows)[np.arange(len(rows)), codes.take(rows)]

        return self._by_chunk(np.arange(len(X)), losses)

    def _checked_priors(self, counts: Floats) -> Floats:
        if self.priors is None:
            return counts / float(counts.sum())
        return check_priors(self.priors, len(counts))


class SharedCovarianceClassifier(GaussianClassifier):
    """A Gaussian classifier with one covariance for all classes, and so with linear scores."""

    @abstractmethod
    def _central_log_density(self, X: Any, rows: Rows) -> Floats:
        """The log density of a class whose mean is `_center`: what the scores leave out."""

    def _set_scores(self, center: Floats, weights: Floats) -> None:
        """Keep the linear scores, given `(means_ - center)` times the inverse covariance."""
        self._center, self._weights = center, weights
        self._offsets = np.log(self.priors_) - 0.5 * (weights * (self.means_ - center)).sum(1)

    def _scores(self, X: Any, rows: Rows) -> Floats:
        return linear_scores(X, rows, self._center, self._weights, self._offsets)

    def _log_joint(self, X: Any, rows: Rows) -> Floats:
        return self._scores(X, rows) + self._central_log_density(X, rows)[:, None]
