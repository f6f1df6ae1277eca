"""The co-training family against sslearn's: error with the same learners, time with the defaults.

python benchmarks/wrappers.py FOLDER [DRAWS] [CLASS...]

FOLDER holds numeric_*.csv.gz tables with a column `target`. Needs `pip install sslearn`.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import sslearn.wrapper
from auto_data import table_draws
from harness import peak_megabytes, seconds
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import fewlabel as fl

PEER_DEFAULTS = {
    "CoTraining": DecisionTreeClassifier(),
    "TriTraining": DecisionTreeClassifier(),
    "CoForest": DecisionTreeClassifier(),
    "DemocraticCoLearning": [DecisionTreeClassifier(), GaussianNB(), KNeighborsClassifier(3)],
    "Setred": KNeighborsClassifier(3),
}


def contenders(name, draw, seed):
    """Give functions that fit and predict: ours, ours with the peer's learners, and the peer."""
    options, fit = {"random_state": seed}, {}
    if name == "CoTraining":
        views = np.array_split(np.random.default_rng(seed).permutation(draw.X.shape[1]), 2)
        options["views"] = fit["features"] = [view.tolist() for view in views]
    ours, marked = getattr(fl, name), np.nan_to_num(draw.y, nan=-1).astype(int)
    peer = getattr(sslearn.wrapper, name)
    return (
        lambda: ours(**options).fit(draw.X, draw.y).predict(draw.X_test),
        lambda: ours(PEER_DEFAULTS[name], **options).fit(draw.X, draw.y).predict(draw.X_test),
        lambda: peer(random_state=seed).fit(draw.X, marked, **fit).predict(draw.X_test),
    )


def main(folder, n_draws=20, *names):
    print(
        "| method | error | with sslearn's learners | sslearn's | ms | sslearn's | ratio ", end=""
    )
    print("| MB | sslearn's |\n|---" + "|--:" * 8 + "|")
    seeds = range(int(n_draws))
    paths = sorted(Path(folder).glob("numeric_*"))
    draws = [pair for path in paths for pair in zip(table_draws(path, seeds), seeds, strict=True)]
    largest = max(draws, key=lambda pair: pair[0].X.size)
    for name in names or PEER_DEFAULTS:
        ours, _, peer = contenders(name, *largest)
        ours()  # compiles
        memory = [peak_megabytes(ours), peak_megabytes(peer)]
        runs = [[seconds(run) for run in contenders(name, *pair)] for pair in draws]
        errors = [
            [100 * np.mean(labels != draw.y_test) for _, labels in found]
            for found, (draw, _) in zip(runs, draws, strict=True)
        ]
        times = 1e3 * np.mean([[time for time, _ in found] for found in runs], axis=0)
        cells = [*np.mean(errors, axis=0), times[0], times[2], times[2] / times[0], *memory]
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
