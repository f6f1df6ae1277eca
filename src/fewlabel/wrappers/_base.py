"""What wrappers around one learner share."""

from collections.abc import Callable
from typing import Any

from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.base import Classifier, check_classifier, is_ours, seeded_copy
from fewlabel._fitting.inputs import in_fitted_order, indexable
from fewlabel._fitting.learner import Learner, Refitter
from fewlabel.gaussian import LinearDiscriminantClassifier
from fewlabel.wrappers._outside import (
    OutsideRefitter,
    Predictor,
    class_probabilities,
    predicted_codes,
)


def _learner_has(method: str) -> Callable[["Wrapper"], bool]:
    def check(wrapper: "Wrapper") -> bool:
        fitted = wrapper.__sklearn_is_fitted__()
        return hasattr(wrapper.estimator_ if fitted else wrapper._learner(), method)

    return check


class Wrapper(Classifier):
    """A semi-supervised method that refits one learner, and then answers as that learner."""

    _semi_supervised = True

    estimator: Any
    random_state: Any
    estimator_: Any

    @property
    def coef_(self) -> Any:
        """The fitted learner's coefficients, if it has any."""
        return self.estimator_.coef_

    @property
    def intercept_(self) -> Any:
        """The fitted learner's intercepts, if it has any."""
        return self.estimator_.intercept_

    @available_if(_learner_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Give the fitted learner's probabilities.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any rows that the learner accepts.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Rows that sum to 1, with columns in the order of `classes_`.
        """
        return super().predict_proba(X)

    @available_if(_learner_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """Give the fitted learner's decision values.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any rows that the learner accepts.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            The learner's own values.
        """
        X = self._check_new(X)
        return self.estimator_.decision_function(X)

    @available_if(_learner_has("loss"))  # type: ignore[untyped-decorator]
    def loss(self, X: Any, y: Any) -> Any:
        """Give the fitted learner's loss on each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any rows that the learner accepts.
        y : array-like of shape (n_rows,)
            Their true labels.

        Returns
        -------
        ndarray of shape (n_rows,)
            The learner's own losses.
        """
        X = self._check_new(X)
        return self.estimator_.loss(X, y)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(learner := self._learner(), "__sklearn_tags__"):
            inner = get_tags(learner).input_tags
            for name in ("sparse", "allow_nan", "categorical", "string", "positive_only"):
                setattr(tags.input_tags, name, getattr(inner, name))
        return tags

    def _learner(self) -> Any:
        return LinearDiscriminantClassifier() if self.estimator is None else self.estimator

    def _predictor(self) -> Predictor | None:
        """The user's own way to get labels and confidences from the learner, if any."""
        return None

    def _check_params(self) -> None:
        check_classifier(self._learner())

    def _check_X(self, X: Any, *, reset: bool) -> Any:
        # The learner checks the values.
        if reset:
            return indexable(X)
        return in_fitted_order(X, getattr(self, "feature_names_in_", None))

    def _start(self, X: Any) -> Refitter:
        """Tie a fresh learner to the training rows."""
        learner = seeded_copy(self._learner(), self.random_state)
        predictor = self._predictor()
        if predictor or not (is_ours(learner) and isinstance(learner, Learner)):
            return OutsideRefitter(learner, X, self.classes_, predictor)
        learner._check_params()
        X = learner._check_X(X, reset=True)
        learner.classes_ = self.classes_
        return learner._refitter(X)

    def _finish(self, refitter: Refitter) -> None:
        """Keep the fitted learner."""
        self.estimator_ = learner = refitter.model
        if self._class_names is not None and isinstance(learner, Classifier):
            learner._class_names = self._class_names
        self._copy_columns_from(learner)

    def _predict(self, X: Any) -> Codes:
        learner = self.estimator_
        if is_ours(learner):
            return learner._predict(learner._check_new(X))  # type: ignore[no-any-return]
        return predicted_codes(learner, X, self.classes_, self._predictor())

    def _predict_proba(self, X: Any) -> Floats:
        learner = self.estimator_
        if is_ours(learner):
            return learner.predict_proba(X)  # type: ignore[no-any-return]
        return class_probabilities(learner, X, self.classes_)
