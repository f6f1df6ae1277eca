"""Label propagation."""

from typing import Any

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.conjugate_gradients import Solved
from fewlabel._numerics.propagation import harmonic
from fewlabel.graph._base import GraphClassifier


class LabelPropagation(GraphClassifier):
    """Pass labels along a graph's edges until they settle, holding the given ones fixed.

    It solves for the limit directly, which is `HarmonicFunction` on the same graph.

    Parameters
    ----------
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
    Zhu, X. and Ghahramani, Z. (2002). Learning from labeled and unlabeled data with label
    propagation.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.LabelPropagation().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    def __init__(
        self,
        graph: str = "self-tuning",
        n_neighbors: int | None = None,
        gamma: float | None = None,
        metric: str = "euclidean",
        priors: Any = None,
    ) -> None:
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.metric = metric
        self.priors = priors

    def _spread(self, weights: Any, counts: Floats, components: Array) -> Solved:
        return harmonic(weights, counts)
