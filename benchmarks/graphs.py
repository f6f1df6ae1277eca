"""The graph methods' time, error and neighbours on large tables, and their agreement with peers.

python benchmarks/graphs.py scale ROWS
python benchmarks/graphs.py agreement    (needs `pip install graphlearning`)
"""

import resource
import sys

import numpy as np
import scipy.sparse as sp
from harness import seconds
from sklearn.datasets import load_digits, make_classification
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelSpreading

import fewlabel as fl
from fewlabel._numerics.cloud import Cloud
from fewlabel._numerics.neighbours import nearest


def scale(n_rows):
    X, truth = make_classification(
        int(n_rows), 32, n_informative=12, n_classes=5, class_sep=2, random_state=1
    )
    y = np.where(np.arange(len(X)) < 100, truth, -1)
    fl.LabelSpreading().fit(X[:25_000], y[:25_000])  # compiles
    models = [fl.LabelSpreading(), fl.PoissonLearning(), fl.LabelPropagation()]
    if len(X) <= 200_000:
        models.append(LabelSpreading(kernel="knn", n_neighbors=10, n_jobs=-1))
    for model in models:
        time = min(seconds(lambda model=model: model.fit(X, y))[0] for _ in range(2))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        error = np.mean(model.transduction_ != truth)
        print(f"{model}: {time:.2f} s, error {error:.1%}, the process's peak so far {peak:.2f} GB")
        vars(model).clear()

    cloud, _, found = Cloud.learn(X, 10)
    points, sample = cloud.points.coordinates[cloud.order], slice(0, None, len(X) // 1000)
    exact = nearest(points, points[sample], 11)
    recall = (found.rows[sample, :, None] == exact.rows[:, None, 1:]).any(2).mean()
    excess = np.sqrt(found.squared_distances[sample] / exact.squared_distances[:, 1:]).mean() - 1
    print(f"Recall {recall:.0%}; the neighbours found are {excess:.1%} farther than the true ones")


def agreement():
    import graphlearning

    X, truth = load_digits(return_X_y=True)
    edges = kneighbors_graph(X, 10)
    weights, y = sp.csr_matrix(edges + edges.T), np.where(np.arange(len(X)) < 30, truth, -1)
    known = np.flatnonzero(y >= 0)
    pairs = {
        fl.LabelPropagation: graphlearning.ssl.laplace(weights, tol=1e-10),
        fl.PoissonLearning: graphlearning.ssl.poisson(weights, tol=1e-10),
    }
    for kind, peer in pairs.items():
        ours = kind(graph="precomputed").fit(weights, y).transduction_
        same = (peer.fit_predict(known, truth[known]) == ours)[y < 0].mean()
        print(f"{kind.__name__} gives graphlearning's label to {same:.2%} of the rows")


if __name__ == "__main__":
    {"scale": scale, "agreement": agreement}[sys.argv[1]](*sys.argv[2:])
