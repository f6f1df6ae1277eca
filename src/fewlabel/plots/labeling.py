"""Figures of a labelled table and of left-out predictions."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from fewlabel._core.types import Array, Codes, Floats
from fewlabel.plots.style import (
    AS_TYPED,
    COLORS,
    GREY,
    N_STYLES,
    class_style,
    new_figure,
    shortened,
    tidy,
)

_FEWEST_FOR_ACCURACY = 10


def coverage_plot(confidences: Floats, left_out: pd.DataFrame) -> Figure:
    """Draw what each minimum confidence would fill, and how accurate that would be."""
    figure = new_figure(7, 3.4, on_screen=False)
    axes = figure.subplots()
    ordered = np.sort(confidences)
    lowest = min(np.floor(ordered[0] * 10) / 10, 0.5)
    cuts = np.linspace(lowest, 1, 201)[:-1]
    first = ordered.searchsorted(cuts)
    kept = len(ordered) - first
    sums = np.append(ordered[::-1].cumsum()[::-1], 0)[first]
    axes.plot(cuts, kept / len(ordered), color=COLORS[0], label="share of the blanks filled")
    expected = np.where(kept > 0, sums / np.maximum(kept, 1), np.nan)
    axes.plot(cuts, expected, color=COLORS[2], label="their mean confidence")
    if len(left_out) >= _FEWEST_FOR_ACCURACY:
        above = left_out["confidence"].to_numpy() >= cuts[:, None]
        right = (above & (left_out["given"] == left_out["predicted"]).to_numpy()).sum(1)
        counts = np.where(above.sum(1) >= _FEWEST_FOR_ACCURACY, above.sum(1), np.nan)
        axes.plot(cuts, right / counts, "--", color=COLORS[4], label="accuracy on left-out labels")
    axes.set(xlabel="minimum confidence", xlim=(lowest, 1), ylim=(0, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    tidy(axes)
    return figure


def row_map(places: Floats, codes: Codes, given: Array, classes: Array) -> Figure:
    """Draw rows in two dimensions by class: given labels large, filled ones small, -1 grey."""
    figure = new_figure(7, 4.6, on_screen=False)
    axes = figure.subplots()
    counts = np.bincount(codes[codes >= 0], minlength=len(classes))
    x, y = places.T
    drawn = np.sort(np.argsort(-counts, kind="stable")[:N_STYLES])
    handles, names = [], []
    other = ~np.isin(codes, drawn)
    axes.scatter(x[other], y[other], s=8, color=GREY, marker="x", linewidths=0.6)
    for place, code in enumerate(drawn):
        style = class_style(place)
        new, old = (codes == code) & ~given, (codes == code) & given
        axes.scatter(x[new], y[new], s=11, alpha=0.55, linewidths=0, **style)
        axes.scatter(x[old], y[old], s=42, edgecolors="#222", zorder=3, **style)
        handles.append(Line2D([], [], linestyle="", **style))
        names.append(shortened(classes[code], 20))
    if other.any():
        handles.append(Line2D([], [], color=GREY, marker="x", linestyle=""))
        names.append("left blank" if len(drawn) == len(classes) else "blank or other")
    legend = figure.legend(
        handles, names, loc="outside right upper", frameon=False, ncols=1 + len(names) // 17
    )
    for text in legend.get_texts():
        text.set(**AS_TYPED)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_color("#ccc")
    return figure
