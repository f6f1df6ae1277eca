"""Turns the shared options into what the library takes, before any work starts."""

import ast
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from fewlabel import catalog
from fewlabel._core.errors import InputError, shown, suggestion
from fewlabel._core.params import check_integer
from fewlabel.cli.messages import say, with_command_options
from fewlabel.cli.options import Choice, Task
from fewlabel.tables import files
from fewlabel.tables.formula import target_name


def start(task: Task) -> tuple[str, Any]:
    """Check the task and apply --jobs. Give the formula and the mark of an unlabelled row."""
    if (task.target is None) == (task.formula is None):
        raise InputError("Name the column of labels with either --target or --formula.")
    check_integer("random_state", task.seed, 0, 2**31 - 1)
    if task.jobs != -1:
        os.environ["OMP_NUM_THREADS"] = str(check_integer("n_jobs", task.jobs, 1))
    unlabeled = "auto" if task.unlabeled is None else task.unlabeled
    return task.formula or task.target or "", None if unlabeled.lower() == "none" else unlabeled


def open_table(path: str, task: Task, reading: files.ReadOptions) -> files.TableFile:
    """Read a file, and pass on what the reader did to it."""
    source = files.open_table(path, task.target or target_name(task.formula), reading)
    for note in source.notes:
        say(with_command_options(note))
    return source


def estimator(choice: Choice) -> Any:
    """Make the chosen method, with its settings."""
    made = catalog.make(choice.method)
    # The outer estimator's names come last, and so win.
    names = {name.rpartition("__")[2]: name for name in sorted(made.get_params(), key=len)[::-1]}
    names.pop("estimator", None)
    for setting in choice.settings:
        name, equals, text = setting.partition("=")
        if not equals or name not in names:
            raise InputError(
                f"--set {shown(setting)} is not NAME=VALUE for a parameter of {choice.method}. "
                f"{suggestion(name, names)}"
            )
        try:
            value = ast.literal_eval(text.capitalize() if text.isalpha() else text)
        except (ValueError, SyntaxError):
            value = text
        made.set_params(**{names[name]: value})
    return made


def check_outputs(inputs: list[str], table: str | None, *others: str | None) -> None:
    """Refuse paths that cannot be written, or whose writing would destroy another of the files."""
    taken = {Path(path).expanduser().resolve() for path in inputs}
    for position, path in enumerate([table, *others]):
        if path is None:
            continue
        files.check_destination(path, table=position == 0)
        place = Path(path).expanduser().resolve()
        if place in taken and path != "-" and not place.is_char_device():
            raise InputError(
                f"{shown(path)} is named twice, and writing it would destroy the other file. "
                "Choose another name."
            )
        taken.add(place)


def command_line() -> str:
    """The command as it was typed."""
    return shlex.join(["fewlabel", *sys.argv[1:]])
