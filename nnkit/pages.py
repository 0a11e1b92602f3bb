"""Self-contained HTML pages, and the figures in them."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import nnkit
from nnkit.files import PathLike, atomic_write

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

__all__ = ["data_url", "embedded", "figure", "number", "render"]

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a user's label with dollar signs stays text
    "font.size": 9,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.edgecolor": "#8a929c",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 8),
    "date.converter": "concise",
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    "savefig.dpi": 130,
}


@contextmanager
def figure(width: float, height: float) -> Iterator[Figure]:
    """A figure of this size in inches, in the house style. Draw and save it inside the block."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(STYLE):
        yield Figure(figsize=(width, height))


def embedded(drawing: Figure) -> str:
    """A figure as the `src` of an <img>."""
    picture = io.BytesIO()
    drawing.savefig(picture, format="png", bbox_inches="tight")
    return data_url(picture.getvalue(), "image/png")


def data_url(content: bytes, media_type: str) -> str:
    """Some bytes as an address that a page can hold."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def number(value: Any, digits: int = 3) -> str:
    """A number to a few significant digits, a dash for a missing one, and anything else as is."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "\N{EN DASH}"
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e9 else f"{value:.{digits}g}"


def render(template: str | Path, **context: Any) -> str:
    """Fill a Jinja template, which may extend base.html. All text is escaped.

    It is a plugin's own file, or the name of one in nnkit/templates.
    """
    if isinstance(template, Path):
        loaded = _environment().from_string(template.read_text(encoding="utf-8"))
    else:
        loaded = _environment().get_template(template)
    return loaded.render(version=nnkit.__version__, **context)


def write_page(path: PathLike, template: str, **context: Any) -> None:
    page = render(template, **context)
    with atomic_write(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("nnkit"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    return environment
