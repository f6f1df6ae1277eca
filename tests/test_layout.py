"""Imports run one way."""

import ast
from pathlib import Path

import pytest

import fewlabel

ROWS = [
    "_core",
    "_numerics",
    "_fitting",
    "gaussian graph least_squares logistic svm trees",
    "wrappers",
    "tables",
    "evaluation",
    "auto catalog datasets distributed",
    "model",
    "plots",
    "report",
    "cli",
    "__init__ __main__",
]
RANK = {name: rank for rank, row in enumerate(ROWS) for name in row.split()}
PACKAGE = Path(fewlabel.__file__).parent


@pytest.mark.parametrize("folder", RANK)
def test_a_folder_imports_only_from_above(folder):
    for path in [*PACKAGE.glob(f"{folder}/**/*.py"), *PACKAGE.glob(f"{folder}.py")]:
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("fewlabel."):
                other = node.module.split(".")[1]
                draws = other in ("plots", "report") and node not in tree.body
                assert other == folder or RANK[other] < RANK[folder] or draws, (path, node.module)


def test_every_folder_has_a_row():
    assert {path.stem for path in PACKAGE.iterdir()} - {"__pycache__", "py"} == set(RANK)
