"""The automatic classifier's error, confidence, time and memory beside its peers'.

python benchmarks/auto.py book
python benchmarks/auto.py tables FOLDER [DRAWS]
python benchmarks/auto.py text
python benchmarks/auto.py scale ROWS

FOLDER holds numeric_*, mixed_* and stress_* CSV tables with a column `target`.
"""

import resource
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from auto_data import BOOK, Draw, book_draws, peer_predictions, table_draws
from harness import seconds
from r_data import r_table
from sklearn.datasets import make_classification
from sklearn.metrics import balanced_accuracy_score
from sklearn.semi_supervised import LabelSpreading

import fewlabel as fl

FIRST_SEED = 5000
"""The method was developed on other draws."""
PEERS = ["logistic", "forest"]


def judge(draw):
    time, model = seconds(lambda: fl.AutoClassifier().fit(draw.X, draw.y))
    probabilities = model.predict_proba(draw.X_test)
    ours = model.classes_[probabilities.argmax(1)]
    figures = {}
    for name, predicted in zip(["auto", *PEERS], [ours, *peer_predictions(draw)], strict=True):
        figures[name] = 100 * np.mean(predicted != draw.y_test)
        figures[f"{name}, balanced"] = 100 - 100 * balanced_accuracy_score(draw.y_test, predicted)
    overconfidence = 100 * (probabilities.max(1).mean() - np.mean(ours == draw.y_test))
    return figures | {"confidence - accuracy": overconfidence, "fit, ms": 1000 * time}


def report(title, draws_by_name):
    table = pd.DataFrame(
        {name: pd.DataFrame(map(judge, draws)).mean() for name, draws in draws_by_name.items()}
    ).T
    table["gap"] = table["auto"] - table[PEERS].min(axis=1)
    means = table.mean()
    print(
        f"\n{title}: error in percent\n"
        f"{pd.concat([table, means.to_frame('mean').T]).round(1).to_string()}\n"
        f"Mean error {means['auto']:.2f}, {means['auto'] / means[PEERS].min():.3f} of the better "
        f"peer's. Worst gap {table['gap'].max():+.1f}. Confidence is off by "
        f"{table['confidence - accuracy'].abs().mean():.1f} points on the average table.",
        flush=True,
    )


def book():
    for n_labels in 100, 10:
        report(f"BOOK, {n_labels} labels", {name: book_draws(name, n_labels) for name in BOOK})


def tables(folder, n_draws=20):
    seeds = range(FIRST_SEED, FIRST_SEED + int(n_draws))
    for suite in "numeric", "mixed", "stress":
        paths = sorted(Path(folder).glob(f"{suite}_*"))
        report(suite, {path.name.partition(".")[0]: table_draws(path, seeds) for path in paths})


def text():
    """Amazon food reviews (McAuley and Leskovec, 2013), as R's modeldata ships them."""
    train, test = (
        r_table("small_fine_foods", "modeldata", part) for part in ("training_data", "testing_data")
    )

    def draws(n_labels):
        for seed in range(FIRST_SEED, FIRST_SEED + 10):
            y = (train["score"] == "great").to_numpy(float)
            y[np.random.default_rng(seed).permutation(len(y))[n_labels:]] = np.nan
            yield Draw(train[["review"]], y, test[["review"]], (test["score"] == "great") * 1)

    report("Reviews, beside peers on TF-IDF", {f"{n} labels": draws(n) for n in (50, 200, 1000)})


def scale(n_rows):
    X, truth = make_classification(
        int(n_rows), 32, n_informative=12, n_classes=5, class_sep=2, random_state=0
    )
    y = np.where(np.arange(len(X)) < 100, truth, -1)
    fl.AutoClassifier().fit(X[:2000], y[:2000])  # compiles
    contenders = {"auto": fl.AutoClassifier()}
    if len(X) <= 200_000:
        contenders["LabelSpreading"] = LabelSpreading(kernel="knn", n_jobs=-1)
    for name, model in contenders.items():
        time, _ = seconds(lambda model=model: model.fit(X, y))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        error = np.mean(model.transduction_ != truth)
        print(f"{name}: {time:.1f} s, error {error:.1%}, the process's peak so far {peak:.2f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    commands = {"book": book, "tables": tables, "text": text, "scale": scale}
    commands[sys.argv[1]](*sys.argv[2:])
