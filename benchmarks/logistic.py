"""Logistic regression against scikit-learn's fastest solver, self-trained and plain.

Run `python benchmarks/logistic.py [self-training] [plain] [small]`. The peer keeps its default
tolerance, which is far looser than ours, so the results are compared with that in mind.
"""

import sys
import timeit
import warnings

import numpy as np
from harness import HEADER, race, seconds
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.semi_supervised import SelfTrainingClassifier

import fewlabel as fl
from fewlabel._numerics.logistic import fit_logistic

# The distance between class means, in standard deviations, and neighbouring columns' correlation.
SHAPES = {"separated": (6, 0), "overlapping": (2.5, 0), "correlated": (4, 0.9)}


def normal_classes(n, d, k, shape):
    distance, correlation = SHAPES[shape]
    rng = np.random.default_rng(0)
    means = rng.normal(size=(k, d))
    means *= distance / np.sqrt(2 * means.var(0, ddof=1).sum())
    y = rng.permutation(n) % k
    X = rng.normal(size=(n, d)) + means[y]
    if correlation:
        X = X @ np.linalg.cholesky(correlation ** np.abs(np.subtract.outer(*[range(d)] * 2))).T
    return X, y


def texts(n, d, k):
    """TF-IDF of 100 words a text with Zipf's frequencies, a tenth of them tied to its class."""
    rng = np.random.default_rng(0)
    y = rng.permutation(n) % k
    words = (d ** rng.random((n, 100))).astype(int)
    words[:, :10] = (words[:, :10] + 100 * y[:, None]) % d
    counts = sparse.csr_matrix((np.ones(words.size), (np.repeat(range(n), 100), words.ravel())))
    return TfidfTransformer().fit_transform(counts), y


def fastest_peer(fit, d, k):
    """Try each solver that has a chance. sag and saga have none, nor liblinear the same penalty."""
    solvers = ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (d * k <= 300)
    peers = [LogisticRegression(solver=solver, max_iter=1000) for solver in solvers]
    return min(peers, key=lambda peer: seconds(lambda: fit(peer))[0])


def self_training(d, k, shape):
    X, y = normal_classes(300_000, d, k, shape)
    y[1000:] = -1
    blanks = np.where(y < 0, np.nan, y)

    def fit(peer):
        return SelfTrainingClassifier(peer, threshold=0.9).fit(X, y)

    def agreement(ours, theirs):
        return f"{np.mean(ours.predict(X) == theirs.predict(X)):.2%} of predictions equal"

    peer = fastest_peer(fit, d, k)
    race(
        f"self-trained, 300,000 x {d}, {k} {shape} classes ({peer.solver})",
        lambda: fl.SelfTraining(fl.LogisticClassifier()).fit(X, blanks),
        lambda: fit(peer),
        agreement,
        goal=5,
        repeats=2,
    )


def plain(X, y, shape):
    def objective(model):
        return log_loss(y, model.predict_proba(X), normalize=False) + 0.5 * (model.coef_**2).sum()

    (n, d), k = X.shape, int(y.max()) + 1
    peer = fastest_peer(lambda peer: peer.fit(X, y), d, k)
    race(
        f"one fit, {n:,} x {d:,}, {k} {shape} classes ({peer.solver})",
        lambda: fl.LogisticClassifier().fit(X, y),
        lambda: peer.fit(X, y),
        lambda ours, theirs: f"peer's objective {objective(theirs) / objective(ours) - 1:+.0e}",
        goal=1,
    )


def small(n, d, k):
    X, y = normal_classes(n, d, k, "overlapping")
    codes = y.astype(np.int32)
    best = min(timeit.repeat(lambda: fit_logistic(X, codes, k), number=1, repeat=10))
    print(f"| {n} x {d:,}, {k} classes | {1000 * best:.2f} |")


def main(parts):
    warnings.simplefilter("ignore")
    if parts & {"self-training", "plain"}:
        print(HEADER)
    if "self-training" in parts:
        for d, k in (20, 2), (30, 4), (50, 10):
            for shape in SHAPES:
                self_training(d, k, shape)
    if "plain" in parts:
        sizes = [(100, 5, 3), (200, 5000, 4), (1000, 20, 2), (1000, 50, 10), (5000, 50, 100)]
        for size in [*sizes, (10_000, 500, 5), (300_000, 20, 2), (300_000, 50, 10)]:
            for shape in "overlapping", "correlated":
                plain(*normal_classes(*size, shape), shape)
        for k in 2, 20:
            plain(*texts(10_000, 50_000, k), "text")
    if "small" in parts:
        print("\n| fit_logistic | ms |\n|---|--:|")
        for size in [
            *[(20, 5, 2), (30, 5, 3), (100, 20, 5), (260, 16, 26), (500, 50, 10)],
            *[(20, 2000, 2), (100, 2000, 10), (500, 2000, 2), (500, 2000, 26)],
        ]:
            small(*size)


if __name__ == "__main__":
    main(set(sys.argv[1:]) or {"self-training", "plain", "small"})
