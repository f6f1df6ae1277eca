"""Writes a fitted tree as indented text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fewlabel._core.errors import counted
from fewlabel._core.types import Rows
from fewlabel._numerics.tree.grower import LEAF
from fewlabel._numerics.tree.rules import NO_RULE, Tree
from fewlabel.trees._columns import Categories

_MAX_LEVELS_SHOWN = 20


def tree_text(
    tree: Tree,
    counts: Rows,
    classes: Sequence[Any],
    columns: Sequence[Any],
    categories: Categories,
    *,
    max_depth: float,
    surrogates: bool,
) -> str:
    """Give a line for each node, depth first."""

    def condition(node: int, rule: int, side: int) -> str:
        column = tree.column[node, rule]
        side ^= int(tree.flipped[node, rule])
        if (levels := categories[column]) is None:
            return f"{columns[column]} {'>=' if side else '<'} {tree.threshold[node, rule]:.12g}"
        known = tree.levels[slice(*tree.level_span[node, rule])]
        return f"{columns[column]} {_among([levels[at] for at in known[known % 2 == side] // 2])}"

    lines = []
    waiting = [(0, 0, "all")]
    while waiting:
        node, depth, title = waiting.pop()
        size, best = int(counts[node].sum()), counts[node].argmax()
        line = f"{'  ' * depth}{title}: {classes[best]} ({counts[node, best]:,} of "
        line += f"{counted(size, 'row')})"
        if tree.child[node] == LEAF or depth >= max_depth:
            lines.append(f"{line} {'*' if tree.child[node] == LEAF else '...'}")
            continue
        lines.append(line)
        n_rules = int(np.count_nonzero(tree.column[node] != NO_RULE)) if surrogates else 1
        for side in (1, 0):
            title, *others = (condition(node, rule, side) for rule in range(n_rules))
            title += f" [else {'; '.join(others)}]" if others else ""
            waiting.append((int(tree.child[node]) + side, depth + 1, title))
    return "\n".join(lines)


def _among(levels: list[Any]) -> str:
    # Category codes in a float matrix read better as 2 than as 2.0.
    words = [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in levels]
    if len(words) == 1:
        return f"= {words[0]}"
    if len(words) > _MAX_LEVELS_SHOWN:
        words[_MAX_LEVELS_SHOWN:] = [f"and {len(words) - _MAX_LEVELS_SHOWN:,} more"]
    return f"in {{{', '.join(words)}}}"
