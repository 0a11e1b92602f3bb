"""What nnkit raises, and helpers for messages that say what to do."""

import difflib
from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType

__all__ = ["FitError", "FitWarning", "InputError", "NnkitError", "PluginError"]


class NnkitError(Exception):
    """A failure whose message is written for users. The command line prints it alone."""


class InputError(NnkitError, ValueError):
    """Data, a file, a config or a parameter is wrong, or past a limit."""


class PluginError(NnkitError):
    """A plugin is missing, ambiguous or broken, or an extra is not installed."""


class FitError(NnkitError, ArithmeticError):
    """Training diverged or could not proceed."""


class NotFittedError(NnkitError, ValueError, AttributeError):
    """A model was used before `fit`."""


class FitWarning(UserWarning):
    """The user's own settings gave a fit that should not be trusted."""


def suggestion(name: object, choices: Iterable[object]) -> str:
    """A sentence that offers the choice nearest to a wrong name, or lists them."""
    spellings = {str(choice).lower(): str(choice) for choice in choices}
    if nearest := difflib.get_close_matches(str(name).lower(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]!r}?"
    return f"Choose from: {listing(list(spellings.values()), 20) or 'nothing'}."


def listing(items: Sequence[object], limit: int = 5) -> str:
    """The first few items, and a count of the rest."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise PluginError(
            f"this needs {module}, from nnkit's {extra!r} extra. Run `pip install "
            f"{module.partition('.')[0].replace('sklearn', 'scikit-learn')}`, "
            f'or `pip install ".[{extra}]"` in a checkout'
        ) from error
