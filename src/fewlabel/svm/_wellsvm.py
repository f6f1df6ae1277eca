"""The weakly labelled support vector machine."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_integer
from fewlabel._core.types import Floats
from fewlabel._fitting.one_against_rest import Machine
from fewlabel._numerics.smo import Dual
from fewlabel.svm._base import KernelMachines

_GAIN = 1e-3
"""A smaller relative gain ends the search."""


class WellSVM(KernelMachines):
    """A transductive SVM that mixes labellings, which makes its problem convex.

    It adds, one by one, the labellings that would widen the margin most, and weighs them. All keep
    the labelled class shares. It holds matrices over all pairs of rows, and refuses more than about
    10,000. A row's `loss` is its squared hinge loss, summed over the machines that set each class
    against the rest. Probabilities are a softmax of the outputs, and are not calibrated.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="rbf"
        The kernel. The linear one has no intercept, so centre the columns for it.
    gamma : float, default=None
        The RBF kernel is ``exp(-gamma * squared distance)``. None is 1 over the mean squared
        distance between rows.
    C : float, default=1.0
        The cost of a labelled row's loss.
    C_unlabeled : float, default=0.1
        The cost of an unlabelled row's loss.
    max_iter : int, default=100
        The most labellings mixed.
    random_state : int, default=None
        Seeds the random labellings.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    n_iter_ : int
        The most labellings that a machine mixed.

    References
    ----------
    Li, Y.-F., Tsang, I. W., Kwok, J. T. and Zhou, Z.-H. (2013). Convex and scalable weakly labeled
    SVMs.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.WellSVM().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _n_matrices = 5
    _has_offset = False
    _remedy = "Raise max_iter, standardise the columns or lower C."

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | None = None,
        C: float = 1.0,
        C_unlabeled: float = 0.1,
        max_iter: int = 100,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.C = C
        self.C_unlabeled = C_unlabeled
        self.max_iter = max_iter
        self.random_state = random_state

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("max_iter", self.max_iter, 1)

    def _machine(self, gram: Floats, signs: Floats, seed: list[int]) -> Machine:
        margins = _Margins(gram, signs, np.where(signs == 0, self.C_unlabeled, self.C))
        labels, n_iter, converged = signs, 1, True
        if not signs.all():
            scores, n_iter, converged = _relaxed(
                margins, np.random.default_rng(seed), self.max_iter
            )
            supervised = Dual(gram).classify(signs, self.C)
            starts = margins.balanced(scores), margins.balanced(supervised)
            labels = max(starts, key=lambda start: margins.solve(start[None], np.ones(1)))
        for _ in range(11):
            level = 2 * margins.solve(labels[None], np.ones(1), 1e-6) / len(signs)
            weights = margins.duals * labels / level  # which puts the margins at -1 and 1
            outputs = gram @ weights
            before, labels = labels, margins.balanced(outputs)
            if np.array_equal(before, labels):
                break
        return Machine(weights, 0.0, outputs, n_iter, converged and margins.converged)

    def _margin_loss(self, margins: Floats) -> Floats:
        return np.square(super()._margin_loss(margins))


class _Margins:
    """The margin of a mixture of labellings. `duals` solve the last, and have a mean of 1."""

    def __init__(self, gram: Floats, signs: Floats, costs: Floats) -> None:
        self.gram, self.signs, self._costs = gram, signs, costs
        self.duals, self.converged = np.ones(len(signs)), True
        self._free, self._matrix = (signs == 0).nonzero()[0], np.empty_like(gram)
        self._n_negative = -(-len(self._free) * np.sum(signs < 0) // np.count_nonzero(signs))

    def balanced(self, scores: Floats) -> Floats:
        """Label the unlabelled rows by their scores' order, in the labelled shares."""
        labels, order = self.signs.copy(), self._free[np.argsort(scores[self._free], kind="stable")]
        labels[order[: self._n_negative]], labels[order[self._n_negative :]] = -1, 1
        return labels

    def solve(self, labellings: Floats, shares: Floats, tolerance: float = 1e-2) -> float:
        """Give a value that grows with the margin."""
        n, matrix = len(self.signs), self._matrix
        np.matmul(labellings.T * shares, labellings, out=matrix)
        matrix *= self.gram
        matrix.flat[:: n + 1] += 1 / self._costs
        dual = Dual(matrix, start=self.duals)
        dual.tolerance = tolerance * float(dual.products @ self.duals) / n
        dual.solve(np.zeros(n), np.zeros(n), np.full(n, np.inf))
        self.duals, self.converged = dual.coefficients, self.converged and dual.converged
        return float(self.duals @ dual.products) / 2

    def heights(self, labellings: Floats) -> tuple[Floats, Floats]:
        """Give each labelling's share of the margin under `duals`, and its outputs."""
        weights = labellings * self.duals
        outputs = weights @ self.gram
        return np.maximum(np.vecdot(weights, outputs), 0), outputs

    def search(self, labellings: Floats) -> tuple[Floats, float]:
        """Climb from each labelling, and give the highest that is found."""
        heights, outputs = self.heights(labellings)
        while True:
            better = np.array([self.balanced(self.duals * row) for row in outputs])
            new, outputs = self.heights(better)
            rising = new > heights * (1 + 1e-12)
            if not rising.any():
                return labellings[heights.argmax()], float(heights.max())
            labellings, heights = (
                np.where(rising[:, None], better, labellings),
                np.maximum(new, heights),
            )


def _relaxed(
    margins: _Margins, random: np.random.Generator, max_iter: int
) -> tuple[Floats, int, bool]:
    """Give the outputs of the best mixture, its number of labellings, and whether it converged."""
    starts = [margins.balanced(noise) for noise in random.random((20, len(margins.signs)))]
    labellings, shares, reached = margins.search(np.array(starts))[0][None], np.ones(1), 0.0
    while True:
        value = 0.0
        for _ in range(10):
            before, value = value, margins.solve(labellings, shares)
            heights, outputs = margins.heights(labellings)
            if len(shares) == 1 or not heights.any() or value < before * (1 + _GAIN / 10):
                break
            shares = shares * np.sqrt(heights) / (shares @ np.sqrt(heights))
        found, height = margins.search(labellings[heights.argmax()][None])
        converged = value < reached * (1 + _GAIN) or height <= heights.max() * (1 + _GAIN)
        if converged or len(shares) == max_iter:
            return shares @ outputs, len(shares), converged
        labellings, shares = np.vstack([labellings, found]), np.append(0.9 * shares, 0.1)
        reached = value
