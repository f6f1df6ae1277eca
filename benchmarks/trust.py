"""How right `assess`, `label`'s confidence and `suggest` are, judged by the hidden labels.

python benchmarks/trust.py FOLDER [DRAWS] [METHOD]

FOLDER holds numeric_*.csv.gz and mixed_*.csv.gz tables with a column `target`.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import fewlabel as fl


def draw(path, seed):
    """Take up to 1,400 rows and label five a class: at least 20, or 50 in a mixed table."""
    table = pd.read_csv(path).sample(frac=1, random_state=seed, ignore_index=True)[:1400]
    truth = table["target"]
    n_labels = max(5 * truth.nunique(), 50 if path.name.startswith("mixed") else 20)
    later = table.groupby("target").cumcount().to_numpy() >= 2
    return table, table.index.isin(np.argsort(later, kind="stable")[:n_labels])


def judge(table, labeled, method, generator):
    truth = table["target"].to_numpy()

    def hide(keep):
        return table.assign(target=table["target"].where(keep))

    def accuracy(model, rows):
        return np.mean(model.predict(table)[rows] == truth[rows])

    def with_more(rows):
        more = labeled | table.index.isin(rows)
        return fl.fit("target", hide(more), method), more

    model = fl.fit("target", hide(labeled), method)
    assessment, real = model.assess(), accuracy(model, ~labeled)
    gain = real - accuracy(fl.fit("target", table[labeled], method), ~labeled)
    suggested, a = with_more(model.suggest(hide(labeled), 20).index)
    random, b = with_more(generator.choice(np.flatnonzero(~labeled), 20, replace=False))
    confidence = model.label(hide(labeled))["target_confidence"][~labeled].mean()
    return {
        "true gain": gain,
        "helped": assessment.verdict == "helped",
        "hurt": assessment.verdict == "hurt",
        "wrong verdict": {"helped": gain <= 0, "hurt": gain >= 0}.get(assessment.verdict, False),
        "gain covered": assessment.interval[0] <= gain <= assessment.interval[1],
        "accuracy covered": assessment.accuracy_interval[0]
        <= real
        <= assessment.accuracy_interval[1],
        "confidence - accuracy": confidence - real,
        # On rows that neither got, so that labelling the hard rows earns nothing by itself.
        "suggested - random": accuracy(suggested, ~(a | b)) - accuracy(random, ~(a | b)),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", fl.UnlabeledUnusedWarning)
    folder, n_draws, method = [*sys.argv[1:], *["10", "auto"][len(sys.argv) - 2 :]]
    paths = sorted([*Path(folder).glob("numeric_*"), *Path(folder).glob("mixed_*")])
    rows = {
        path.name.partition(".")[0]: pd.DataFrame(
            judge(*draw(path, seed), method, np.random.default_rng(seed))
            for seed in range(1000, 1000 + int(n_draws))
        ).mean()
        for path in paths
    }
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print("In percent, or percentage points\n" + (100 * table).round(1).to_string())
