"""Semi-supervised methods whose result is a supervised learner's model, with other parameters."""

from abc import abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np

from fewlabel._core.types import Codes, Floats
from fewlabel._fitting.base import WithLoss
from fewlabel._numerics.partitions import Partitions
from fewlabel._numerics.threads import one_blas_thread

Model = TypeVar("Model", bound=WithLoss)


class Refining(WithLoss):
    """A subclass writes `_refined`, and names in `_reported` the model's attributes to show."""

    _semi_supervised = True
    _reported: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _refined(self, X: Any, codes: Codes) -> WithLoss:
        """Give the fitted model."""

    def _ready(self, model: Model) -> Model:
        """Prepare a new learner for its private methods."""
        model.classes_, model.n_features_in_ = np.arange(len(self.classes_)), self.n_features_in_
        return model

    def _fit(self, X: Any, codes: Codes) -> None:
        with one_blas_thread():
            self._keep(self._refined(X, codes))
        self._transduce(codes, self._model._predict(X))

    def _keep(self, model: WithLoss) -> None:
        self._model = model
        self.__dict__.update({name: getattr(model, name) for name in self._reported})

    def _predict(self, X: Any) -> Codes:
        return self._model._predict(X)

    def _predict_proba(self, X: Any) -> Floats:
        return self._model._predict_proba(X)

    def _loss(self, X: Any, codes: Codes) -> Floats:
        return self._model._loss(X, codes)


class PartitionRefining(Refining):
    """One that knows the unlabelled rows only through sums, so that they may lie elsewhere."""

    @abstractmethod
    def _refined(self, X: Any, codes: Codes, partitions: Partitions | None = None) -> WithLoss: ...

    def _fits_by_partition(self, n_classes: int, n_columns: int) -> bool:
        return True

    def _fit_partitioned(self, X: Any, codes: Codes, partitions: Partitions) -> None:
        self._keep(self._refined(X, codes, partitions))


class LinearRefining(Refining):
    """One whose model has coefficients."""

    _reported: ClassVar[tuple[str, ...]] = ("coef_", "intercept_")
    _model: Any

    def decision_function(self, X: Any) -> Floats:
        """Give the linear function of each row.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Any rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            For two classes, one number a row, positive for ``classes_[1]``.
        """
        X = self._check_new(X)
        return self._model.decision_function(X)  # type: ignore[no-any-return]
