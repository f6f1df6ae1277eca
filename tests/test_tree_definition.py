"""The pruned tree agrees with a slow, literal reading of its definition on random tables."""

import itertools
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewlabel as fl
from fewlabel._numerics.tree import cuts

NEITHER = 2


def impurity(y):
    return len(y) - (np.bincount(y) ** 2).sum() / len(y)


def sides(rule, X):
    x = X[:, rule.column]
    if isinstance(rule.test, dict):
        side = np.array([rule.test.get(value, NEITHER) for value in x], int)
    else:
        side = np.where(np.isnan(x), NEITHER, x >= rule.test)
    return np.where(side == NEITHER, NEITHER, side ^ rule.flip)


def make_rule(column, test, flip=0):
    return SimpleNamespace(column=column, test=test, flip=flip)


def midpoints(x):
    values = np.unique(x[~np.isnan(x)])
    return ((values[1:] + values[:-1]) / 2).tolist()


def divisions(x, y, n_classes):
    levels = np.unique(x[~np.isnan(x)]).tolist()
    if n_classes == 2:
        order = sorted(levels, key=lambda level: np.mean(y[x == level] == 0))
        chosen = [order[:count] for count in range(1, len(levels))]
    else:
        gray = [step ^ step >> 1 for step in range(1, 2 ** len(levels) // 2)]
        chosen = [[v for bit, v in enumerate(levels) if code >> bit & 1] for code in gray]
    return [{level: int(level in subset) for level in levels} for subset in chosen]


def best_split(X, y, plan):
    best, most = None, 0
    for column, x in enumerate(X.T):
        tests = divisions(x, y, plan.n_classes) if column in plan.categorical else midpoints(x)
        for test in tests:
            side = sides(rule := make_rule(column, test), X)
            first, second = y[side == 0], y[side == 1]
            gain = impurity(y[side != NEITHER]) - impurity(first) - impurity(second)
            if min(len(first), len(second)) >= plan.min_leaf and gain > most + 1e-9:
                best, most, rule.flip = rule, gain, int(first.mean() > second.mean())
    return best


def surrogates(X, split, plan):
    target, found = sides(split, X), []
    for column, x in enumerate(X.T):
        both = (target != NEITHER) & ~np.isnan(x)
        if column in plan.categorical:
            larger = np.bincount(target[both], minlength=2)
            test = {}
            for level in np.unique(x[both]):
                votes = np.bincount(target[both & (x == level)], minlength=2)
                test[level] = int((votes[1], larger[1]) >= (votes[0], larger[0]))
            rules = [make_rule(column, test)]
        else:
            rules = [make_rule(column, *pair) for pair in itertools.product(midpoints(x), (0, 1))]
        scored = [
            (np.sum(side == target[both]), rule)
            for rule in rules
            if np.bincount(side := sides(rule, X[both]), minlength=2).min() >= 2
        ]
        if scored and column != split.column:
            found.append(max(scored, key=lambda pair: pair[0]))
    found.sort(key=lambda pair: -pair[0])
    return [rule for count, rule in found if count > np.bincount(target)[:2].max()][:2]


def route(node, X):
    side = np.full(len(X), node.fallback)
    for rule in reversed(node.rules):
        side = np.where((own := sides(rule, X)) == NEITHER, side, own)
    return side


def grow(X, y, plan):
    counts = np.bincount(y, minlength=plan.n_classes)
    node = SimpleNamespace(counts=counts, risk=int(len(y) - counts.max()), children=[], strength=0)
    if len(y) >= 6 and (split := best_split(X, y, plan)):
        node.rules, node.fallback = [split, *surrogates(X, split, plan)], NEITHER
        first, second = np.bincount(route(node, X))[:2]
        node.fallback = NEITHER if first == second else int(second > first)
        side = route(node, X)
        node.children = [grow(X[side == s], y[side == s], plan) for s in (0, 1)]
        node.strength = np.inf
    return node


def splits_and_risk(node, cost):
    if node.strength <= cost:
        return [], node.risk
    (first, risk), (second, more) = (splits_and_risk(child, cost) for child in node.children)
    return [node, *first, *second], risk + more


def with_strengths(root):
    """Collapse the weakest link until only the root is left."""
    unset = 10**9

    def saving(node):
        splits, risk = splits_and_risk(node, unset)
        return Fraction(node.risk - risk, len(splits))

    while root.strength > unset:
        weakest = min(splits_and_risk(root, unset)[0], key=saving)
        strength = saving(weakest)
        for node in splits_and_risk(weakest, unset)[0]:
            node.strength = strength
    return root


def shares(node, X, cost):
    found = np.tile(node.counts / node.counts.sum(), (len(X), 1))
    if node.strength > cost * (1 + 1e-12):
        side = route(node, X)
        for s, child in enumerate(node.children):
            found[side == s] = shares(child, X[side == s], cost)
    return found


def random_table(random, n_rows, n_classes, gap_share):
    """Columns 1 and 3 are categorical. All follow one hidden value, so surrogates are useful."""
    hidden = random.normal(size=(n_rows, 1))
    X = (hidden + random.normal(size=(n_rows, 4)) * 0.7) * [1.5, 1, 20, 0.5]
    X = X.round().clip([-9, -2, -99, -1], [9, 2, 99, 1])
    X[random.random(X.shape) < gap_share] = np.nan
    order = (hidden[:, 0] + random.normal(size=n_rows) * 0.6).argsort().argsort()
    return X, order * n_classes // n_rows


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([0, 0.1, 0.4]), st.integers(1, 3),
    st.sampled_from([[], [1, 3]]),
)  # fmt: skip
def test_agrees_with_the_definition(seed, n_classes, gap_share, min_leaf, categorical):
    random = np.random.default_rng(seed)
    X, y = random_table(random, 45, n_classes, gap_share)
    new = random_table(random, 80, n_classes, 0.3)[0]
    folds = np.arange(45) % 3
    plan = SimpleNamespace(n_classes=n_classes, min_leaf=min_leaf, categorical=categorical)

    root = with_strengths(grow(X, y, plan))
    costs = sorted({0, *(node.strength for node in splits_and_risk(root, 0)[0])}, reverse=True)
    typical = [10 * costs[0], *(float(a * b) ** 0.5 for a, b in itertools.pairwise(costs))]
    wrong = np.zeros(len(costs))
    for out in (folds == fold for fold in range(3)):
        tree = with_strengths(grow(X[~out], y[~out], plan))
        wrong += [np.sum(shares(tree, X[out], b * 2 / 3).argmax(1) != y[out]) for b in typical]
    limit = wrong.min() + 0.5 * np.sqrt(wrong.min() - wrong.min() ** 2 / 45)

    model = fl.PrunedTreeClassifier(
        0.5, min_samples_leaf=min_leaf, max_surrogates=2, categorical_features=categorical, cv=folds
    ).fit(X, y)
    table, subtrees = model.pruning_table_, [splits_and_risk(root, cost) for cost in costs]
    assert table.cp * root.risk == pytest.approx(np.array(costs, float))
    assert table.n_splits.tolist() == [len(splits) for splits, _ in subtrees]
    assert table.rel_error * root.risk == pytest.approx([risk for _, risk in subtrees])
    assert table.cv_error * root.risk == pytest.approx(wrong)
    chosen = costs[np.argmax(wrong <= limit)]
    assert model.predict_proba(new) == pytest.approx(shares(root, new, chosen))
    assert model.set_params(cv=0).fit(X, y).predict_proba(new) == pytest.approx(
        shares(root, new, 0)
    )


def test_presorted_columns_give_the_same_tree_as_columns_sorted_at_each_node(monkeypatch):
    random = np.random.default_rng(0)
    X, y = random_table(random, 6000, 3, 0.1)
    X[:, [0, 2]] += random.random((6000, 2)).round(3)
    model = fl.PrunedTreeClassifier(0, cv=3, categorical_features=[1], random_state=0)
    presorted = dict(vars(model.fit(X, y)))
    search = cuts.CutSearch.__init__
    monkeypatch.setattr(cuts.CutSearch, "__init__", lambda *args, presort: search(*args, False))
    np.testing.assert_equal(vars(model.fit(X, y)), presorted)
    assert model.pruning_table_.n_splits[-1] > 300
