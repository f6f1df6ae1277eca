"""The search for thresholds in numeric columns.

A node's rows are grouped by rank in time proportional to their number. Few ranks get a class
histogram. Many get one linked list a rank, and a bitmap gives the occupied ranks in order.
"""

from typing import NamedTuple

import numpy as np

from fewlabel._core.types import Array, Floats, Rows
from fewlabel._numerics.jit import kernel
from fewlabel._numerics.tree.columns import RankedColumns
from fewlabel._numerics.tree.grower import Growth

TIE = 1e-9
"""Scores this close are equal."""
NO_SPLIT = -1.0
"""The score where no split is allowed."""

_GAIN, _RANDOM_CUT, _AGREEMENT = range(3)
_CELLS_PER_ROW = 4
_MAX_CELLS = 1 << 16
_SHORT_BITMAP = 2048

_ONE = np.uint64(1)
# The top six bits of this number times a power of two identify the power (de Bruijn).
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_BIT = np.argsort((_DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> np.uint64(58)).astype(np.uint8)


class Cuts(NamedTuple):
    """Thresholds found, one row a node."""

    score: Floats
    column: Rows
    threshold: Floats
    flipped: Array
    """Whether a surrogate sends the values below its threshold to side 1."""


class CutSearch:
    """Finds thresholds for the nodes of a growth, among the columns in `pool`."""

    def __init__(self, columns: RankedColumns, growth: Growth, pool: Rows) -> None:
        self._columns = columns
        self._growth = growth
        self._pool = pool
        self._n_distinct = int(np.count_nonzero(np.bincount(pool)))
        n_ranks = int(columns.n_values.max()) + 3
        n_labels = max(growth.n_classes, 3)
        self._scratch = (
            np.empty((4, growth.longest + 2), np.uint32),
            np.zeros((4, n_labels), np.int64),
            np.empty(_MAX_CELLS + 3 * n_labels, np.int32),
            np.zeros(n_ranks, np.uint32),
            np.zeros((2, n_ranks // 64 + 1), np.uint64),
        )

    def by_gain(self, nodes: Rows, min_leaf: int) -> Cuts:
        """Give every column's threshold of greatest Gini gain."""
        return self._search(nodes, _GAIN, min_leaf, 0, 0)

    def by_agreement(self, nodes: Rows, min_leaf: int) -> Cuts:
        """Give every column's threshold that sends the most entries to their `sides`."""
        return self._search(nodes, _AGREEMENT, min_leaf, 0, 0)

    def sampled(self, nodes: Rows, n_candidates: int, random_cuts: bool, seed: int) -> Cuts:
        """Give the best threshold among columns drawn from the pool, which may repeat a column.

        More than `n_candidates` are drawn only until one can be cut.
        """
        return self._search(nodes, _RANDOM_CUT if random_cuts else _GAIN, 1, n_candidates, seed)

    def _search(self, nodes: Rows, mode: int, min_leaf: int, n_candidates: int, seed: int) -> Cuts:
        growth, n_columns = self._growth, len(self._columns.ranks)
        shape = (len(nodes), 1 if n_candidates else n_columns)
        cuts = Cuts(
            np.empty(shape), np.zeros(shape, np.intp), np.zeros(shape), np.zeros(shape, bool)
        )
        cuts.score.fill(NO_SPLIT)
        if self._n_distinct:
            _scan(
                *self._columns[1:], growth.rows, growth.weights, growth.sides, growth.codes,
                growth.spans, growth.tree, nodes, self._pool, self._n_distinct, n_candidates,
                mode, min_leaf, seed, np.zeros(n_columns, np.intp), *self._scratch, *cuts,
            )  # fmt: skip
        return cuts


@kernel
def _next_random(state: np.uint64) -> np.uint64:
    """Scramble a number, as the SplitMix64 generator does."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


# One function, because a call that passes arrays costs more than a small node's whole search.
@kernel
def _scan(
    ranks: Array, n_values: Rows, values: Floats, offsets: Rows,
    rows: Array, weights: Array, sides: Array, codes: Array, spans: Array, tree: Array,
    nodes: Rows, pool: Rows, n_distinct: int, n_candidates: int, mode: int, min_leaf: int,
    seed: int,
    drawn_at: Rows, by_entry: Array, by_label: Array, cells: Array, heads: Array, bitmaps: Array,
    scores: Floats, columns: Rows, thresholds: Floats, flips: Array,
) -> None:  # fmt: skip
    labels, links, occupied, seen = by_entry[0], by_entry[1], by_entry[2], by_entry[3]
    numbers, totals, present, below = by_label[0], by_label[1], by_label[2], by_label[3]
    for place in range(len(nodes)):
        start = np.uint64(spans[nodes[place], 0])
        length = np.int64(spans[nodes[place], 1]) - np.int64(start)

        # Number the labels that this node holds: deep nodes have few, however many there are.
        n_labels = 3 if mode == _AGREEMENT else 0
        for label in range(len(numbers)):
            numbers[label] = label if label < n_labels else -1
            totals[label] = 0
        for i in range(length):
            entry = start + np.uint64(i)
            code = sides[entry] if mode == _AGREEMENT else codes[rows[entry]]
            if numbers[code] < 0:
                numbers[code] = n_labels
                n_labels += 1
            labels[i] = numbers[code]
            totals[labels[i]] += weights[entry]

        # A node draws from its own stream, so no tree's labels can sway another tree.
        random = _next_random(np.uint64(seed ^ tree[nodes[place]]))
        random ^= np.uint64((length << 32) ^ rows[start])
        for n_tried in range(n_distinct):
            if n_candidates == 0:
                column = slot = pool[n_tried]
            elif n_tried >= n_candidates and scores[place, 0] > NO_SPLIT:
                break
            else:
                slot = 0
                while True:
                    random = _next_random(random)
                    ticket = ((random >> np.uint64(32)) * np.uint64(len(pool))) >> np.uint64(32)
                    column = pool[ticket]
                    if drawn_at[column] <= place:
                        break
                drawn_at[column] = place + 1
            at, offset = np.uint64(column), np.uint64(offsets[column])
            missing = n_values[column]
            counted = (missing + 1) * n_labels <= min(_CELLS_PER_ROW * length, _MAX_CELLS)

            # Group the rows by rank, and list the occupied ranks in order.
            threshold = 0.0
            n_occupied = 0
            if mode == _RANDOM_CUT:
                least = most = ranks[at, rows[start]]
                for i in range(length):
                    rank = seen[i] = ranks[at, rows[start + np.uint64(i)]]
                    least, most = min(least, rank), max(most, rank)
                if least == most:
                    continue
                random = _next_random(random)
                share = (random >> np.uint64(11)) * 2.0**-53
                low, high = values[offset + least], values[offset + most]
                threshold = (1 - share) * low + share * high
                if not low < threshold <= high:
                    threshold = high
                counted, missing = True, 2
            if counted:
                for cell in range((missing + 1) * n_labels):
                    cells[cell] = 0
                for i in range(length):
                    entry = start + np.uint64(i)
                    if mode == _RANDOM_CUT:
                        group = np.int64(values[offset + seen[i]] >= threshold)
                    else:
                        group = np.int64(ranks[at, rows[entry]])
                    cells[np.uint64(group * n_labels + labels[i])] += weights[entry]
                for group in range(missing):
                    held = 0
                    for label in range(n_labels):
                        held |= cells[np.uint64(group * n_labels + label)]
                    occupied[np.uint64(n_occupied)] = group
                    n_occupied += held != 0
            else:
                # Bitmap 1 marks the words of bitmap 0 that are worth reading.
                short = missing < _SHORT_BITMAP
                if short:
                    bitmaps[1, 0] = (2 << (missing >> 6)) - 1
                for i in range(length):
                    rank = ranks[at, rows[start + np.uint64(i)]]
                    links[i] = heads[rank]
                    heads[rank] = i + 1
                    bitmaps[0, rank >> 6] |= _ONE << (rank & 63)
                    if not short:
                        bitmaps[1, rank >> 12] |= _ONE << ((rank >> 6) & 63)
                for block in range((missing >> 12) + 1):
                    words = bitmaps[1, block]
                    bitmaps[1, block] = 0
                    while words:
                        word = 64 * block + _BIT[((words & -words) * _DE_BRUIJN) >> np.uint64(58)]
                        words &= words - _ONE
                        bits = bitmaps[0, word]
                        bitmaps[0, word] = 0
                        while bits:
                            bit = _BIT[((bits & -bits) * _DE_BRUIJN) >> np.uint64(58)]
                            bits &= bits - _ONE
                            occupied[np.uint64(n_occupied)] = 64 * word + bit
                            n_occupied += 1
                n_occupied -= heads[missing] != 0

            # Rows that lack this column take no part.
            for label in range(n_labels):
                below[label] = 0
                present[label] = totals[label]
                if counted:
                    present[label] -= cells[np.uint64(missing * n_labels + label)]
            link = np.uint64(heads[missing])
            heads[missing] = 0
            while link:
                present[labels[link - _ONE]] -= weights[start + link - _ONE]
                link = np.uint64(links[link - _ONE])
            size = squares = 0
            for label in range(n_labels):
                size += present[label]
                squares += present[label] * present[label]
            if mode == _AGREEMENT:
                size -= present[2]

            # Move one rank at a time below the cut, keeping the sums that the Gini gain needs.
            best, best_step, flipped = NO_SPLIT, -1, False
            n_below = squares_below = products = 0
            for step in range(n_occupied):
                rank = occupied[step]
                if counted:
                    for label in range(n_labels):
                        weight = np.int64(cells[np.uint64(rank * n_labels + label)])
                        n_below += weight
                        products += weight * present[label]
                        squares_below += weight * (2 * below[label] + weight)
                        below[label] += weight
                else:
                    link = np.uint64(heads[rank])
                    heads[rank] = 0
                    while link:
                        own, weight = labels[link - _ONE], np.int64(weights[start + link - _ONE])
                        n_below += weight
                        products += weight * present[own]
                        squares_below += weight * (2 * below[own] + weight)
                        below[own] += weight
                        link = np.uint64(links[link - _ONE])
                if mode == _AGREEMENT:
                    n_below = below[0] + below[1]
                    agreed = below[0] + present[1] - below[1]
                    flip = 2 * agreed < size
                    score = float(size - agreed if flip else agreed)
                else:
                    flip = False
                    squares_above = squares - 2 * products + squares_below
                    score = squares_below / n_below + squares_above / (size - n_below)
                if (score > best + TIE) & (n_below >= min_leaf) & (size - n_below >= min_leaf):
                    best, best_step, flipped = score, step, flip

            if mode != _AGREEMENT:
                best -= squares / size
            if best_step >= 0 and best > scores[place, slot] + TIE:
                if mode != _RANDOM_CUT:
                    low = values[offset + occupied[best_step]]
                    high = values[offset + occupied[best_step + 1]]
                    threshold = low / 2 + high / 2
                    if threshold <= low:  # no number lies between the two
                        threshold = high
                scores[place, slot] = best
                columns[place, slot] = column
                thresholds[place, slot] = threshold
                flips[place, slot] = flipped
