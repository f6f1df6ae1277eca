"""The Laplacian support vector machine."""

from typing import Any

from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.one_against_rest import Machine, OneAgainstRest
from fewlabel._numerics.smo import Dual
from fewlabel.graph._laplacian import LaplacianClassifier


class LaplacianSVM(LaplacianClassifier, OneAgainstRest):
    """A support vector machine whose outputs change little between neighbouring rows.

    It minimises the labelled rows' mean hinge loss, plus ``alpha`` times the function's squared
    norm, plus ``alpha_graph / n_rows**2`` times the sum of its squared differences along the edges
    of a neighbour graph of all rows. A row's `loss` is its hinge loss, summed over the machines
    that set each class against the rest. Probabilities are a softmax of the outputs, and are not
    calibrated.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="rbf"
        The kernel. "rbf" holds a matrix over all pairs of rows, and refuses more than about 15,000.
        "linear" has no such limit.
    gamma : float, default=None
        The RBF kernel is ``exp(-gamma * squared distance)``. None is 1 over the mean squared
        distance between rows.
    alpha : float, default=0.001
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
    >>> model = fl.LaplacianSVM().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        kernel: str = "rbf",
        gamma: float | None = None,
        alpha: float = 0.001,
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
        # These make a kernel whose squared norm is the penalty, so a plain SVM does the rest.
        functions, values = self._minimize(X, labeled, None, 0)
        gram = (values[labeled] + values[labeled].T) / 2

        def machine(_: int, signs: Floats) -> Machine:
            dual = Dual(gram)
            dual.classify(signs[labeled], 0.5 / len(labeled))
            outputs = values @ dual.coefficients + dual.offset
            return Machine(dual.coefficients, dual.offset, outputs, 1, dual.converged)

        weights, offsets = self._machines(codes, machine, "Standardise the columns or raise alpha.")
        self._function = functions._replace(weights=functions.weights @ weights, offsets=offsets)
