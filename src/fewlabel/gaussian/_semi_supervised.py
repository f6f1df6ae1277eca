"""The setting that the semi-supervised Gaussian methods share."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from fewlabel._core.types import Codes, Floats
from fewlabel._numerics.discriminants import Discriminants, class_sums, shares_and_means
from fewlabel._numerics.moments import labeled_moments, with_unlabeled
from fewlabel._numerics.partitions import Partitions
from fewlabel._numerics.soft_labels import (
    Found,
    SoftLabels,
    expectation_maximization,
    partitioned_expectation,
)
from fewlabel.gaussian._base import SharedCovarianceClassifier
from fewlabel.gaussian._linear_discriminant import LinearDiscriminantClassifier

Model = TypeVar("Model", bound=SharedCovarianceClassifier)


class Start(Generic[Model]):
    """A supervised fit, and the moments of the labelled rows and of all, whose mean is `center`."""

    def __init__(
        self, model: Model, X: Any, codes: Codes, partitions: Partitions | None = None
    ) -> None:
        self.model, self._X, self._codes, self._partitions = model, X, codes, partitions
        self.labeled = labeled_moments(X, codes, len(model.classes_), model._products())
        model._fit_moments(self.labeled, None)
        self.everything = with_unlabeled(self.labeled, X, codes, partitions)
        self.center = self.everything.mean()

    def rule(self) -> Floats:
        """Give the model's scores as a rule for centred rows."""
        weights = self.model._weights
        offsets = self.model._offsets + weights @ (self.center - self.model._center)
        return np.column_stack([weights, offsets])

    def soft_labels(self) -> SoftLabels:
        """Give the unlabelled rows, ready to be labelled."""
        known = class_sums(self.labeled, self.center)
        return SoftLabels(self._X, (self._codes < 0).nonzero()[0], self.center, known)

    def expectation_maximization(
        self, refit: Callable[[Floats], Floats], tol: float, max_iter: int
    ) -> Found:
        """Run EM from the supervised fit."""
        if self._partitions is None:
            expect = self.soft_labels().expectation(tol)
        else:
            known = class_sums(self.labeled, self.center)
            expect = partitioned_expectation(self._partitions, self.center, known, tol)
        return expectation_maximization(expect, self.rule(), refit, max_iter)

    def move_means(self, sums: Floats) -> None:
        """Give the model the priors and means of these sums. Its spread must be set next."""
        self.model.priors_, means = shares_and_means(sums)
        self.model.means_ = self.center + means


def refit_discriminant(
    start: Start[LinearDiscriminantClassifier], fits: Discriminants, sums: Floats
) -> LinearDiscriminantClassifier:
    """Make the model the fit to these sums."""
    model, (priors, means) = start.model, shares_and_means(sums)
    start.move_means(sums)
    model.covariance_ = start.everything.total_covariance() - (priors * means.T) @ means
    model._set_whitening(fits.within(sums))
    return model
