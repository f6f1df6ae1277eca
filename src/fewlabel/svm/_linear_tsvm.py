"""Linear transductive support vector machines, for long or sparse tables."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from fewlabel._core.params import (
    check_choice,
    check_integer,
    check_number,
    check_priors,
)
from fewlabel._core.types import Codes, Floats, is_sparse
from fewlabel._fitting.kernel import Expansion, Kernel, check_square_fits
from fewlabel._fitting.one_against_rest import Machine, OneAgainstRest
from fewlabel._numerics.linear_transduction import labeled_weights, objective, transduce
from fewlabel._numerics.squared_hinge import SquaredHinge
from fewlabel.svm._tsvm import TSVM


class LinearTSVM(OneAgainstRest):
    """A linear transductive SVM, whose time grows with the number of non-zero values.

    It minimises ``alpha`` times the squared coefficients and intercept, plus the labelled rows'
    mean loss, plus ``unlabeled_weight`` times the unlabelled rows' mean loss on their own side. The
    loss is the squared hinge, summed over the machines that set each class against the rest.
    Probabilities are a softmax of the outputs, and are not calibrated.

    Parameters
    ----------
    algorithm : {"switching", "annealing", "svm", "ridge", "cccp"}, default="switching"
        "switching" swaps pairs of labels, and "annealing" hardens soft ones, more slowly. "svm" and
        "ridge" use the labelled rows alone, the second with plain squared errors. "cccp" is `TSVM`
        with the linear kernel and no balance, and has its loss and its limit on rows.
    alpha : float, default=0.01
        The ridge penalty, above 0. It also holds back the intercept, so centre dense columns.
    unlabeled_weight : float, default=1.0
        The weight of all unlabelled rows together, beside that of all labelled ones.
    positive_fraction : float or array-like of shape (n_classes,), default=None
        The share of the unlabelled rows in ``classes_[1]``, or in each class. None uses the
        labelled shares.
    max_switch : int, default=10000
        The most pairs swapped between two fits.
    C : float, default=1.0
        For "cccp", as in `TSVM`.
    C_unlabeled : float, default=0.1
        For "cccp", as in `TSVM`.
    s : float, default=0.0
        For "cccp", as in `TSVM`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The coefficients.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercepts.
    objective_ : float
        Half the sum above, or the objective of `TSVM`, summed over the machines.

    References
    ----------
    Sindhwani, V. and Keerthi, S. S. (2006). Large scale semi-supervised linear SVMs.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.LinearTSVM().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _accepts_sparse = True

    def __init__(
        self,
        algorithm: str = "switching",
        alpha: float = 0.01,
        unlabeled_weight: float = 1.0,
        positive_fraction: Any = None,
        max_switch: int = 10000,
        C: float = 1.0,
        C_unlabeled: float = 0.1,
        s: float = 0.0,
    ) -> None:
        self.algorithm = algorithm
        self.alpha = alpha
        self.unlabeled_weight = unlabeled_weight
        self.positive_fraction = positive_fraction
        self.max_switch = max_switch
        self.C = C
        self.C_unlabeled = C_unlabeled
        self.s = s

    @property
    def coef_(self) -> Floats:
        return self._function.weights.T

    @property
    def intercept_(self) -> Floats:
        return self._function.offsets

    def _check_params(self) -> None:
        check_choice(
            "algorithm", self.algorithm, ["switching", "annealing", "svm", "ridge", "cccp"]
        )
        check_number("alpha", self.alpha, 1e-12)
        check_number("unlabeled_weight", self.unlabeled_weight, 0, 1e12)
        check_integer("max_switch", self.max_switch, 1)
        self._kernel_machine()._check_params()

    def _kernel_machine(self) -> TSVM:
        return TSVM(C=self.C, C_unlabeled=self.C_unlabeled, s=self.s, balance=False)

    def _fit(self, X: Any, codes: Codes) -> None:
        if self.algorithm == "cccp":
            self._fit_concave_convex(X, codes)
            return
        X = sp.csr_array(X, dtype=float) if is_sparse(X) else np.asarray(X, float)
        shares, weight = self._shares(codes), self.unlabeled_weight
        supervised = self.algorithm in ("svm", "ridge") or not weight or codes.min() >= 0
        values = np.zeros(len(shares))

        def machine(i: int, signs: Floats) -> Machine:
            if supervised:
                svm = SquaredHinge(X, self.alpha)
                svm.fit(*labeled_weights(signs), margins=self.algorithm != "ridge")
            else:
                anneal = self.algorithm == "annealing"
                svm = transduce(X, signs, self.alpha, weight, shares[i], self.max_switch, anneal)
            values[i] = objective(svm, signs, self.alpha, weight)
            return Machine(svm.weights[:-1], svm.weights[-1], svm.outputs, 1, svm.converged)

        weights, offsets = self._machines(codes, machine, "Standardise the columns or raise alpha.")
        self._function = Expansion(Kernel(0.0, np.zeros(0)), None, weights, offsets)
        self.objective_ = float(values.sum())

    def _fit_concave_convex(self, X: Any, codes: Codes) -> None:
        n, d = X.shape
        check_square_fits(self, n, 1.5 + 2 * d / n, 'algorithm="switching"')
        inner, known = self._kernel_machine(), codes >= 0
        inner._fit_coded(X.toarray() if is_sparse(X) else X, codes, len(self.classes_))
        self._function = inner._function
        self._transduce(codes, inner.transduction_)
        doubts = np.clip(1 - np.abs(self._function.at(X[~known])), 0, 1 + self.s).sum()
        losses = self.C * self._loss(X[known], codes[known]).sum() + self.C_unlabeled * doubts
        self.objective_ = float(np.square(self.coef_).sum() / 2 + losses)

    def _shares(self, codes: Codes) -> Floats:
        """Give each machine's share of positive rows."""
        n_classes, given = len(self.classes_), self.positive_fraction
        if given is None:
            shares = np.bincount(codes[codes >= 0]) / np.count_nonzero(codes >= 0)
        elif np.ndim(given) == 0 and n_classes == 2:
            return np.array([check_number("positive_fraction", given, 0, 1)])
        else:
            shares = check_priors(given, n_classes, "positive_fraction")
        return shares[1:] if n_classes == 2 else shares

    def _margin_loss(self, margins: Floats) -> Floats:
        if self.algorithm == "ridge":
            return np.square(1 - margins)
        return super()._margin_loss(margins) ** (1 if self.algorithm == "cccp" else 2)
