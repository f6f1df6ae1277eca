"""The pruned tree reproduces rpart's values."""

import numpy as np
import pytest
from reference_cases import assert_close, assert_common_entries, cases, fitted


def depth_first(tree, node=0, depth=0):
    yield node, depth
    if tree.child[node] >= 0:
        for side in (0, 1):
            yield from depth_first(tree, tree.child[node] + side, depth + 1)


@cases("PrunedTreeClassifier")
def test_pruned_tree(case):
    model, parts = fitted(case)
    assert_common_entries(model, parts, case)
    assert model.n_leaves_ == case["expected"]["n_leaves"]
    assert model.pruning_table_.n_splits[model.best_index_] == model.n_leaves_ - 1
    for key in model.pruning_table_._fields & case["expected"].keys():
        assert_close(getattr(model.pruning_table_, key), case, key)


@cases("PrunedTreeClassifier")
def test_unpruned_tree(case):
    expected = case["expected"]
    model, parts = fitted({**case, "params": {**case["params"], "cv": 0}})
    assert model.predict(parts.X_test).tolist() == expected["unpruned_test_predictions"]
    if "unpruned_test_proba" in expected:
        assert_close(model.predict_proba(parts.X_test), case, "unpruned_test_proba")
    if "unpruned_nodes" not in expected:
        return
    tree = model.tree_
    for (node, depth), theirs in zip(depth_first(tree), expected["unpruned_nodes"], strict=True):
        assert (depth, model.node_counts_[node].tolist()) == (theirs["depth"], theirs["counts"])
        assert tree.column[node, 0] == theirs.get("feature", -1)
        threshold = theirs.get("threshold", np.nan)
        assert tree.threshold[node, 0] == pytest.approx(threshold, nan_ok=True)
