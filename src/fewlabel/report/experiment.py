"""The report on an experiment."""

import os
from collections.abc import Iterator
from typing import Any

import pandas as pd
from sklearn.metrics import get_scorer_names

from fewlabel._core.errors import counted
from fewlabel.evaluation import Result
from fewlabel.plots.experiments import plot_result
from fewlabel.report.page import image, render, write_page

_LOWER_IS_BETTER = {"error", "loss_test", "loss_labeled", "loss_train", "time"}


def write_experiment(result: Result, path: str | os.PathLike[str], command: str = "") -> None:
    """Write the findings, the means, the differences from the first classifier and plots."""
    baseline = next(iter(result.given_unlabeled))
    differences = result.compare(baseline).dropna()
    write_page(
        path,
        "experiment.html",
        findings=list(findings(result)),
        means=list(result._means()),
        notes=result._notes(),
        baseline=baseline,
        differences=differences.to_dict("records"),
        plot=image(plot_result(result, on_screen=False)),
        along=result.along,
        command=command,
    )


def experiment_fragment(result: Result) -> str:
    """Give the means, for a notebook."""
    return render("means.html", means=list(result._means()), notes=result._notes())


def findings(result: Result) -> Iterator[str]:
    """Say for each data set which classifier leads on the first measure, and whether clearly."""
    for dataset, size, rows in _contests(result):
        measure = rows["measure"].iloc[0]
        values = rows[rows["measure"] == measure]
        # Only splits on which every classifier has a value compare like with like.
        wide = values.pivot(index=["repeat", "fold"], columns="classifier", values="value")
        means = wide[values["classifier"].unique()].dropna().mean().dropna()
        sign = 1 if measure in _LOWER_IS_BETTER else -1
        if len(means) < 2 or (sign < 0 and measure not in get_scorer_names()):
            continue
        best = str((sign * means).idxmin())
        others: pd.DataFrame = result.compare(best)
        others = others[(others["dataset"] == dataset) & (others["measure"] == measure)]
        others = others[others[result.along] == size] if result.along else others
        behind = (sign * others["low"] > 0) & (sign * others["high"] > 0)
        close = others["classifier"][~behind]
        lead = (
            f"but is not clearly ahead of {', '.join(close)}"
            if len(close)
            else "and is clearly ahead"
        )
        where = ""
        if result.along == "n_unlabeled":
            where = f", with {counted(size, 'unlabelled row')}"
        elif result.along:
            where = f", with {100 * size:g}% of the labels"
        yield f"{dataset}{where}: {best} has the best {measure} ({means[best]:.3g}), {lead}."


def _contests(result: Result) -> Iterator[tuple[str, Any, pd.DataFrame]]:
    """Yield each data set's values; of a curve, those at its two ends, with the size."""
    for dataset, rows in result.results.dropna(subset="value").groupby("dataset", sort=False):
        if not result.along:
            yield str(dataset), None, rows
            continue
        sizes = rows[result.along]
        for size in sorted({sizes.min(), sizes.max()}):
            yield str(dataset), size, rows[sizes == size]
