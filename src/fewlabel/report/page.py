"""Fills the templates. Every value is escaped, and figures go in as images, which run nothing."""

import base64
import io
import os
import warnings
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from fewlabel.tables.files import atomic_write

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fewlabel.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    """Give a filled template."""
    return _TEMPLATES.get_template(template).render(**values)


def write_page(path: str | os.PathLike[str], template: str, **values: Any) -> None:
    """Write a filled template, replacing `path` only once it is whole."""
    page = render(template, **values).encode(errors="replace")
    with atomic_write(path) as file:
        file.write(page)


def image(figure: Figure) -> str:
    """Give a figure as the address of an SVG image, the same for the same figure."""
    svg = io.BytesIO()
    # Text stays text, so the browser's fonts can show letters that matplotlib's lack.
    options: Any = {"svg.fonttype": "none", "svg.hashsalt": "fewlabel"}
    with matplotlib.rc_context(options), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
