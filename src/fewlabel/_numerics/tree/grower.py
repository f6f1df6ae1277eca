"""The one tree grower. It grows many trees together, a level at a time.

A level of all the trees costs a few kernel calls, so Python can decide how nodes are split, and a
run compiles only the searches that it uses.
"""

from collections.abc import Callable

import numpy as np

from fewlabel._core.types import Array, Codes, Rows
from fewlabel._numerics.jit import kernel

LEAF = -1
NEITHER = 2
"""The side of a row that goes to neither child; the children are sides 0 and 1."""

Splitter = Callable[[Rows], Array]
"""Given some nodes, says which of them split, and writes the `sides` of those nodes' entries."""


class Growth:
    """Trees as they grow. `weights[t, row]` is how often the row counts in tree t.

    An entry is one row in one tree, and a node holds the entries in its span. Nodes are numbered
    level by level, so tree t has root t, and a node's children are `child` and `child + 1`.
    """

    def __init__(self, codes: Codes, n_classes: int, weights: Array) -> None:
        n_trees, n_rows = weights.shape
        entries = np.flatnonzero(weights > 0)
        bounds = entries.searchsorted(np.arange(n_trees + 1) * n_rows)
        lengths = bounds[1:] - bounds[:-1]
        self.codes = codes.astype(np.uint32)
        self.n_classes = n_classes
        self.n_trees = n_trees
        self.longest = int(lengths.max())
        self.rows = (entries - (np.arange(n_trees) * n_rows).repeat(lengths)).astype(np.uint32)
        self.weights = weights.take(entries).astype(np.int32)
        self.sides = np.empty(len(entries), np.uint32)

        # Room for the largest possible trees; memory that is never written costs nothing.
        room = 2 * len(entries)
        self.spans = np.empty((room, 2), np.uint32)
        self.spans[:n_trees, 0], self.spans[:n_trees, 1] = bounds[:-1], bounds[1:]
        self.tree, self.child, self.size, self.majority, self.errors = np.empty((5, room), np.int32)
        self.tree[:n_trees] = np.arange(n_trees)

    def grow(self, splitter: Splitter, min_size: int, max_depth: int) -> None:
        """Offer the splitter each impure node of at least `min_size`, down to `max_depth`."""
        counts = np.zeros(self.n_classes, np.int64)
        spare = np.empty((2, self.longest), np.uint32)
        entries = (self.rows, self.weights, self.spans)
        first, end = 0, self.n_trees
        for depth in range(max_depth + 1):
            nodes = np.empty(end - first, np.intp)
            n_open = _describe(
                *entries, self.codes, first, min_size, counts,
                self.child, self.size, self.majority, self.errors, nodes,
            )  # fmt: skip
            if n_open == 0 or depth == max_depth:
                break
            nodes = nodes[:n_open]
            nodes = nodes.compress(splitter(nodes))
            _partition(*entries, self.sides, nodes, end, spare, self.child, self.tree)
            first, end = end, end + 2 * len(nodes)
        for name in ("spans", "tree", "child", "size", "majority", "errors"):
            setattr(self, name, getattr(self, name)[:end].copy())


def ranges(starts: Array, stops: Array) -> Rows:
    """Join `arange(start, stop)` for each pair."""
    lengths = stops.astype(np.intp) - starts
    joined: Rows = np.arange(lengths.sum()) + (stops - lengths.cumsum()).repeat(lengths)
    return joined


@kernel
def _describe(
    rows: Array, weights: Array, spans: Array, codes: Array, first: int, min_size: int,
    counts: Array, child: Array, size: Array, majority: Array, errors: Array, opened: Rows,
) -> int:  # fmt: skip
    """Count the classes in the newest nodes, and list those that may split."""
    n_open = 0
    for node in range(first, first + len(opened)):
        for entry in range(spans[node, 0], spans[node, 1]):
            counts[codes[rows[entry]]] += weights[entry]
        total = most = winner = 0
        for code in range(len(counts)):
            total += counts[code]
            if counts[code] > most:
                most, winner = counts[code], code
            counts[code] = 0
        child[node] = LEAF
        size[node] = total
        majority[node] = winner
        errors[node] = total - most
        opened[n_open] = node
        n_open += (total > most) & (total >= min_size)
    return n_open


@kernel
def _partition(
    rows: Array, weights: Array, spans: Array, sides: Array, nodes: Rows, new: int,
    spare: Array, child: Array, tree: Array,
) -> None:  # fmt: skip
    """Give each node two children, and deal its entries to them in their order."""
    for place in range(len(nodes)):
        node = nodes[place]
        start = spans[node, 0]
        middle, n_second = np.uint64(start), np.uint64(0)
        for entry in range(start, spans[node, 1]):
            # Writing to both sides and advancing one avoids a branch that can't be predicted.
            rows[middle] = spare[0, n_second] = rows[entry]
            weights[middle] = spare[1, n_second] = weights[entry]
            middle += np.uint64(sides[entry] == 0)
            n_second += np.uint64(sides[entry] == 1)
        for moved in range(n_second):
            rows[middle + np.uint64(moved)] = spare[0, moved]
            weights[middle + np.uint64(moved)] = spare[1, moved]
        first = child[node] = new + 2 * place
        tree[first] = tree[first + 1] = tree[node]
        spans[first, 0] = start
        spans[first, 1] = spans[first + 1, 0] = middle
        spans[first + 1, 1] = middle + n_second
