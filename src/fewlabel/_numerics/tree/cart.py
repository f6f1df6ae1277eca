"""Grows trees as CART does: the best split of all columns, with surrogates for missing values."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Codes, Floats, Rows
from fewlabel._numerics.jit import kernel
from fewlabel._numerics.tree.columns import RankedColumns
from fewlabel._numerics.tree.cuts import NO_SPLIT, TIE, Cuts, CutSearch
from fewlabel._numerics.tree.grower import NEITHER, Growth
from fewlabel._numerics.tree.rules import NO_RULE, Tree, find_sides, leaves_only, packed_spans
from fewlabel._numerics.tree.subsets import SubsetSearch

_MIN_SURROGATE_SIDE = 2


class Limits(NamedTuple):
    """What bounds a tree's growth."""

    min_split: int
    min_leaf: int
    max_depth: int
    max_surrogates: int


class Task(NamedTuple):
    """What the trees of one fit share."""

    columns: RankedColumns
    categorical: Array
    """Whether each column is categorical."""
    codes: Codes
    n_classes: int
    limits: Limits


def grow_trees(task: Task, used: Array, for_new_rows: Array) -> tuple[Tree, Growth]:
    """Grow tree t on the rows marked in `used[t]`.

    Unless `for_new_rows[t]`, the tree gets only the surrogates that rows of `task` can need.
    """
    growth = Growth(task.codes, task.n_classes, used)
    splitter = _Splitter(task, growth, for_new_rows)
    growth.grow(splitter.split, task.limits.min_split, task.limits.max_depth)
    return splitter.tree(), growth


class _Splitter:
    """Chooses the rules for a level of nodes at a time, and remembers them."""

    def __init__(self, task: Task, growth: Growth, for_new_rows: Array) -> None:
        columns = task.columns
        self._columns = columns
        self._growth = growth
        self._for_new_rows = for_new_rows
        self._min_leaf = task.limits.min_leaf
        self._n_rules = min(task.limits.max_surrogates + 1, len(columns.ranks))
        self._has_gaps = columns.ranks.max(1) == columns.n_values
        self._is_categorical = task.categorical
        varying = columns.n_values > 1
        self._categorical = np.flatnonzero(varying & task.categorical)
        numeric = np.flatnonzero(varying & ~task.categorical)
        self._cuts = CutSearch(columns, growth, numeric, presort=True)
        if len(self._categorical):
            self._subsets = SubsetSearch(columns, growth, self._categorical)
        self._layers: list[tuple[Rows, Tree]] = []

    def split(self, nodes: Rows) -> Array:
        cuts, n_levels = self._search(nodes, False)
        top = cuts.score.max(1)
        splits: Array = top > TIE
        places = splits.nonzero()[0]
        best = (cuts.score >= top[:, None] - TIE).argmax(1).take(places)
        nodes, ids = nodes.take(places), np.arange(len(places))
        layer = leaves_only(len(nodes), self._n_rules)
        layer.column[:, 0], layer.threshold[:, 0] = best, cuts.threshold[places, best]
        lacks_levels = np.zeros(len(nodes), bool)
        if n_levels is not None:
            known = n_levels[places, best]
            layer = self._with_levels(layer, nodes, ids, np.zeros_like(ids), known, False)
            lacks_levels = self._is_categorical[best] & (known < self._columns.n_values[best])
        self._place(layer, nodes, ids)

        needy = self._for_new_rows[self._growth.tree[nodes]] | self._has_gaps[best] | lacks_levels
        if needy.any():
            layer = self._with_surrogates(layer, nodes, needy.nonzero()[0])
        self._cuts.split(nodes)
        self._layers.append((nodes, layer))
        return splits

    def tree(self) -> Tree:
        """Join the levels, once the growth has ended."""
        tree = leaves_only(len(self._growth.child), self._n_rules)
        tree.child[:] = self._growth.child
        levels, n_levels = [tree.levels], 0
        for nodes, layer in self._layers:
            layer.level_span[:] += n_levels
            for whole, part in zip(tree[1:-1], layer[1:-1], strict=True):
                whole[nodes] = part
            levels.append(layer.levels)
            n_levels += len(layer.levels)
        return tree._replace(levels=np.concatenate(levels))

    def _search(self, nodes: Rows, surrogate: bool) -> tuple[Cuts, Rows | None]:
        """Score every column at these nodes, and count the levels if any is categorical."""
        min_leaf = _MIN_SURROGATE_SIDE if surrogate else self._min_leaf
        cuts = (self._cuts.by_agreement if surrogate else self._cuts.by_gain)(nodes, min_leaf)
        if len(columns := self._categorical) == 0:
            return cuts, None
        pairs = nodes.repeat(len(columns)), np.tile(columns, len(nodes))
        subsets = self._subsets.search(*pairs, surrogate, min_leaf)
        cuts.score[:, columns] = subsets.score.reshape(len(nodes), -1)
        cuts.threshold[:, columns] = np.nan
        n_levels = np.zeros(cuts.score.shape, np.intp)
        n_levels[:, columns] = subsets.n_levels.reshape(len(nodes), -1)
        return cuts, n_levels

    def _with_levels(
        self, layer: Tree, nodes: Rows, ids: Rows, rules: Rows, n_levels: Rows, surrogate: bool
    ) -> Tree:
        """List the levels of the categorical ones among these rules."""
        listed = n_levels.nonzero()[0]
        ids, rules, n_levels = ids[listed], rules[listed], n_levels[listed]
        found = self._subsets.search(
            nodes[ids], layer.column[ids, rules], surrogate, self._min_leaf, int(n_levels.sum())
        )
        layer.level_span[ids, rules] = packed_spans(n_levels, len(layer.levels))
        return layer._replace(levels=np.concatenate([layer.levels, found.levels]))

    def _with_surrogates(self, layer: Tree, nodes: Rows, ids: Rows) -> Tree:
        """Order the children of `nodes[ids]`, and provide for rows that a split can't place."""
        sizes, code_sums = self._tally(nodes[ids])
        swapped = code_sums[:, 0] * sizes[:, 1] > code_sums[:, 1] * sizes[:, 0]
        layer.flipped[ids, 0] = swapped
        self._place(layer, nodes, ids[swapped])

        if self._n_rules > 1:
            cuts, n_levels = self._search(nodes[ids], True)
            places = np.arange(len(ids))[:, None]
            cuts.score[places[:, 0], layer.column[ids, 0]] = NO_SPLIT
            ranked = places, (-cuts.score).argsort(axis=1, kind="stable")[:, : self._n_rules - 1]
            useful = cuts.score[ranked] > sizes[:, :2].max(1, keepdims=True)
            layer.column[ids, 1:] = np.where(useful, ranked[1], NO_RULE)
            layer.threshold[ids, 1:] = cuts.threshold[ranked]
            layer.flipped[ids, 1:] = cuts.flipped[ranked]
            if n_levels is not None:
                place, rule = useful.nonzero()
                known = n_levels[ranked][useful]
                layer = self._with_levels(layer, nodes, ids[place], rule + 1, known, True)

        sizes[swapped, :2] = sizes[swapped, 1::-1]
        unplaced = sizes[:, NEITHER].nonzero()[0]
        if len(unplaced):
            self._place(layer, nodes, ids[unplaced])
            sizes[unplaced] = self._tally(nodes[ids[unplaced]])[0]
        first, second = sizes[:, 0], sizes[:, 1]
        layer.fallback[ids] = np.where(first == second, NEITHER, second > first)
        self._place(layer, nodes, ids[sizes[:, NEITHER] > 0])
        return layer

    def _place(self, layer: Tree, nodes: Rows, ids: Rows) -> None:
        """Put the entries of `nodes[ids]` on their sides, by the rules so far."""
        growth = self._growth
        spans = growth.spans.take(nodes.take(ids), axis=0)
        find_sides(layer, self._columns.X, growth.rows, spans, ids, growth.sides)

    def _tally(self, nodes: Rows) -> tuple[Floats, Floats]:
        """Count each node's rows on each side, and add up their class codes."""
        growth = self._growth
        sizes, code_sums = np.zeros((2, len(nodes), 3))
        _tally(growth.rows, growth.sides, growth.codes, growth.spans, nodes, sizes, code_sums)
        return sizes, code_sums


@kernel
def _tally(
    rows: Array, sides: Array, codes: Array, spans: Array, nodes: Rows,
    sizes: Floats, code_sums: Floats,
) -> None:  # fmt: skip
    for place in range(len(nodes)):
        for entry in range(spans[nodes[place], 0], spans[nodes[place], 1]):
            sizes[place, sides[entry]] += 1
            code_sums[place, sides[entry]] += codes[rows[entry]]
