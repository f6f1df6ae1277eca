"""The moment-constrained nearest mean classifier."""

from typing import Any

import numpy as np

from fewlabel._core.params import check_flag
from fewlabel._core.types import Codes
from fewlabel._fitting.refining import Refining
from fewlabel.gaussian._nearest_mean import NearestMeanClassifier
from fewlabel.gaussian._semi_supervised import Start


class MCNearestMean(Refining):
    """`NearestMeanClassifier`, with its means moved so that they average to the mean of all rows.

    Every class mean moves by the difference between the mean of all rows and that of the labelled
    ones. A row's `loss` is minus the log of its class's prior times its density.

    Parameters
    ----------
    update_variance : bool, default=False
        Whether to measure the variance again, around the moved means.
    priors : array-like of shape (n_classes,), default=None
        The class probabilities, in sorted order of the labels. None uses the labelled shares.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    transduction_ : ndarray of shape (n_rows,)
        Each training row's label: given, or else predicted.
    priors_ : ndarray of shape (n_classes,)
        The class probabilities.
    means_ : ndarray of shape (n_classes, n_features)
        The class means.
    variance_ : float
        The variance in every direction.

    References
    ----------
    Loog, M. (2010). Constrained parameter estimation for semi-supervised learning: the case of the
    nearest mean classifier.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X = [[0], [0.1], [0.2], [5], [5.1], [5.2]]
    >>> model = fl.MCNearestMean().fit(X, ["a", None, None, "b", None, None])
    >>> model.transduction_.tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    _reported = ("priors_", "means_", "variance_")

    def __init__(self, update_variance: bool = False, priors: Any = None) -> None:
        self.update_variance = update_variance
        self.priors = priors

    def _check_params(self) -> None:
        check_flag("update_variance", self.update_variance)

    def _refined(self, X: Any, codes: Codes) -> NearestMeanClassifier:
        start = Start(self._ready(NearestMeanClassifier(self.priors)), X, codes)
        model, shift = start.model, start.everything.centered_mean() - start.labeled.centered_mean()
        model.means_ = model.means_ + shift
        model._set_variance(model.variance_ + self.update_variance * float(np.mean(shift**2)))
        return model
