"""Cost-complexity pruning, with the size chosen by cross-validation and the SE rule."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.jit import kernel
from fewlabel._numerics.threads import in_threads, thread_count
from fewlabel._numerics.tree.cart import Task, grow_trees
from fewlabel._numerics.tree.grower import LEAF, Growth
from fewlabel._numerics.tree.rules import Tree, final_nodes, subtree

_BATCH_ENTRIES = 1 << 17
_THREAD_VALUES = 1 << 16
_NO_FOLD = -1
_ROUNDING = 1 + 1e-12


class PruningTable(NamedTuple):
    """One row for each subtree, from the root alone up. Errors are shares of the root's."""

    cp: Floats
    n_splits: Rows
    rel_error: Floats
    cv_error: Floats
    cv_std: Floats


class PrunedTree(NamedTuple):
    """The chosen subtree, its training rows by node and class, and why it was chosen."""

    tree: Tree
    counts: Rows
    table: PruningTable
    chosen: int


class _Splits(NamedTuple):
    """The strength of some splits, and the errors that each saves, beside those of the root."""

    strength: Floats
    saved: Floats
    root_errors: int

    def errors(self, costs: Floats) -> Floats:
        """Count the errors left by the splits that are stronger than each cost."""
        order = (-self.strength).argsort()
        n_kept = (-self.strength[order]).searchsorted(-costs * _ROUNDING)
        saved: Floats = np.append(0.0, self.saved[order].cumsum())[n_kept]
        return self.root_errors - saved


def fit_pruned_tree(task: Task, rows: Rows, folds: Rows | None, se: float) -> PrunedTree:
    """Grow a tree on these rows and prune it. `folds` numbers each row's fold from 0.

    Without folds, only the splits that save no errors are pruned.
    """
    n_folds = 0 if folds is None else int(folds.max()) + 1
    fold_of = np.zeros(len(rows), np.intp) if folds is None else folds

    def run(batch: Rows) -> tuple[tuple[Tree, Floats, _Splits] | None, list[_Splits]]:
        used = np.zeros((len(batch), len(task.codes)), bool)
        used[:, rows] = fold_of != batch[:, None]
        trees, growth = grow_trees(task, used, batch == _NO_FOLD)
        parent, strength = _strengths(growth)
        tests = [
            _test(task, trees, growth, parent, strength, root, rows[fold_of == fold], len(rows))
            for root, fold in enumerate(batch.tolist())
            if fold != _NO_FOLD
        ]
        return (_whole_tree(trees, growth, strength) if batch[0] == _NO_FOLD else None), tests

    results = list(in_threads(run, _batches(n_folds, len(rows), len(task.categorical))))
    assert results[0][0] is not None
    tree, strength, splits = results[0][0]
    tests = [test for _, batch_tests in results for test in batch_tests]

    costs = np.unique(np.append(splits.strength, 0))[::-1]
    table = _table(costs, splits, tests, len(rows))
    chosen = len(costs) - 1
    if tests:
        least = table.cv_error.argmin()
        limit = table.cv_error[least] + se * table.cv_std[least]
        chosen = int((table.cv_error <= limit * _ROUNDING).argmax())
    tree, _ = subtree(tree, 0, strength > costs[chosen])
    return PrunedTree(tree, _class_counts(task, tree, rows), table, chosen)


def _batches(n_folds: int, n_rows: int, n_columns: int) -> list[Rows]:
    """Group the trees. None depends on its group, so the thread count may shape these."""
    entries = (n_folds + 1) * n_rows
    threads = max(min(thread_count(), entries * n_columns // _THREAD_VALUES), 1)
    count = min(threads * -(-entries // (threads * _BATCH_ENTRIES)), n_folds + 1)
    # The whole tree is the dearest, so its group is among the smallest.
    backwards = np.array_split(np.arange(n_folds - 1, _NO_FOLD - 1, -1), count)
    return [batch[::-1] for batch in backwards[::-1]]


def _strengths(growth: Growth) -> tuple[Rows, Floats]:
    """Give each node's parent, and the cost of a leaf at which its split is pruned."""
    parent = np.full(len(growth.child), -1, np.intp)
    parent[growth.n_trees :] = np.flatnonzero(growth.child != LEAF).repeat(2)
    strength = np.zeros(len(parent))
    _weakest_links(growth.child, growth.errors, parent, np.empty(len(parent), np.intp), strength)
    return parent, strength


def _whole_tree(trees: Tree, growth: Growth, strength: Floats) -> tuple[Tree, Floats, _Splits]:
    """Take out tree 0, with the splits that save any errors."""
    tree, nodes = subtree(trees, 0, strength > 0)
    strength, errors = strength[nodes], growth.errors[nodes]
    inner = tree.child != LEAF
    saved = errors[inner] - errors[1::2] - errors[2::2]
    return tree, strength, _Splits(strength[inner], saved.astype(float), int(errors[0]))


def _test(
    task: Task, trees: Tree, growth: Growth, parent: Rows, strength: Floats,
    root: int, held_out: Rows, n_rows: int,
) -> _Splits:  # fmt: skip
    """Count the held-out errors that a fold's splits save, with strengths scaled to all rows."""
    stops = final_nodes(trees, task.columns.X, held_out, root)
    saved = np.zeros(len(parent))
    codes = growth.codes.take(held_out)
    _credit_splits(stops, codes, parent, growth.majority, saved)
    useful = saved.nonzero()[0]
    root_errors = int(np.count_nonzero(codes != growth.majority[root]))
    return _Splits(strength[useful] * n_rows / growth.size[root], saved[useful], root_errors)


def _table(costs: Floats, splits: _Splits, tests: list[_Splits], n_rows: int) -> PruningTable:
    typical = np.append(10 * costs[0], np.sqrt(costs[1:] * costs[:-1]))
    wrong = np.full(len(costs), np.nan)
    if tests:
        wrong = np.sum([test.errors(typical) for test in tests], axis=0)
    scale = max(splits.root_errors, 1)
    return PruningTable(
        costs / scale,
        np.sort(-splits.strength).searchsorted(-costs),
        splits.errors(costs) / scale,
        wrong / scale,
        np.sqrt(wrong - wrong**2 / n_rows) / scale,
    )


def _class_counts(task: Task, tree: Tree, rows: Rows) -> Rows:
    shape = (len(tree.child), task.n_classes)
    cells = final_nodes(tree, task.columns.X, rows) * np.intp(task.n_classes) + task.codes[rows]
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    layers = [np.zeros(1, np.intp)]
    while len(inner := layers[-1][tree.child[layers[-1]] != LEAF]):
        layers[-1:] = inner, np.append(tree.child[inner], tree.child[inner] + 1)
    for inner in reversed(layers[:-1]):
        counts[inner] += counts[tree.child[inner]] + counts[tree.child[inner] + 1]
    return counts


@kernel
def _weakest_links(
    child: Array, errors: Array, parent: Rows, stack: Rows, strength: Floats
) -> None:
    """Find each split's strength, children first, and cap it at its parent's.

    Pruning a branch's weaker splits raises its saving for each leaf, which may leave others too
    weak. A few rounds of this end at the value that pruning one link at a time would give.
    """
    for back in range(len(child)):
        top = len(child) - 1 - back
        while child[top] != LEAF:
            n_splits, saved, height = 0, errors[top] + 0, 1
            stack[0] = top
            while height:
                height -= 1
                node = stack[height]
                if node == top or strength[node] > strength[top]:
                    n_splits += 1
                    stack[height], stack[height + 1] = child[node], child[node] + 1
                    height += 2
                else:
                    saved -= errors[node]
            if saved / n_splits <= strength[top]:
                break
            strength[top] = saved / n_splits
    for node in range(len(child)):
        if parent[node] >= 0 and strength[node] > strength[parent[node]]:
            strength[node] = strength[parent[node]]


@kernel
def _credit_splits(
    stops: Array, codes: Array, parent: Rows, majority: Array, saved: Floats
) -> None:
    """Credit each split on a row's path with the error that it mends, or charge it for one."""
    for row in range(len(stops)):
        node = np.int64(stops[row])
        while parent[node] >= 0:
            above = parent[node]
            saved[above] += (majority[node] == codes[row]) - (majority[above] == codes[row])
            node = above
