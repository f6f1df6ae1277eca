"""Figures of experiments."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fewlabel._core.types import Array
from fewlabel.evaluation import Result
from fewlabel.plots.style import AS_TYPED, COLORS, GREY, legend, new_figure, shortened, tidy

_LINE_COLORS = [color for color in COLORS if color != "#F0E442"]  # a yellow line is too faint
_FILLS = {False: ("#dcdcdc", "labelled rows only"), True: ("#a9d3ee", "given unlabelled rows")}


def plot_result(result: Result, *, on_screen: bool = True) -> Figure:
    """Draw one row of panels for each data set and one column for each measure."""
    return (_curves if result.along else _box_plots)(result, on_screen)


def _curves(result: Result, on_screen: bool) -> Figure:
    summary, along = result.summary(), str(result.along)
    measures, names = list(summary["measure"].unique()), list(result.given_unlabeled)
    width = max(3.4 * len(measures), 6.4)
    per_line = max(1, int(width / (0.8 + 0.085 * max(len(shortened(name)) for name in names))))
    height = 2.9 * len(result.designs) + 0.5 + 0.22 * math.ceil(len(names) / per_line)
    figure = new_figure(width, height, on_screen=on_screen)
    grid = figure.subplots(len(result.designs), len(measures), squeeze=False)
    styles: dict[str, dict[str, Any]] = {
        name: {
            "color": _LINE_COLORS[place % len(_LINE_COLORS)],
            "marker": "osD^v"[place % 5],
            "markersize": 3.5,
            "linestyle": "-" if result.given_unlabeled[name] else "--",
        }
        for place, name in enumerate(names)
    }
    for row, (dataset, design) in zip(grid, result.designs.items(), strict=True):
        own = summary[summary["dataset"] == dataset]
        for axes, measure in zip(row, measures, strict=True):
            _size_axis(axes, along, np.unique(own[along][own["n"] > 0]))
            rows = own[(own["measure"] == measure) & np.isfinite(own["mean"])]
            for name, curve in rows.groupby("classifier", sort=False):
                x, mean, se, style = curve[along], curve["mean"], curve["se"], styles[str(name)]
                axes.plot(x, mean, **style)
                axes.fill_between(x, mean - se, mean + se, color=style["color"], alpha=0.18, lw=0)
            if rows.empty:
                axes.text(0.5, 0.5, "missing", color=GREY, ha="center", transform=axes.transAxes)
                axes.set_yticks([])
            axes.set_ylabel(_measure_name(measure), **AS_TYPED)
        _row_title(row[0], dataset, design, width - 0.8)
    legend(
        figure,
        [Line2D([], [], **style) for style in styles.values()],
        names,
        loc="outside lower center",
        ncols=per_line,
        title="Means ± 1 standard error. Dashed: labelled rows only.",
        title_fontsize=9,
    )
    return figure


def _size_axis(axes: Axes, along: str, sizes: Array) -> None:
    tidy(axes)
    axes.ticklabel_format(axis="y", scilimits=(-3, 5), useOffset=False)
    axes.set_xlabel("unlabelled rows" if along == "n_unlabeled" else "labelled fraction")
    positive = sizes[sizes > 0]
    if len(positive) > 1 and positive[-1] > 10 * positive[0]:
        # Linear below the first positive size, which gives 0 a place.
        axes.set_xscale("symlog", base=2, linthresh=positive[0], linscale=0.5)
    elif len(sizes) > 10:
        return
    # From the right, the sizes that are far enough apart to be written.
    places, ticks = axes.xaxis.get_transform().transform(sizes.astype(float)), list[int]()
    texts = [f"{size:,}" for size in sizes.tolist()]
    for i in reversed(range(len(sizes))):
        room = (places[ticks[-1]] - places[i]) / np.ptp(places) if ticks else np.inf
        if not ticks or room > 0.017 * (len(texts[i]) + len(texts[ticks[-1]])):
            ticks.append(i)
    axes.set_xticks(sizes[ticks], [texts[i] for i in ticks])
    axes.minorticks_off()


def _measure_name(measure: str) -> str:
    return "time (s)" if measure == "time" else shortened(measure)


def _row_title(first: Axes, dataset: str, design: str, inches: float) -> None:
    title = dataset if design in dataset else f"{dataset}: {design}"
    text = first.set_title(shortened(title, int(inches * 11)), loc="left", size=10, **AS_TYPED)
    # The title spans the row, so it must not widen the first panel; an empty one keeps room.
    text.set_in_layout(False)
    first.set_title(" ", loc="right", size=10)


def _box_plots(result: Result, on_screen: bool) -> Figure:
    table = result.results
    measures, names = list(table["measure"].unique()), list(result.given_unlabeled)
    margin = 0.5 + 0.08 * max(len(shortened(name)) for name in names)
    height = len(result.designs) * (1.1 + 0.36 * len(names)) + 0.4
    figure = new_figure(max(margin + 2.5 * len(measures), 6), height, on_screen=on_screen)
    grid = figure.subplots(len(result.designs), len(measures), sharey=True, squeeze=False)
    for row, (dataset, design) in zip(grid, result.designs.items(), strict=True):
        for axes, measure in zip(row, measures, strict=True):
            rows = table[(table["dataset"] == dataset) & (table["measure"] == measure)]
            _panel(axes, rows, result.given_unlabeled)
            axes.set_xlabel(_measure_name(measure), **AS_TYPED)
        _row_title(row[0], dataset, design, figure.get_figwidth() - margin)
        row[0].set_yticks(range(len(names)), [shortened(name) for name in names], **AS_TYPED)
        row[0].set_ylim(len(names) - 0.5, -0.5)
    used = sorted(set(result.given_unlabeled.values()))
    handles = [
        Patch(facecolor=_FILLS[key][0], edgecolor="#444", label=_FILLS[key][1]) for key in used
    ]
    mean = Line2D([], [], marker="D", markersize=4, color=COLORS[4], linestyle="", label="mean")
    figure.legend(handles=[*handles, mean], loc="outside lower center", ncols=3, frameon=False)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, given_unlabeled: dict[str, bool]) -> None:
    tidy(axes, "x")
    for position, (name, given) in enumerate(given_unlabeled.items()):
        values = rows["value"][rows["classifier"] == name].to_numpy()
        values = values[np.isfinite(values)]
        if len(values) == 0:
            where = axes.get_yaxis_transform()
            axes.text(
                0.5, position, "missing", color=GREY, ha="center", va="center", transform=where
            )
            continue
        axes.boxplot(
            values,
            positions=[position],
            orientation="horizontal",
            widths=0.6,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": _FILLS[given][0], "edgecolor": "#444"},
            medianprops={"color": "black", "linewidth": 1.5},
            flierprops={"markersize": 3, "markeredgecolor": GREY},
        )
        axes.plot(values.mean(), position, "D", markersize=4, color=COLORS[4], zorder=3)
    axes.locator_params(axis="x", nbins=4)
    axes.ticklabel_format(axis="x", scilimits=(-3, 5))
    axes.tick_params(axis="y", length=0)
    if not np.isfinite(rows["value"]).any():
        axes.set_xticks([])
