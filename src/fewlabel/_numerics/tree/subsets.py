"""The search for ways to divide the levels of categorical columns in two."""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.jit import kernel
from fewlabel._numerics.tree.columns import RankedColumns
from fewlabel._numerics.tree.cuts import NO_SPLIT, TIE
from fewlabel._numerics.tree.grower import NEITHER, Growth

MAX_EXACT_LEVELS = 12
"""With three classes or more, every subset is tried where a node has at most this many levels."""
_POWER_STEPS = 20


class Subsets(NamedTuple):
    """The best division for each pair of a node and a column."""

    score: Floats
    n_levels: Rows
    """The levels that the node's rows have."""
    levels: Rows
    """If asked for, 2 * level + side for each of these, pair after pair and in order of level."""


class SubsetSearch:
    """Divides levels for the nodes of a growth. A categorical column holds whole numbers."""

    def __init__(self, columns: RankedColumns, growth: Growth, categorical: Rows) -> None:
        self._columns = columns
        self._growth = growth
        n_ranks = int(columns.n_values[categorical].max())
        room = min(n_ranks, growth.longest)
        self._slots = np.full(n_ranks, -1)
        self._table = np.empty((room, growth.n_classes))
        self._by_level = np.empty((4, room), np.intp)
        self._keys = np.empty(room)
        self._by_class = np.empty((4, growth.n_classes))

    def search(
        self, nodes: Rows, columns: Rows, surrogate: bool, min_leaf: int, n_listed: int = 0
    ) -> Subsets:
        """Divide by Gini gain, or for a surrogate by agreement with the entries' `sides`.

        Few divisions are ever used, so only a second search lists levels, `n_listed` in all.
        """
        growth, count = self._growth, len(nodes)
        found = Subsets(np.empty(count), np.empty(count, np.intp), np.empty(n_listed, np.intp))
        _search(
            *self._columns[1:], growth.rows, growth.weights, growth.sides, growth.codes,
            growth.spans, nodes, columns, surrogate, min_leaf,
            self._slots, self._table, self._by_level, self._keys, self._by_class, *found,
        )  # fmt: skip
        return found


@kernel
def _search(
    ranks: Array, n_values: Rows, values: Floats, offsets: Rows,
    rows: Array, weights: Array, sides: Array, codes: Array, spans: Array,
    nodes: Rows, columns: Rows, surrogate: bool, min_leaf: int,
    slots: Rows, table: Floats, by_level: Rows, keys: Floats, by_class: Floats,
    scores: Floats, n_levels: Rows, listed: Rows,
) -> None:  # fmt: skip
    rank_of, sizes, side_of, order = by_level[0], by_level[1], by_level[2], by_level[3]
    totals, moved, axis, next_axis = by_class[0], by_class[1], by_class[2], by_class[3]
    n_labels = 2 if surrogate else table.shape[1]
    n_listed = 0
    for pair in range(len(nodes)):
        column = columns[pair]

        # Count the labels of each level that the node has.
        count = size = column * 0  # for a literal 0, Numba would compile each callee twice
        for label in range(n_labels):
            totals[label] = moved[label] = 0
        for entry in range(spans[nodes[pair], 0], spans[nodes[pair], 1]):
            rank = ranks[column, rows[entry]]
            if rank == n_values[column] or (surrogate and sides[entry] == NEITHER):
                continue
            if slots[rank] < 0:
                slots[rank] = order[count] = count
                rank_of[count] = rank
                sizes[count] = side_of[count] = 0
                for label in range(n_labels):
                    table[count, label] = 0
                count += 1
            own = sides[entry] if surrogate else codes[rows[entry]]
            table[slots[rank], own] += weights[entry]
            totals[own] += weights[entry]
            sizes[slots[rank]] += weights[entry]
            size += weights[entry]
        for level in range(count):
            slots[rank_of[level]] = -1
            keys[level] = 0
        _sort(order, count, keys, rank_of)

        best = NO_SPLIT
        if surrogate:
            agreed, n_second = 0.0, 0
            for level in range(count):
                first, second = table[level, 0], table[level, 1]
                if second > first or (second == first and totals[1] >= totals[0]):
                    side_of[level] = 1
                    n_second += sizes[level]
                agreed += second if side_of[level] else first
            if n_second >= min_leaf and size - n_second >= min_leaf:
                best = agreed
        elif count > 1:
            exact = n_labels > 2 and count <= MAX_EXACT_LEVELS
            if not exact:
                _place_levels(table, count, sizes, size, totals, axis, next_axis, keys)
                _sort(order, count, keys, rank_of)

            # Each step moves one level across: the next in order, or as a Gray code says.
            n_moved = best_step = 0
            for step in range(1, 1 << (count - 1) if exact else count):
                place = 0 if exact else step - 1
                while exact and not (step >> place) & 1:
                    place += 1
                level = order[place]
                sign = 1 - 2 * side_of[level]
                side_of[level] += sign
                n_moved += sign * sizes[level]
                squares = squares_moved = squares_kept = 0.0
                for label in range(n_labels):
                    moved[label] += sign * table[level, label]
                    kept = totals[label] - moved[label]
                    squares += totals[label] * totals[label]
                    squares_moved += moved[label] * moved[label]
                    squares_kept += kept * kept
                gain = squares_moved / n_moved + squares_kept / (size - n_moved) - squares / size
                if gain > best + TIE and n_moved >= min_leaf and size - n_moved >= min_leaf:
                    best, best_step = gain, step
            gray = best_step ^ (best_step >> 1)
            for place in range(count):
                side_of[order[place]] = (gray >> place) & 1 if exact else int(place < best_step)
                keys[place] = 0

        scores[pair], n_levels[pair] = best, count
        if len(listed):
            _sort(order, count, keys, rank_of)
            for place in range(count):
                level = order[place]
                listed[n_listed] = 2 * values[offsets[column] + rank_of[level]] + side_of[level]
                n_listed += 1


@kernel
def _place_levels(
    table: Floats, count: int, sizes: Rows, size: int, totals: Floats,
    axis: Floats, next_axis: Floats, keys: Floats,
) -> None:  # fmt: skip
    """Put the levels on a line, by their share of class 0 if there are two classes.

    With more, the line is the first principal axis of the levels' class shares (Coppersmith, Hong
    and Hosking, 1999), found by power iteration.
    """
    n_classes = len(totals)
    if n_classes == 2:
        for level in range(count):
            keys[level] = table[level, 0] / sizes[level]
        return
    for code in range(n_classes):
        axis[code] = (code * code * 0.6180339887) % 1  # irregular, so no contrast is overlooked
    for _ in range(_POWER_STEPS):
        centre = 0.0
        for code in range(n_classes):
            centre += axis[code] * totals[code] / size
            next_axis[code] = 0
        for level in range(count):
            key = 0.0
            for code in range(n_classes):
                key += axis[code] * table[level, code]
            key = keys[level] = key / sizes[level] - centre
            for code in range(n_classes):
                next_axis[code] += key * table[level, code]
        length = 1e-300
        for code in range(n_classes):
            length += abs(next_axis[code])
        for code in range(n_classes):
            axis[code] = next_axis[code] / length


@kernel
def _sort(order: Rows, count: int, keys: Floats, ties: Rows) -> None:
    """Sort the start of `order` by key. Shell's sort compiles far sooner than NumPy's."""
    gap = count
    while gap > 1:
        gap = (gap * 5 // 11) | 1
        for end in range(gap, count):
            item, place = order[end], end
            while place >= gap:
                other = order[place - gap]
                if keys[other] < keys[item] or (
                    keys[other] == keys[item] and ties[other] < ties[item]
                ):
                    break
                order[place] = other
                place -= gap
            order[place] = item
