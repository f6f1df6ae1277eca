"""Looks inside pipelines, searches and wrappers, to learn what an estimator expects."""

from typing import Any

from sklearn.pipeline import Pipeline


def layers(estimator: Any) -> list[Any]:
    """List an estimator, the one that it ends in or wraps, and so on inward."""
    found = [estimator]
    while True:
        outer = found[-1]
        if isinstance(outer, Pipeline):
            inner = outer.steps[-1][1]
        else:
            inner = (
                outer._learner()
                if hasattr(outer, "_learner")
                else getattr(outer, "estimator", None)
            )
        if not hasattr(inner, "fit"):
            return found
        found.append(inner)


def is_semi_supervised(estimator: Any) -> bool:
    """Say whether an estimator, ours or scikit-learn's, takes unlabelled rows marked -1."""
    return any(
        getattr(layer, "_semi_supervised", False)
        or any(
            kind.__module__.startswith("sklearn.semi_supervised") for kind in type(layer).__mro__
        )
        for layer in layers(estimator)
    )
