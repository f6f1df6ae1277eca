"""Label spreading."""

from typing import Any

from fewlabel._core.params import check_number
from fewlabel._core.types import Array, Floats
from fewlabel._numerics.conjugate_gradients import Solved
from fewlabel._numerics.propagation import spreading
from fewlabel.graph._base import GraphClassifier


class LabelSpreading(GraphClassifier):
    """Spread labels along a graph's edges, fading at each step.

    Labelled rows also listen to their neighbours, so a wrong label does less harm than in
    `LabelPropagation`. It solves for the limit directly.

    Parameters
    ----------
    alpha : float, default=0.9
        The share that survives each step, above 0 and below 1.
    graph : {"self-tuning", "knn", "rbf", "precomputed"}, default="self-tuning"
        "self-tuning" weighs each row's neighbours by their distance relative to its farthest, and
        "knn" gives them all the weight 1. Both join equal rows into one node and make every edge
        two-way. "rbf" joins all pairs, of at most about 9,000 rows. With "precomputed", X holds the
        weights: symmetric in `fit`, and from new rows to the training rows in `predict`.
    n_neighbors : int, default=None
        The neighbours of a row. None is 10, or fewer in a tiny table. A new row gets a weighted
        mean of its neighbours' probabilities.
    gamma : float, default=None
        An "rbf" edge weighs ``exp(-gamma * squared distance)``. None suits the distance to the
        neighbours.
    metric : {"euclidean", "cosine"}, default="euclidean"
        How distances are measured. Cosine suits text.
    priors : array-like of shape (n_classes,), default=None
        The classes' shares of the unlabelled rows, in sorted order of the labels, if they are
        known. The probabilities are scaled to have these means.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    label_distributions_ : ndarray of shape (n_rows, n_classes)
        The training rows' probabilities.
    unreached_ : ndarray of shape (n_rows,)
        Which rows no path joins to a label. Their probabilities are nearly equal, and lean toward
        the nearest row that is reached.

    References
    ----------
    Zhou, D., Bousquet, O., Lal, T. N., Weston, J. and Schölkopf, B. (2004). Learning with local and
    global consistency.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.LabelSpreading().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        alpha: float = 0.9,
        graph: str = "self-tuning",
        n_neighbors: int | None = None,
        gamma: float | None = None,
        metric: str = "euclidean",
        priors: Any = None,
    ) -> None:
        self.alpha = alpha
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.metric = metric
        self.priors = priors

    def _check_params(self) -> None:
        super()._check_params()
        check_number("alpha", self.alpha, 1e-6, 0.999999)

    def _spread(self, weights: Any, counts: Floats, components: Array) -> Solved:
        return spreading(weights, counts, self.alpha)
