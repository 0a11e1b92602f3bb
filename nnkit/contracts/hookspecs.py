"""The whole extension surface: a plugin module implements one of these hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from nnkit.contracts.metric import Metric
    from nnkit.contracts.model import Model
    from nnkit.contracts.reader import Reader
    from nnkit.contracts.splitter import Splitter
    from nnkit.contracts.writer import Writer

hookspec = pluggy.HookspecMarker("nnkit")
hookimpl = pluggy.HookimplMarker("nnkit")


@hookspec(firstresult=True)
def nnkit_model() -> type[Model] | None:
    """Return the model class of a module listed in the `nnkit.models` entry points."""


@hookspec(firstresult=True)
def nnkit_reader() -> type[Reader] | None:
    """Return the reader class of a module listed in the `nnkit.readers` entry points."""


@hookspec(firstresult=True)
def nnkit_writer() -> type[Writer] | None:
    """Return the writer class of a module listed in the `nnkit.writers` entry points."""


@hookspec(firstresult=True)
def nnkit_metric() -> type[Metric] | None:
    """Return the metric class of a module listed in the `nnkit.metrics` entry points."""


@hookspec(firstresult=True)
def nnkit_split() -> type[Splitter] | None:
    """Return the splitter class of a module listed in the `nnkit.splits` entry points."""
