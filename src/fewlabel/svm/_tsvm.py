"""The transductive support vector machine."""

import numpy as np

from fewlabel._core.params import check_flag, check_integer, check_number
from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.kernel import Kernel
from fewlabel._fitting.one_against_rest import Machine
from fewlabel._numerics.cccp import add_mean_row, concave_convex
from fewlabel.svm._base import KernelMachines


class TSVM(KernelMachines):
    """A support vector machine whose margin also avoids the unlabelled rows.

    From the supervised machine, the concave-convex procedure finds a local optimum. It holds a
    matrix over all pairs of rows, and refuses more than about 18,000. A row's `loss` is its hinge
    loss, summed over the machines that set each class against the rest. Probabilities are a softmax
    of the outputs, and are not calibrated.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="linear"
        The kernel.
    gamma : float, default=None
        The RBF kernel is ``exp(-gamma * squared distance)``. None is 1 over the mean squared
        distance between rows.
    C : float, default=1.0
        The cost of a labelled row's loss.
    C_unlabeled : float, default=0.1
        The cost of an unlabelled row's loss.
    s : float, default=0.0
        From -1 to 0. An unlabelled row's loss is ``1 - |output|``, kept from 0 to ``1 + s``.
    balance : bool, default=True
        Whether the unlabelled rows' mean output is held, so that they can't all join one class.
        For two classes it equals the mean of the labels as -1 and 1, and for more the supervised
        machine's.
    max_iter : int, default=200
        The most convex problems solved.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    n_iter_ : int
        The most problems that a machine solved.

    References
    ----------
    Collobert, R., Sinz, F., Weston, J. and Bottou, L. (2006). Large scale transductive SVMs.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.TSVM().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _remedy = "Raise max_iter, standardise the columns or lower C."

    def __init__(
        self,
        kernel: str = "linear",
        gamma: float | None = None,
        C: float = 1.0,
        C_unlabeled: float = 0.1,
        s: float = 0.0,
        balance: bool = True,
        max_iter: int = 200,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.C = C
        self.C_unlabeled = C_unlabeled
        self.s = s
        self.balance = balance
        self.max_iter = max_iter

    def _check_params(self) -> None:
        super()._check_params()
        check_number("s", self.s, -1, 0)
        check_flag("balance", self.balance)
        check_integer("max_iter", self.max_iter, 1)

    def _gram(self, kernel: Kernel, X: Floats, codes: Codes) -> Floats:
        if not self.balance or codes.min() >= 0:
            return kernel.matrix(X, X)
        padded = np.vstack([X, X[:1]])
        gram = kernel.matrix(padded, padded)
        add_mean_row(gram, codes < 0)
        return gram

    def _machine(self, gram: Floats, signs: Floats, seed: list[int]) -> Machine:
        solved, offset, outputs = concave_convex(
            gram, signs, self.C, self.C_unlabeled, self.s, self.max_iter, len(self.classes_) == 2
        )
        return Machine(solved.values, offset, outputs, solved.n_iter, solved.converged)
