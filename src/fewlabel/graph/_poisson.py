"""Poisson learning."""

from typing import Any

import numpy as np

from fewlabel._core.types import Array, Floats
from fewlabel._numerics.conjugate_gradients import Solved
from fewlabel._numerics.propagation import poisson
from fewlabel._numerics.scores import softmax
from fewlabel.graph._base import GraphClassifier


class PoissonLearning(GraphClassifier):
    """Treat labels as sources and sinks on a graph, which works from one label a class.

    Each class's potential solves Poisson's equation, and a row's class has the highest. The
    probabilities are the softmax of the potentials, on a scale where a typical row's lead gives
    odds of about 20.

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
    Calder, J., Cook, B., Thorpe, M. and Slepčev, D. (2020). Poisson learning: graph based
    semi-supervised learning at very low label rates.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.PoissonLearning().fit(X, ["a", None, None, "b", None, None])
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
        solved = poisson(weights, counts, components)
        second, first = np.partition(solved.values, -2, axis=1)[:, -2:].T
        leads = (first - second)[np.isfinite(second) & (first > second)]
        scale = float(np.median(leads)) if len(leads) else 1.0
        return solved._replace(values=softmax(solved.values * (3 / scale)))
