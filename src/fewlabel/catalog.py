"""The methods by name, for the command, model files and the tests that every estimator gets."""

from typing import Any, NamedTuple

import fewlabel
from fewlabel._core.errors import InputError, shown, suggestion


class Method(NamedTuple):
    """A public estimator's class name, and a line about it."""

    estimator: str
    description: str


SEMI_SUPERVISED = {
    "auto": Method("AutoClassifier", "a mixture of many models, weighted on left-out labels"),
}
LEARNERS = {
    "least-squares": Method("LeastSquaresClassifier", "linear regression on class indicators"),
    "nearest-mean": Method("NearestMeanClassifier", "the nearest class mean"),
    "lda": Method("LinearDiscriminantClassifier", "linear discriminant analysis"),
    "qda": Method("QuadraticDiscriminantClassifier", "quadratic discriminant analysis"),
    "naive-bayes": Method("NaiveBayesClassifier", "Gaussian naive Bayes"),
    "logistic": Method("LogisticClassifier", "ridge logistic regression"),
    "tree": Method("PrunedTreeClassifier", "a classification tree, pruned by cross-validation"),
}
WRAPPERS = {
    "self": Method("SelfTraining", "self-training: adopts confident predictions"),
    "self-learning": Method("SelfLearning", "self-learning: relabels until nothing changes"),
}


def estimator_classes() -> list[type]:
    """List the class of every method."""
    methods = [*SEMI_SUPERVISED.values(), *LEARNERS.values(), *WRAPPERS.values()]
    return [getattr(fewlabel, method.estimator) for method in methods]


def method_names() -> list[str]:
    """List every name that `make` takes."""
    wrapped = (f"{wrapper}-{learner}" for wrapper in WRAPPERS for learner in LEARNERS)
    return [*SEMI_SUPERVISED, *LEARNERS, *wrapped]


def make(name: str) -> Any:
    """Give a new estimator with default arguments. A class's own name works too."""
    key = name.strip().lower().replace("_", "-")
    for short, method in (SEMI_SUPERVISED | LEARNERS | WRAPPERS).items():
        if key in (short, method.estimator.lower()):
            return getattr(fewlabel, method.estimator)()
    for short, wrapper in WRAPPERS.items():
        if (learner := key.removeprefix(f"{short}-")) in LEARNERS:
            return getattr(fewlabel, wrapper.estimator)(make(learner))
    raise InputError(f"There is no method {shown(name)}. {suggestion(name, method_names())}")
