"""The result of an experiment: plain tables, and ways to read them."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabel._core.errors import InputError, counted, shown
from fewlabel._core.params import check_choice, check_number
from fewlabel.evaluation.comparison import paired_differences
from fewlabel.evaluation.runner import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SPLIT = ["dataset", "repeat", "fold"]
_TABLES = ("results", "splits", "failures", "warnings")


@dataclass(repr=False, eq=False)
class Result:
    """What `cross_validate` measured. Printing it gives means with standard errors.

    Attributes
    ----------
    results : DataFrame
        One row a value: `dataset`, `repeat`, `fold`, `classifier`, `measure`, `value`.
    splits : DataFrame
        One row a split, with the sizes of its parts and a checksum of their rows.
    failures, warnings : DataFrame
        One row for each error or warning, with its `cause`. `measure` is blank if it arose in
        fitting.
    designs : dict
        For each data set, how it was split, in words.
    given_unlabeled : dict
        For each classifier, whether it was given the unlabelled rows.

    Examples
    --------
    >>> import fewlabel as fl
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> first = fl.cross_validate(X, y, {"LS": fl.LeastSquaresClassifier()}, random_state=0)
    >>> second = fl.cross_validate(X, y, {"Self": fl.SelfTraining()}, random_state=0)
    >>> (first + second).compare("LS").columns.tolist()
    ['dataset', 'classifier', 'measure', 'difference', 'low', 'high', 'n']
    """

    results: pd.DataFrame
    splits: pd.DataFrame
    failures: pd.DataFrame
    warnings: pd.DataFrame
    designs: dict[str, str]
    given_unlabeled: dict[str, bool]

    def summary(self) -> pd.DataFrame:
        """Average over the splits.

        Returns
        -------
        DataFrame
            `dataset`, `classifier`, `measure`, `mean`, `se` and `n`, the splits with a value.
            `se` takes the splits as independent; to judge a difference, use `compare`.
        """
        groups = self.results.groupby(["dataset", "classifier", "measure"], sort=False)["value"]
        return groups.agg(mean="mean", se="sem", n="count").reset_index()

    def compare(self, baseline: str, level: float = 0.95) -> pd.DataFrame:
        """Give each classifier's paired difference from one of them.

        Parameters
        ----------
        baseline : str
            The name of the classifier to subtract.
        level : float, default=0.95
            The confidence level of the intervals, which allow for the overlap between splits
            as Nadeau and Bengio's corrected t test does.

        Returns
        -------
        DataFrame
            `dataset`, `classifier`, `measure`, the mean `difference`, the interval's `low` and
            `high` ends, and `n`, the splits on which both have a value.
        """
        check_choice("baseline", str(baseline), list(self.given_unlabeled))
        check_number("level", level, 0.5, 0.9999)
        return paired_differences(self.results, self.splits, str(baseline), level)

    def plot(self) -> "Figure":
        """Draw box plots, one panel for each measure and data set.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, known to pyplot.
        """
        from fewlabel.plots.experiments import box_plots

        return box_plots(self)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the means, the differences and the plots as one self-contained page.

        Parameters
        ----------
        path : str or path
            Where to write.
        """
        from fewlabel.report.experiment import write_experiment

        write_experiment(self, path)

    def join(self, other: "Result") -> "Result":
        """Combine with another result, as ``+`` also does.

        Classifiers that were run on the same splits stay paired. Other splits of a data set
        become further repeats, unless they follow another design: the two are then kept apart.

        Parameters
        ----------
        other : Result
            More classifiers, measures, repeats or data sets.

        Returns
        -------
        Result
            Both results' values.
        """
        if not isinstance(other, Result):
            raise InputError(f"A result can only be joined with another, not with {shown(other)}.")
        clashes = {
            name for name, one in self.designs.items() if other.designs.get(name, one) != one
        }
        first, second = self._set_apart(clashes), other._set_apart(clashes)
        second = second._numbered_after(first)
        tables = {
            name: pd.concat([getattr(first, name), getattr(second, name)], ignore_index=True)
            for name in _TABLES
        }
        tables["splits"] = tables["splits"].drop_duplicates(_SPLIT, ignore_index=True)
        results = tables["results"]
        twice = results.duplicated([*_SPLIT, "classifier", "measure"])
        differing = twice & ~results.duplicated() & (results["measure"] != "time")
        if differing.any():
            raise InputError(
                f"Both results have a classifier {shown(results['classifier'][differing].iloc[0])} "
                "on the same splits, with different values. Give the two different names."
            )
        tables["results"] = results[~twice].reset_index(drop=True)
        return Result(
            **tables,
            designs=first.designs | second.designs,
            given_unlabeled=first.given_unlabeled | second.given_unlabeled,
        )

    def __add__(self, other: "Result") -> "Result":
        return self.join(other)

    def __repr__(self) -> str:
        blocks = [
            f"{heading}\n{table.to_string(index_names=False)}" for heading, table in self._means()
        ]
        return "\n\n".join([*blocks, "\n".join(self._notes())])

    def _repr_html_(self) -> str:
        from fewlabel.report.experiment import experiment_fragment

        return experiment_fragment(self)

    def _means(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield a heading and a table of text, classifiers by measures, for each data set."""
        summary = self.summary()
        summary["text"] = list(map(_with_error, summary["mean"], summary["se"]))
        for name, rows in summary.groupby("dataset", sort=False):
            repeats = self.splits["repeat"][self.splits["dataset"] == name].nunique()
            name, design = str(name), self.designs[str(name)]
            table = rows.pivot(index="classifier", columns="measure", values="text")
            table = table.loc[rows["classifier"].unique(), rows["measure"].unique()].fillna("-")
            title = name if design in name else f"{name}: {design}"
            yield f"{title}, {counted(repeats, 'repeat')}", table

    def _notes(self) -> list[str]:
        names = ", ".join(name for name, given in self.given_unlabeled.items() if given)
        missing = "; - is missing" * bool(self.summary()["mean"].isna().any())
        return [
            f"Mean ± standard error over the splits{missing}.",
            f"Given unlabelled rows: {names or 'none'}.",
            *self._failure_lines(),
            *self._incident_lines(self.warnings, "warned"),
        ]

    def _failure_lines(self) -> list[str]:
        return self._incident_lines(self.failures, "failed")

    def _incident_lines(self, incidents: pd.DataFrame, verb: str) -> list[str]:
        lines = []
        kinds = incidents["cause"].map(lambda cause: cause.partition(":")[0])
        keys = [
            incidents["dataset"],
            incidents["classifier"],
            incidents["measure"].fillna(""),
            kinds,
        ]
        for (dataset, classifier, measure, _), rows in incidents.groupby(keys, sort=False):
            ran = self.results.loc[
                self.results["classifier"] == classifier, _SPLIT
            ].drop_duplicates()
            lines.append(
                f"{classifier} {verb}{f' in measuring {measure}' if measure else ''} on "
                f"{len(rows.drop_duplicates(_SPLIT))} of {(ran['dataset'] == dataset).sum()} splits"
                f"{f' of {dataset}' if len(self.designs) > 1 else ''}. {rows['cause'].iloc[0]}"
            )
        return lines

    def _set_apart(self, clashes: set[str]) -> "Result":
        names = {n: f"{n}: {design}" if n in clashes else n for n, design in self.designs.items()}
        tables = {
            name: getattr(self, name).assign(dataset=lambda table: table["dataset"].map(names))
            for name in _TABLES
        }
        designs = {names[name]: design for name, design in self.designs.items()}
        return Result(**tables, designs=designs, given_unlabeled=self.given_unlabeled)

    def _numbered_after(self, first: "Result") -> "Result":
        """Renumber repeats: as in `first` if it has the same splits, else after its last."""
        known = {(name, sums): repeat for (name, repeat), sums in first._repeats().items()}
        n_repeats, numbers = Counter(name for name, _ in first._repeats()), {}
        for (name, repeat), sums in self._repeats().items():
            same = known.pop((name, sums), None)
            numbers[name, repeat] = n_repeats[name] if same is None else same
            n_repeats[name] += same is None

        def renumbered(table: pd.DataFrame) -> pd.DataFrame:
            pairs = zip(table["dataset"], table["repeat"], strict=True)
            return table.assign(repeat=np.array([numbers[pair] for pair in pairs], int))

        tables = {name: renumbered(getattr(self, name)) for name in _TABLES}
        return Result(**tables, designs=self.designs, given_unlabeled=self.given_unlabeled)

    def _repeats(self) -> dict[Any, Any]:
        groups = self.splits.groupby(["dataset", "repeat"], sort=False)["checksum"]
        return {key: tuple(checksums) for key, checksums in groups}


def collect(
    outcomes: list[list[Outcome]],
    designs: dict[str, str],
    given_unlabeled: dict[str, bool],
    measures: list[str],
) -> Result:
    """Arrange the runner's outcomes, one list for each data set, as tables."""
    named = [(name, one) for name, ones in zip(designs, outcomes, strict=True) for one in ones]
    splits = pd.DataFrame(
        [(name, one.repeat, one.fold, *one.sizes, one.checksum) for name, one in named],
        columns=[*_SPLIT, "n_labeled", "n_unlabeled", "n_blank", "n_test", "checksum"],
    )
    cells = np.arange(len(named) * len(given_unlabeled) * len(measures))
    places = cells // (len(given_unlabeled) * len(measures))
    results = pd.DataFrame(
        {
            **{name: splits[name].array.take(places) for name in _SPLIT},
            "classifier": pd.Index(list(given_unlabeled)).take(
                cells // len(measures) % len(given_unlabeled)
            ),
            "measure": pd.Index(measures).take(cells % len(measures)),
            "value": np.array([one.values for _, one in named], float).ravel(),
        }
    )
    failures, warnings = (
        pd.DataFrame(
            [
                (name, one.repeat, one.fold, *incident)
                for name, one in named
                for incident in getattr(one, kind)
            ],
            columns=[*_SPLIT, "classifier", "measure", "cause"],
        )
        for kind in ("failures", "warnings")
    )
    return Result(results, splits, failures, warnings, designs, given_unlabeled)


def _with_error(mean: float, error: float) -> str:
    """Write a mean to the second digit of its standard error."""
    if np.isnan(mean):
        return "-"
    if not (np.isfinite(mean) and error > 0):
        return f"{mean:.4g}" if np.isnan(error) else f"{mean:.4g} ± 0"
    decimals = max(1 - int(np.floor(np.log10(error))), 0)
    if decimals > 7 or abs(mean) >= 1e7:
        return f"{mean:.3g} ± {error:.2g}"
    return f"{mean:.{decimals}f} ± {error:.{decimals}f}"
