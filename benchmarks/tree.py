"""The self-trained pruned tree against the same loop on R's rpart, on UCI letters.

The two draw different pruning folds and may stop after different rounds, so times are for one fit.
Needs R with rpart and mlbench (Debian: r-cran-rpart, r-cran-mlbench).
"""

import tempfile
from pathlib import Path

import numpy as np
from harness import HEADER, peak_megabytes, print_row, seconds
from r_data import r_table, rscript

import fewlabel as fl


def self_trained_letters(repeats=3):
    X = r_table("LetterRecognition")
    truth = X.pop("lettr").to_numpy(object)
    hidden = np.random.default_rng(0).permutation(len(X)) >= len(X) // 10
    y = np.where(hidden, None, truth)

    def ours():
        return fl.SelfTraining(fl.PrunedTreeClassifier(), random_state=0).fit(X, y)

    model = ours()  # compile, or load compiled code
    our_times, peer_times = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "letters.csv"
        X.assign(label=y).to_csv(path, index=False)
        for _ in range(repeats):
            our_times.append(seconds(ours)[0])
            figures, predictions = rscript(Path(__file__).with_suffix(".R"), path).splitlines()
            peer_time, peer_fits, peer_memory, peer_labeled = map(float, figures.split())
            peer_times.append(peer_time)

    fits = 1 + np.count_nonzero(model.history_.any(1))
    our_accuracy, peer_accuracy = (
        np.mean((labels == truth)[hidden])
        for labels in (model.predict(X), np.array(predictions.split(), object))
    )
    print_row(
        "self-trained pruned tree, letters, a fit",
        min(our_times) / fits,
        min(peer_times) / peer_fits,
        8,
        peak_megabytes(ours),
        peer_memory,
        f"accuracy {our_accuracy:.3f} and {peer_accuracy:.3f}; {fits} and {peer_fits:.0f} fits; "
        f"{np.count_nonzero(model.labeled_iter_ >= 0):,} and {peer_labeled:,.0f} rows labelled",
    )


if __name__ == "__main__":
    print(HEADER)
    self_trained_letters()
