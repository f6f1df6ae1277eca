"""Chooses the rows most worth labelling: uncertain, and unlike each other."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from fewlabel._core.types import Floats, Rows

MAX_CANDIDATES = 5_000


def doubts(probabilities: Floats) -> Floats:
    """One less the lead of the likeliest class over the next."""
    top = np.partition(probabilities, -2, axis=1)[:, -2:]
    return np.asarray(1 - (top[:, 1] - top[:, 0]))


def choose(places: Floats, doubt: Floats, n: int) -> Rows:
    """Pick `n` rows, the most useful first.

    The more doubtful rows are clustered, weighted by their doubt, and each cluster gives its most
    central row (Zhdanov, 2019). A cluster is as useful as the doubt that it holds.
    """
    by_doubt = np.argsort(-doubt, kind="stable")
    if n >= len(doubt):
        return by_doubt
    pool = by_doubt[: max(10 * n, len(doubt) // 4)]
    weights = doubt[pool] + 1e-9
    # Repeated rows can leave clusters empty, which the end makes up for.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        clusters = KMeans(n, n_init=3, random_state=0).fit(places[pool], sample_weight=weights)
    offsets = np.square(places[pool] - clusters.cluster_centers_[clusters.labels_]).sum(1)
    nearest_first = np.argsort(offsets, kind="stable")
    found, first = np.unique(clusters.labels_[nearest_first], return_index=True)
    usefulness = np.bincount(clusters.labels_, weights)[found]
    chosen = pool[nearest_first[first]][np.argsort(-usefulness, kind="stable")]
    return np.concatenate([chosen, by_doubt[~np.isin(by_doubt, chosen)]])[:n]
