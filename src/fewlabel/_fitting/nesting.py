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


def takes_unlabeled(layer: Any) -> bool:
    """Say whether this very estimator, ours or scikit-learn's, reads -1 as unlabelled."""
    modules = (kind.__module__ for kind in type(layer).__mro__)
    theirs = any(module.startswith("sklearn.semi_supervised") for module in modules)
    return theirs or bool(getattr(layer, "_semi_supervised", False))


def is_semi_supervised(estimator: Any) -> bool:
    """Say whether an estimator is, or holds, one that takes unlabelled rows."""
    return any(map(takes_unlabeled, layers(estimator)))


def is_search(layer: Any) -> bool:
    """Say whether an estimator tunes another by cross-validation."""
    return hasattr(layer, "refit") and hasattr(layer, "cv") and hasattr(layer, "estimator")
