"""Artificial problems, and functions that hide labels and split rows.

Each generator gives `X` and classes `y` numbered from 0, with the rows in random order.
"""

from fewlabel.datasets._generators import (
    make_aba,
    make_crescent_moons,
    make_four_clusters,
    make_parallel_planes,
    make_sliced_cookie,
    make_spirals,
    make_two_circles,
    make_two_gaussians,
)
from fewlabel.datasets._splitting import Split, hide_labels, split, split_rows

__all__ = [
    "Split",
    "hide_labels",
    "make_aba",
    "make_crescent_moons",
    "make_four_clusters",
    "make_parallel_planes",
    "make_sliced_cookie",
    "make_spirals",
    "make_two_circles",
    "make_two_gaussians",
    "split",
    "split_rows",
]
