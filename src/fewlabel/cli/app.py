"""The commands' names, options and help, and the one place where errors become messages."""

import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from fewlabel.cli.messages import say, with_command_options
from fewlabel.cli.options import (
    DEFAULT_CHOICE,
    DEFAULT_READING,
    DEFAULT_TASK,
    Choice,
    Output,
    Reading,
    Table,
    Task,
)

app = App(
    name="fewlabel",
    help="Fill in a table's missing labels from the few that it has.",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
Flag = Annotated[bool, Parameter(negative=(), show_default=False)]


@app.command(sort_key=0)
def label(
    table: Table,
    /,
    *,
    task: Task = DEFAULT_TASK,
    choice: Choice = DEFAULT_CHOICE,
    output: Output = None,
    min_confidence: float = 0,
    report: str | None = None,
    model: str | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Fill the blanks in a column, and say how far to trust the result.

    Parameters
    ----------
    table : str
        A CSV, TSV, xlsx or Parquet file, or - for standard input.
    output : str, optional
        Where to write the filled table: .csv, .tsv, .xlsx or .parquet. By default, standard output.
    min_confidence : float
        Leave rows blank whose confidence is below this.
    report : str, optional
        Where to write a report, as one HTML page.
    model : str, optional
        Where to save the model, for `fewlabel predict`.
    """
    from fewlabel.cli import labeling

    labeling.label(table, task, choice, reading, output, min_confidence, report, model)


@app.command(sort_key=1)
def predict(
    model: str,
    table: Table,
    /,
    *,
    output: Output = None,
    min_confidence: float = 0,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Label a table of any length with a saved model.

    Parameters
    ----------
    model : str
        A file from `fewlabel label --model`.
    table : str
        A CSV, TSV, xlsx or Parquet file, or - for standard input.
    output : str, optional
        Where to write the filled table: .csv, .tsv, .xlsx or .parquet. By default, standard output.
    min_confidence : float
        Leave rows blank whose confidence is below this.
    """
    from fewlabel.cli import labeling

    labeling.predict(model, table, reading, output, min_confidence)


@app.command(sort_key=2)
def suggest(
    table: Table,
    /,
    *,
    task: Task = DEFAULT_TASK,
    choice: Choice = DEFAULT_CHOICE,
    n: Annotated[int, Parameter(name=["--count", "-n"])] = 20,
    output: Output = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """List the rows most worth labelling next.

    Parameters
    ----------
    table : str
        A CSV, TSV, xlsx or Parquet file, or - for standard input.
    n : int
        How many rows.
    output : str, optional
        Where to write them: .csv, .tsv, .xlsx or .parquet. By default, standard output.
    """
    from fewlabel.cli import labeling

    labeling.suggest(table, task, choice, reading, output, n)


@app.command(sort_key=3)
def compare(
    *tables: Table,
    task: Task = DEFAULT_TASK,
    method: Annotated[tuple[str, ...], Parameter(name=["--method", "-m"])] = (
        "auto,logistic,self-logistic,lda,self-lda",
    ),
    measure: tuple[str, ...] = ("error",),
    k: Annotated[int | None, Parameter(name=["--k", "-k"])] = None,
    repeats: int = 1,
    leaveout: Literal["test", "labeled"] = "test",
    n_labeled: str | None = None,
    prop_unlabeled: float = 0.5,
    n_min: int = 1,
    pre_scale: Flag = False,
    pre_pca: Flag = False,
    time: Flag = False,
    output: Output = None,
    report: str | None = None,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Cross-validate methods on one or more tables.

    Parameters
    ----------
    tables : str
        CSV, TSV, xlsx or Parquet files.
    method : tuple of str
        Names from `fewlabel methods`. Repeat it, or separate them with commas.
    measure : tuple of str
        error, accuracy, loss_test, loss_labeled, loss_train, or a scikit-learn scorer. Repeat
        it, or separate them with commas.
    k : int, optional
        The splits in each repeat. By default 10, or one for each label if there are fewer.
    repeats : int
        How many times to draw the splits.
    leaveout : str
        Which part is disjoint within a repeat.
    n_labeled : str, optional
        The labels kept in a split: a count, enough, d, 2d or all. By default all if the target
        has blanks, else 10.
    prop_unlabeled : float
        With --leaveout labeled, the share of the other rows that is unlabelled.
    n_min : int
        The fewest labels of each class in a split.
    pre_scale : bool
        Standardise the columns by each split's training rows.
    pre_pca : bool
        Keep the principal components with 99% of the training rows' variance.
    time : bool
        Also measure the seconds spent fitting.
    output : str, optional
        Where to write every value measured: .csv, .tsv, .xlsx or .parquet.
    report : str, optional
        Where to write a report, as one HTML page.
    """
    from fewlabel.cli import comparing

    design = {
        "k": k,
        "repeats": repeats,
        "leaveout": leaveout,
        "n_labeled": int(n_labeled)
        if n_labeled and re.fullmatch(r"-?\d+", n_labeled)
        else n_labeled,
        "prop_unlabeled": prop_unlabeled,
        "n_min": n_min,
        "pre_scale": pre_scale,
        "pre_pca": pre_pca,
        "time": time,
    }
    comparing.compare(tables, task, reading, method, measure, design, output, report)


@app.command(sort_key=4)
def methods() -> None:
    """List the names that --method takes."""
    from fewlabel import catalog

    groups = {
        "Semi-supervised methods": catalog.SEMI_SUPERVISED,
        "Wrappers around a learner, as in self-tree": {
            f"{name}-LEARNER": method for name, method in catalog.WRAPPERS.items()
        },
        "Learners, which by themselves use the labelled rows only": catalog.LEARNERS,
    }
    blocks = (
        "\n".join(
            [
                f"{title}:",
                *(f"  {name:<23}{m.description} ({m.estimator})" for name, m in group.items()),
            ]
        )
        for title, group in groups.items()
    )
    print("\n\n".join(blocks))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. A user's mistake ends it with a message and the exit status 2."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            app(arguments, print_error=False, exit_on_error=False)
            sys.stdout.flush()
    except CycloptsError as error:
        error.verbose = False
        say(f"fewlabel: {error} See fewlabel --help.")
        sys.exit(2)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        say("fewlabel: Out of memory. Fit to part of the table with --model, then use predict.")
        sys.exit(1)
    except (ValueError, OSError) as error:
        from fewlabel import InputError

        if not isinstance(error, InputError | OSError):
            raise
        say(f"fewlabel: {with_command_options(str(error))}")
        sys.exit(2)


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    say(f"Warning: {with_command_options(str(message))}")
