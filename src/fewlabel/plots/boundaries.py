"""Figures of decision boundaries among labelled and unlabelled points."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import scale
from sklearn.utils.validation import check_array, check_is_fitted

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.labels import UNLABELED, Marker, check_classes, codes_among, encode_labels
from fewlabel._core.types import Array, Codes, Floats
from fewlabel._fitting.base import check_classifier
from fewlabel._fitting.inputs import check_same_length
from fewlabel.evaluation.coded_fit import CodedFit
from fewlabel.plots.style import (
    AS_TYPED,
    GREY,
    N_STYLES,
    class_style,
    legend,
    new_figure,
    shortened,
)

_GRID = 200
_MAX_POINTS = 4000
_MAX_ROUNDS = 8


def plot_boundaries(X: Any, y: Any, classifiers: Any, *, random_state: Any = 0) -> Figure:
    """Draw each classifier's regions, behind the labelled and the unlabelled points.

    Parameters
    ----------
    X : array-like of shape (n_rows, 2)
        The points.
    y : array-like of shape (n_rows,)
        Their labels, as a semi-supervised estimator's `fit` reads them.
    classifiers : dict of estimators, by name
        A fitted one is drawn as it is. Of any other a copy is fitted, with the unlabelled rows if
        it is semi-supervised.
    random_state : int, default=0
        Seeds the copies that have no seed.

    Returns
    -------
    matplotlib.figure.Figure
        One panel for each classifier.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X, y = fl.datasets.make_crescent_moons(100, random_state=0)
    >>> few = [label if row < 6 else None for row, label in enumerate(y)]
    >>> models = {"LDA": fl.LinearDiscriminantClassifier(), "Graph": fl.HarmonicFunction()}
    >>> len(fl.plot_boundaries(X, few, models).axes)
    2
    """
    points, labels = check_array(X, dtype=float), encode_labels(y, Marker.SCIKIT_LEARN)
    if points.shape[1] != 2:
        raise InputError(
            f"X has {counted(points.shape[1], 'column')}, and a boundary is drawn in two. "
            "Pick two, or take two principal components."
        )
    if not isinstance(classifiers, Mapping) or not classifiers:
        raise InputError(f"classifiers is {shown(classifiers)}. Give a dict of them, by name.")
    check_same_length(points, len(labels.codes))
    check_classes(labels)
    plane, regions = _Plane(X, points), []
    for model in classifiers.values():
        check_classifier(model)
        try:
            check_is_fitted(model)
        except NotFittedError:
            regions.append(plane.fitted_regions(model, labels.codes, labels.classes, random_state))
        else:
            regions.append(codes_among(labels.classes, model.predict(plane.grid)))
    figure, panels = plane.figure(len(regions), labels.classes)
    for axes, name, region in zip(panels, classifiers, regions, strict=True):
        plane.draw(axes, shortened(name), region, labels.codes, labels.codes >= 0)
    return figure


def plot_self_training(model: Any, X: Any) -> Figure:
    """Draw the labels that self-training had after each round.

    With two columns, each panel also shows the regions of a learner fitted to those labels. More
    columns are drawn by their first two principal components. Of many rounds, eight are shown.

    Parameters
    ----------
    model : SelfTraining or Setred
        A fitted model.
    X : array-like of shape (n_rows, n_features)
        The rows that it was fitted to, as numbers.

    Returns
    -------
    matplotlib.figure.Figure
        One panel for the given labels, and one for each round.

    Examples
    --------
    >>> import fewlabel as fl
    >>> X, y = fl.datasets.make_two_gaussians(200, random_state=0)
    >>> few = [label if row < 10 else None for row, label in enumerate(y)]
    >>> model = fl.SelfTraining(k_best=40, max_iter=3).fit(X, few)
    >>> len(fl.plot_self_training(model, X).axes)
    4
    """
    if not hasattr(model, "labeled_iter_"):
        raise InputError(
            f"This {type(model).__name__} has no rounds to draw. Pass a fitted SelfTraining."
        )
    points, rounds = check_array(X, dtype=float, ensure_min_features=2), model.labeled_iter_
    check_same_length(points, len(rounds))
    flat = points.shape[1] == 2
    if not flat:
        points = PCA(2, random_state=0).fit_transform(scale(points))
        X = pd.DataFrame(points, columns=["component 1", "component 2"])
    plane, final = _Plane(X, points), codes_among(model.classes_, model.transduction_)
    drawn = np.unique(np.linspace(0, rounds.max(), _MAX_ROUNDS).round().astype(int))
    figure, panels = plane.figure(len(drawn), model.classes_)
    for axes, number in zip(panels, drawn, strict=True):
        codes, regions = np.where((rounds >= 0) & (rounds <= number), final, UNLABELED), None
        if flat and hasattr(model.estimator_, "predict"):
            regions = plane.fitted_regions(model.estimator_, codes, model.classes_, 0)
        title = f"round {number}: {np.count_nonzero(codes >= 0):,} labels"
        plane.draw(axes, title if number else "given labels", regions, codes, rounds == 0)
    return figure


class _Plane:
    """Points in two dimensions, and a grid over them in the form that they came in."""

    def __init__(self, X: Any, points: Floats) -> None:
        low, high = points.min(0), points.max(0)
        margin = np.where(high > low, 0.06 * (high - low), 1)
        self._ticks = np.linspace(low - margin, high + margin, _GRID).T
        self._points, self._names = points, list(getattr(X, "columns", ()))
        grid = np.column_stack([part.ravel() for part in np.meshgrid(*self._ticks)])
        self._X, self.grid = (
            pd.DataFrame(rows, columns=self._names) if self._names else rows
            for rows in (points, grid)
        )

    def fitted_regions(self, model: Any, codes: Codes, classes: Array, seed: Any) -> Any:
        return CodedFit(model).fit(self._X, codes, classes, seed).predict(self.grid)

    def figure(self, n_panels: int, classes: Array) -> tuple[Figure, list[Axes]]:
        n_lines = math.ceil(n_panels / 4)
        across = math.ceil(n_panels / n_lines)
        figure = new_figure(3 * across + 1.8, max(3 * n_lines, 3.4), on_screen=True)
        panels = [figure.add_subplot(n_lines, across, at + 1) for at in range(n_panels)]
        for at, axes in enumerate(panels):
            axes.set(xlim=self._ticks[0, [0, -1]], ylim=self._ticks[1, [0, -1]])
            axes.tick_params(labelsize=8, labelleft=at % across == 0)
        for name, write in zip(self._names, [figure.supxlabel, figure.supylabel], strict=False):
            write(shortened(name), size=10, **AS_TYPED)
        named = classes[:N_STYLES]
        styles = [*map(class_style, range(len(named))), {"color": GREY, "marker": "."}]
        handles = [Line2D([], [], linestyle="", **style) for style in styles]
        options = {"loc": "outside right upper", "ncols": 1 + len(named) // 13}
        legend(figure, handles, [*named, "unlabelled"], **options)
        return figure, panels

    def draw(self, axes: Axes, title: str, regions: Any, codes: Array, given: Array) -> None:
        axes.set_title(title, size=10, **AS_TYPED)
        for code in () if regions is None else np.unique(regions):
            inside = np.reshape(regions == code, (_GRID, _GRID)).astype(float)
            color = class_style(code)["color"]
            axes.contourf(*self._ticks, inside, [0.5, 1.5], colors=[color], alpha=0.15)
            if not inside.all():
                axes.contour(*self._ticks, inside, [0.5], colors="#444", linewidths=0.8)
        sample = np.random.default_rng(0).random(len(codes)) < _MAX_POINTS / len(codes)
        x, y = self._points.T
        blank = sample & (codes < 0)
        axes.scatter(x[blank], y[blank], s=7, color=GREY, linewidths=0)
        for code in np.unique(codes[codes >= 0]):
            new, old = (codes == code) & sample & ~given, (codes == code) & given
            axes.scatter(x[new], y[new], s=9, linewidths=0, **class_style(code))
            axes.scatter(x[old], y[old], s=42, edgecolors="#222", zorder=3, **class_style(code))
