"""The setting that the linear semi-supervised least-squares methods share."""

import numpy as np

from fewlabel._core.types import Array, Codes, Floats, Rows
from fewlabel._numerics.least_squares import (
    NormalEquations,
    Solution,
    by_class,
    class_targets,
    noise_around,
)
from fewlabel._numerics.moments import labeled_moments, with_unlabeled
from fewlabel._numerics.partitions import Partitions
from fewlabel._numerics.soft_labels import as_columns


class WhiteRegression:
    """The rows in coordinates where ridge regression on all of them is a plain mean.

    Rows are columns here, and end in a 1. Weights have a row for each output: one for two classes.
    """

    def __init__(
        self,
        X: Array,
        codes: Codes,
        n_classes: int,
        alpha: float,
        partitions: Partitions | None = None,
    ) -> None:
        self._X, self._codes, self._n_classes = X, codes, n_classes
        self._moments = labeled_moments(X, codes, n_classes, "pooled")
        everything = with_unlabeled(self._moments, X, codes, partitions)
        self._equations = NormalEquations(everything, alpha, True)
        self.labeled = self._columns((codes >= 0).nonzero()[0])
        self.targets = class_targets(codes[codes >= 0], n_classes).T
        self.pull = self.targets @ self.labeled.T / everything.n_rows
        """The labelled rows' share of the weights."""

    def unlabeled(self) -> Floats:
        """Give the unlabelled rows."""
        return self._columns((self._codes < 0).nonzero()[0])

    def whitener(self) -> tuple[Floats, Floats]:
        """Give the centre and the root with which `as_columns` puts rows in these coordinates."""
        return self._equations.center, self._equations.root

    def to_coefficients(self) -> Floats:
        """Give the matrix that turns weights into the coefficients and then the intercept."""
        root = self._equations.root
        matrix = np.zeros((len(root) + 1, root.shape[1] + 1))
        matrix[:-1, :-1], matrix[:-1, -1], matrix[-1, -1] = root, -root @ self._equations.center, 1
        return matrix

    def supervised(self, alpha: float) -> Floats:
        """Give the weights of ridge regression on the labelled rows."""
        whole = self._equations
        center, slopes, offsets, _ = NormalEquations(self._moments, alpha, True).solve(
            self._moments
        )
        offsets = offsets + slopes @ (whole.center - center)
        weights = np.column_stack([slopes @ whole.matrix @ whole.root.T, offsets])
        return weights[1:] if self._n_classes == 2 else weights

    def solution(self, weights: Floats) -> Solution:
        """Turn weights back into a model of the original columns."""
        codes = self._codes[self._codes >= 0]
        outputs = by_class(self.labeled.T @ weights.T)
        noise = noise_around(outputs, codes, len(codes) - len(self.labeled))
        weights = by_class(weights.T).T
        slopes = weights[:, :-1] @ self._equations.root
        return Solution(self._equations.center, slopes, weights[:, -1].copy(), noise)

    def _columns(self, rows: Rows) -> Floats:
        return as_columns(self._X, rows, *self.whitener())
