"""What all figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#F0E442", "#000000"]
GREY = "#9a9a9a"
N_STYLES = 3 * len(COLORS)

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Options for any text that holds a user's words, so that `$x$` stays as it is."""


def new_figure(width: float, height: float, *, on_screen: bool) -> Figure:
    """Make a figure; pyplot, which shows figures and keeps them alive, only if `on_screen`."""
    if not on_screen:
        return Figure((width, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def class_style(place: int) -> dict[str, Any]:
    """Give a class's colour and marker, which differ for the first `N_STYLES` classes."""
    return {"color": COLORS[place % len(COLORS)], "marker": "osD"[place % N_STYLES // len(COLORS)]}


def tidy(axes: Axes, grid: Any = "both") -> None:
    """Give axes a light grid and no box."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis=grid, color="#e6e6e6")
    axes.set_axisbelow(True)


def legend(figure: Figure, handles: list[Any], names: list[Any], **options: Any) -> None:
    """Add a legend whose names are a user's words."""
    made = figure.legend(handles, [shortened(name) for name in names], frameon=False, **options)
    for text in made.get_texts():
        text.set(**AS_TYPED)


def shortened(text: object, length: int = 30) -> str:
    """Cut a user's text to fit a figure."""
    # SVG cannot hold control characters.
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    return line if len(line) <= length else line[: length - 1] + "…"
