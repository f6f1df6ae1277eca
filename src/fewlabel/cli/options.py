"""Options that several commands share."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from fewlabel.tables.files.options import ReadOptions

Table = str
Output = Annotated[str | None, Parameter(name=["--output", "-o"], allow_leading_hyphen=True)]
Reading = Annotated[ReadOptions, Parameter(name="*", group="Reading the file")]
DEFAULT_READING = ReadOptions()


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Task:
    """What to predict.

    Parameters
    ----------
    target : str, optional
        The column of labels, blank where the label is unknown.
    formula : str, optional
        In place of --target, the columns to use, as in "Species ~ . - id".
    unlabeled : str, optional
        A value that also marks an unlabelled row, such as -1; or "none" if -1 is a class.
    seed : int
        The same seed and file give the same output.
    jobs : int, optional
        How many cores to use; -1 for all, which is the default.
    """

    target: Annotated[str | None, Parameter(name=["--target", "-t"])] = None
    formula: str | None = None
    unlabeled: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    seed: int = 0
    jobs: Annotated[int, Parameter(show_default=False)] = -1


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Choice:
    """Which method to fit.

    Parameters
    ----------
    method : str
        A name from `fewlabel methods`.
    settings : tuple of str
        A parameter of the method or its learner, as in --set threshold=0.95. Repeat it for more.
    """

    method: Annotated[str, Parameter(name=["--method", "-m"])] = "auto"
    settings: Annotated[tuple[str, ...], Parameter(name="--set", show_default=False)] = ()


DEFAULT_TASK, DEFAULT_CHOICE = Task(), Choice()
