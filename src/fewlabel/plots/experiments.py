"""Figures of experiments."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fewlabel.evaluation import Result
from fewlabel.plots.style import AS_TYPED, COLORS, GREY, new_figure, shortened, tidy

_FILLS = {False: ("#dcdcdc", "labelled rows only"), True: ("#a9d3ee", "given unlabelled rows")}


def box_plots(result: Result, *, on_screen: bool = True) -> Figure:
    """Draw one row of panels for each data set and one column for each measure."""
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
            axes.set_xlabel("time (s)" if measure == "time" else shortened(measure), **AS_TYPED)
        title = dataset if design in dataset else f"{dataset}: {design}"
        width = int((figure.get_figwidth() - margin) * 11)
        text = row[0].set_title(shortened(title, width), loc="left", size=10, **AS_TYPED)
        # The title spans the row, so it must not widen the first panel; an empty one keeps room.
        text.set_in_layout(False)
        row[0].set_title(" ", loc="right", size=10)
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
