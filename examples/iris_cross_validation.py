"""Least squares against self-learning on iris, with 10 labels, in both `leaveout` modes.

It writes iris_cross_validation.png in the current folder.
"""

from sklearn.datasets import load_iris

import fewlabel as fl

X, y = load_iris(return_X_y=True)
classifiers = {
    "LS": fl.LeastSquaresClassifier(),
    "Self": fl.SelfLearning(fl.LeastSquaresClassifier()),
}
by_test_fold, by_labeled_set = (
    fl.cross_validate(
        {"iris": X},
        {"iris": y},
        classifiers,
        measures=["accuracy", "loss_test", "loss_labeled", "loss_train"],
        leaveout=leaveout,
        k=10,
        repeats=20,
        n_labeled=10,
        time=False,
        random_state=0,
    )
    for leaveout in ("test", "labeled")
)
result = by_test_fold + by_labeled_set
print(result)
result.plot().savefig("iris_cross_validation.png", dpi=120)
