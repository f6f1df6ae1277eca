"""Laplacian regularised least squares."""

from typing import Any

from fewlabel._core.types import Codes
from fewlabel._fitting.squared_loss import KernelSquaredLoss
from fewlabel._numerics.least_squares import class_targets
from fewlabel.graph._laplacian import LaplacianClassifier


class LaplacianLeastSquares(LaplacianClassifier, KernelSquaredLoss):
    """Kernel least squares whose outputs change little between neighbouring rows.

    It minimises the labelled rows' mean squared error, plus ``alpha`` times the function's squared
    norm, plus ``alpha_graph / n_rows**2`` times the sum of its squared differences along the edges
    of a neighbour graph of all rows. Targets and `loss` are as in `KernelLeastSquaresClassifier`,
    which it equals if ``alpha_graph`` is 0.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="rbf"
        The kernel. "rbf" holds a matrix over all pairs of rows, and refuses more than about 15,000.
        "linear" has no such limit. It has no intercept either, so centre the columns for it.
    gamma : float, default=None
        The RBF kernel is ``exp(-gamma * squared distance)``. None is 1 over the mean squared
        distance between rows.
    alpha : float, default=0.01
        The penalty on the function's squared norm, above 0.
    alpha_graph : float, default=None
        The graph penalty. Its effect falls as rows are added, so None is 1% of their number.
    n_neighbors : int, default=None
        Two rows are joined if either is among this many nearest to the other. None is 6, or fewer
        in a tiny table.
    normalized_laplacian : bool, default=False
        Whether each row's output is divided by the root of its degree in the graph penalty.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.

    References
    ----------
    Belkin, M., Niyogi, P. and Sindhwani, V. (2006). Manifold regularization: a geometric framework
    for learning from labeled and unlabeled examples.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.LaplacianLeastSquares().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | None = None,
        alpha: float = 0.01,
        alpha_graph: float | None = None,
        n_neighbors: int | None = None,
        normalized_laplacian: bool = False,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha
        self.alpha_graph = alpha_graph
        self.n_neighbors = n_neighbors
        self.normalized_laplacian = normalized_laplacian

    def _fit(self, X: Any, codes: Codes) -> None:
        labeled = (codes >= 0).nonzero()[0]
        targets = class_targets(codes[labeled], len(self.classes_))
        mean, share = targets.mean(0), 1 / len(labeled)
        function, values = self._minimize(X, labeled, (targets - mean) * share, share)
        self._keep(function._replace(offsets=mean), values, codes)
