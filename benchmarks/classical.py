"""RSSL's methods: their time beside RSSL's, and how it grows.

python benchmarks/classical.py small
python benchmarks/classical.py large [METHOD...]

R is not run. RSSL's seconds are those of version 0.9.7 on two cores of the same kind of machine,
with a problem of the same shape.
"""

import statistics
import sys
import warnings

import numpy as np
from harness import peak_megabytes, seconds

from fewlabel import catalog

RSSL_SECONDS = {
    "ic-least-squares": 0.10,
    "em-least-squares": 0.07,
    "em-lda": 0.73,
    "ic-lda": 4.0,
    "harmonic": 0.40,
    "laplacian-least-squares": 0.24,
    "laplacian-svm": 0.38,
    "wellsvm": 5.4,
    "s4vm": 22,
}
LINEAR = (
    "usm-least-squares em-least-squares ic-least-squares mc-nearest-mean mc-lda em-nearest-mean "
    "em-lda ic-lda mcplda entropy-logistic linear-tsvm"
)


def problem(n_rows, seed):
    """Two normal classes in 20 columns, 2.7 deviations apart, with 50 labels."""
    generator = np.random.default_rng(seed)
    y = np.arange(n_rows) % 2
    X = generator.normal(size=(n_rows, 20)) + 0.6 * (y[:, None] - 0.5)
    return X, np.where(np.arange(n_rows) < 50, y, np.nan)


def fit(name, X, y):
    method = catalog.make(name)
    if "random_state" in method.get_params():
        method.set_params(random_state=0)
    return method.fit(X, y)


def median_time(name, problems, repeats):
    return statistics.median(
        min(seconds(lambda data=data: fit(name, *data))[0] for _ in range(repeats))
        for data in problems
    )


def small():
    print("| method | ours, ms | RSSL, ms | ratio | ours, MB |\n|---|--:|--:|--:|--:|")
    problems, ratios = [problem(1000, seed) for seed in range(5)], []
    for name, theirs in RSSL_SECONDS.items():
        ours = median_time(name, problems, 3)
        memory = peak_megabytes(lambda name=name: fit(name, *problems[0]))
        ratios.append(theirs / ours)
        print(
            f"| {name} | {1e3 * ours:.3g} | {1e3 * theirs:g} | {ratios[-1]:.0f}x | {memory:.0f} |"
        )
    print(f"Geometric mean: {statistics.geometric_mean(ratios):.0f}x")


def large(*names):
    print("| method | 100,000, s | 1,000,000, s | growth | MB beside X |\n|---|--:|--:|--:|--:|")
    short, long = ([problem(n, seed) for seed in range(3)] for n in (100_000, 1_000_000))
    for name in names or LINEAR.split():
        fit(name, *problem(1000, 0))  # compiles
        first, second = median_time(name, short, 1), median_time(name, long, 1)
        memory = peak_megabytes(lambda name=name: fit(name, *long[0]))
        print(f"| {name} | {first:.3g} | {second:.3g} | {second / first:.1f} | {memory:.0f} |")


if __name__ == "__main__":
    warnings.simplefilter("default")
    {"small": small, "large": large}[sys.argv[1]](*sys.argv[2:])
