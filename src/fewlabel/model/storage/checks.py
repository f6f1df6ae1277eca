"""What a loaded model must satisfy, since compiled kernels don't check their indices.

Checksums catch accidents, but a forger can compute them too. Parts are checked before the whole
that holds them. State that only NumPy indexes needs no check here: NumPy raises.
"""

import dataclasses
import functools
import math
import numbers
import types
import typing
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scipy.sparse as sp

from fewlabel._core.types import Array
from fewlabel._fitting.base import Classifier
from fewlabel._fitting.learner import ScoringLearner
from fewlabel._numerics.cloud import Cloud
from fewlabel._numerics.forest import Forest
from fewlabel._numerics.neighbours import Points
from fewlabel._numerics.tree.grower import LEAF, NEITHER
from fewlabel._numerics.tree.rules import NO_RULE, Tree
from fewlabel.auto._input import Block
from fewlabel.auto._views import Views
from fewlabel.graph._base import GraphClassifier
from fewlabel.model.calibration import Calibration
from fewlabel.tables.encoding import Indicators
from fewlabel.tables.expressions import Expression, evaluate, written
from fewlabel.tables.features import Features
from fewlabel.tables.learner_input import LearnerInput

_FIELDS = {
    "target_": str,
    "classes_": Array,
    "estimator_": Any,
    "_features": Features,
    "_input": LearnerInput,
    "_kinds": dict[str, dict[str, Any]],
    "_unlabeled": Any,
    "_calibration": Calibration | None,
}
# The format's own bounds, so that lowering a limit of fitting can't shut out old files.
_MAX_LEVELS = 1_000
_MAX_NAMESAKES = 100
_MAX_NEIGHBOURS = 1_000
_MAX_COLUMNS = 1 << 27


def check_fields(fields: dict[str, Any]) -> None:
    """Refuse fields that are not a table model's."""
    for name in sorted(fields.keys() | _FIELDS.keys()):
        known = name in fields and name in _FIELDS
        _require(known and _is(fields[name], _FIELDS[name]), f"the field {name[:60]!r}")
    _require(fields["classes_"].ndim == 1, "the list of classes")
    estimator = fields["estimator_"]
    _require(hasattr(estimator, "fit"), "the estimator")
    if isinstance(estimator, Classifier):
        codes = vars(estimator).get("classes_", ())
        _require(len(codes) == len(fields["classes_"]), "the number of classes")


def check_object(name: str, value: Any) -> None:
    """Refuse an object of ours, known in files as `name`, that fitting could not have made."""
    if isinstance(value, Classifier):
        if not value.__sklearn_is_fitted__():
            return
        _check_estimator(value)
    elif dataclasses.is_dataclass(value) or isinstance(value, tuple):
        for field, hint in _hints(type(value)).items():
            _require(_is(getattr(value, field), hint), f"{name}.{field}")
    if name in CHECKS:
        CHECKS[name](value)


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"{what} is not as fitting leaves it")


_hints: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _is(value: Any, hint: Any) -> bool:
    """Say whether a value is of the annotated type, so that no part can pose as another."""
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    origin = getattr(origin, "__value__", origin)  # through a `type` statement
    origin = typing.get_origin(origin) or origin
    if origin in (types.UnionType, typing.Union):
        return any(_is(value, option) for option in arguments)
    if origin in (int, float):
        return isinstance(value, numbers.Real)
    if origin is Any or not isinstance(origin, type) or typing.Protocol in origin.__bases__:
        return True
    if not isinstance(value, origin):
        return False
    if isinstance(value, dict) and arguments:
        return all(_is(k, arguments[0]) and _is(v, arguments[1]) for k, v in value.items())
    if isinstance(value, tuple) and arguments and arguments[-1] is not ...:
        return len(value) == len(arguments) and all(map(_is, value, arguments))
    if isinstance(value, list | tuple) and arguments:
        return all(_is(item, arguments[0]) for item in value)
    return origin is not np.ndarray or type(value) is np.ndarray


def _has(array: Array, dtype: Any, *shape: int) -> bool:
    return bool(array.dtype == dtype) and array.shape == shape


def _within(array: Array, low: int, stop: int) -> bool:
    return bool(((array >= low) & (array < stop)).all())


def _check_estimator(model: Classifier) -> None:
    model._check_params()
    _require(_is(model.classes_, Array) and model.classes_.ndim == 1, "the list of classes")
    if isinstance(model, ScoringLearner):
        # The score kernels' wrappers compare shapes, so scoring one row checks any such learner.
        _require(0 < model.n_features_in_ <= _MAX_COLUMNS, "the number of columns")
        with np.errstate(all="ignore"):
            scores = model._scores(np.zeros((1, model.n_features_in_)), np.arange(1))
        _require(_has(scores, float, 1, len(model.classes_)), "the number of classes")
    elif isinstance(model, GraphClassifier) and model._cloud is not None:
        _require(isinstance(model._cloud, Cloud) and 0 < model._k <= _MAX_NEIGHBOURS, "a graph")
        _check_points(model._cloud.points, [model._values, model._cloud.order])


def _check_branching(roots: Array, child: Array, inner: Array) -> None:
    """Require that every walk goes forward, and that one path leads to each node."""
    first = child[inner].astype(np.int64)
    reached = np.sort(np.concatenate([roots, first, first + 1]))
    forward = (first > np.flatnonzero(inner)).all()
    _require(len(roots) and forward and np.array_equal(reached, np.arange(len(child))), "a tree")


def _check_tree(tree: Tree) -> None:
    n, n_rules = tree.column.shape
    _require(
        _has(tree.child, np.int64, n)
        and _has(tree.fallback, np.int64, n)
        and _has(tree.column, np.int64, n, n_rules)
        and _has(tree.threshold, float, n, n_rules)
        and _has(tree.flipped, bool, n, n_rules)
        and _has(tree.level_span, np.int64, n, n_rules, 2)
        and _has(tree.levels, np.int64, tree.levels.size),
        "the shape of a tree",
    )
    _check_branching(np.zeros(1, int), tree.child, tree.child != LEAF)
    _require(_within(tree.fallback, 0, NEITHER + 1), "a tree's fallback")
    starts, stops = tree.level_span[(tree.column != NO_RULE) & np.isnan(tree.threshold)].T
    _require(
        ((starts >= 0) & (starts < stops) & (stops <= len(tree.levels))).all(), "a tree's rule"
    )


def _check_tree_classifier(model: Any) -> None:
    tree, n_columns = model.tree_, model.n_features_in_
    _require(isinstance(tree, Tree), "a tree")
    _require(_is(model.categories_, list[list[Any] | None]), "a tree's list of levels")
    _require(
        type(n_columns) is int
        and n_columns == len(model.categories_)
        and _within(tree.column, NO_RULE, n_columns),
        "a tree's column",
    )
    _require(model.node_counts_.shape == (len(tree.child), len(model.classes_)), "a tree's count")


def _check_forest(forest: Forest) -> None:
    n, (n_mixed, n_classes) = len(forest.child), forest.mixed_shares.shape
    _require(
        _has(forest.roots, np.uint32, forest.roots.size)
        and _has(forest.column, np.uint32, n)
        and _has(forest.threshold, float, n)
        and _has(forest.child, np.uint32, n)
        and _has(forest.vote, np.int32, n)
        and forest.mixed_shares.dtype == float
        and n_classes > 0,
        "the shape of a forest",
    )
    leaf = np.isnan(forest.threshold)
    _check_branching(forest.roots, forest.child, ~leaf)
    _require(np.array_equal(forest.child[leaf], np.flatnonzero(leaf)), "a forest's leaf")
    _require(_within(forest.vote[leaf], 0, n_classes + n_mixed), "a forest's vote")


def _check_ensemble(ensemble: Any) -> None:
    """Require that each forest reads only columns that its view has."""
    scales, axes = ensemble.geometry.scales, ensemble.geometry.axes
    _require(_within(scales.kept, 0, _MAX_COLUMNS), "the number of columns")
    row = Block(
        np.zeros((1, len(scales.fills))),
        np.zeros((1, scales.kept.max(initial=0) + 1)),
        sp.csr_array((1, len(axes["sparse"].directions))) if "sparse" in axes else None,
    )
    views = Views(ensemble.geometry, row)
    for view, scorer, _ in ensemble.scorers:
        for forest in (part for part in scorer if isinstance(part, Forest)):
            with np.errstate(all="ignore"):
                Z = views[view]
            _require(_is(Z, Array) and _within(forest.column, 0, Z.shape[1]), "a forest's column")


def _check_random_tree(model: Any) -> None:
    tree, n_columns = model.tree_, model.n_features_in_
    _require(isinstance(tree, Forest) and type(n_columns) is int, "a tree")
    _require(_within(tree.column, 0, n_columns), "a tree's column")
    _require(tree.mixed_shares.shape[1] == len(model.classes_), "the number of classes")


def _check_points(points: Points, per_point: Iterable[Array]) -> None:
    # The neighbours' numbers go unchecked into a sparse matrix as wide as the values are long.
    n_points, _ = points.coordinates.shape
    _require(n_points and all(len(values) == n_points for values in per_point), "a graph")


def _check_indicators(indicators: Indicators) -> None:
    size = len(indicators.levels) + indicators.marks_gaps
    _require(indicators.means.shape == (size,) and size <= _MAX_LEVELS, "a list of levels")


def _check_features(features: Features) -> None:
    for term in features.terms:
        combinations = math.prod(float(len(factor.levels) or 1) for factor in term)
        _require(len(term) == 1 or (term and combinations <= _MAX_LEVELS), "the formula")
        for factor in term:
            _check_expression(factor.expression)
            if factor.kind == "number":
                evaluate(factor.expression, lambda name: np.full(1, np.nan))
    names = Counter(tuple(written(factor.expression) for factor in term) for term in features.terms)
    _require(0 < max(names.values(), default=0) <= _MAX_NAMESAKES, "the formula")


def _check_expression(expression: Expression) -> None:
    head, *arguments = expression
    # A ufunc would write into an extra argument.
    _require(len(arguments) == (1 if head.isalnum() else 2), "the formula")
    if head in ("column", "number"):
        _require(isinstance(arguments[0], str if head == "column" else float), "the formula")
    else:
        for argument in arguments:
            _check_expression(argument)


CHECKS: dict[str, Callable[[Any], None]] = {
    "Diffused": lambda diffused: _check_points(diffused.points, diffused.values),
    "Ensemble": _check_ensemble,
    "Features": _check_features,
    "Forest": _check_forest,
    "Indicators": _check_indicators,
    "PrunedTreeClassifier": _check_tree_classifier,
    "RandomTreeClassifier": _check_random_tree,
    "Tree": _check_tree,
}
