"""Paired differences between classifiers, with intervals that allow for overlapping splits."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

_SPLIT = ["dataset", "repeat", "fold"]


def paired_differences(
    results: pd.DataFrame, splits: pd.DataFrame, along: list[str], baseline: str, level: float
) -> pd.DataFrame:
    """Give each other classifier's mean difference from the baseline, on the splits both have.

    Splits share rows, so their differences are correlated, and repeating them cannot shrink the
    interval to nothing. As in Nadeau and Bengio's corrected t test, the variance of the mean of
    J differences is their variance times 1/J + (test rows) / (other rows with a known label).
    `along` holds the column of a curve's sizes, if there is one.
    """
    is_baseline = results["classifier"] == baseline
    own = results[is_baseline].drop(columns="classifier").rename(columns={"value": "baseline"})
    keys = [*_SPLIT, *along]
    pairs = results[~is_baseline].merge(own, on=[*keys, "measure"]).merge(splits, on=keys)
    pairs["difference"] = pairs["value"] - pairs["baseline"]
    if along:
        smaller = pairs[["n_labeled", "n_test"]].min(axis=1)
        pairs["overlap"] = smaller / (pairs["n_known"] - smaller)
    else:
        others = pairs["n_labeled"] + pairs["n_unlabeled"] - pairs["n_blank"]
        pairs["overlap"] = pairs["n_test"] / others
    table = pairs.groupby(["dataset", "classifier", "measure", *along], sort=False).agg(
        difference=("difference", "mean"),
        variance=("difference", "var"),
        n=("difference", "count"),
        overlap=("overlap", "mean"),
    )
    n = table["n"].where(table["n"] > 1).to_numpy(float)
    margin = stdtrit(n - 1, (1 + level) / 2) * np.sqrt(
        table["variance"] * (1 / n + table["overlap"])
    )
    table["low"], table["high"] = table["difference"] - margin, table["difference"] + margin
    return table[["difference", "low", "high", "n"]].reset_index()
