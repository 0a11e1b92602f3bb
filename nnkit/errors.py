"""What nnkit raises, and helpers for messages that say what to do.

A message is a run of text and `Setting`s, so that each front end can spell a setting its own way:

    InputError("name the column with ", Setting("lon"))    # `lon`, or --lon on the command line
"""

import difflib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, NamedTuple

__all__ = [
    "FitError",
    "FitWarning",
    "InputError",
    "NnkitError",
    "PluginError",
    "Setting",
    "listing",
    "require",
    "suggestion",
]


class Setting(NamedTuple):
    """A setting that a message names, perhaps with a value to give it.

    `of` marks an option of the reader or a parameter of the model, as against a command's own.
    """

    name: str
    value: Any = None
    of: Literal["reader", "model"] | None = None

    def __str__(self) -> str:
        """As a keyword in Python."""
        return f"`{self.name}`" if self.value is None else f"`{self.name}={self.value!r}`"


#: Writes a setting as the users of one front end would.
Spelling = Callable[[Setting], str]


class Terminated(SystemExit):
    """A signal asked the command to stop. Unlike a plugin's `sys.exit`, it is nobody's failure."""


class NnkitError(Exception):
    """A failure whose message is written for users. The command line prints it alone.

    `args` holds the message's parts.
    """

    def __init__(self, *parts: object, setting: str | None = None) -> None:
        super().__init__(*parts)
        #: The settings that lead to the fault, outermost first, such as ("parameters", "k").
        self.blamed: tuple[str, ...] = (setting,) if setting else ()
        #: That of the front end that it came through, if `spelt_by` has said.
        self.spelling: Spelling | None = None

    @property
    def setting(self) -> str | None:
        """The name of the setting at fault, if one is."""
        return self.blamed[-1] if self.blamed else None

    def text(self, spelling: Spelling) -> str:
        """The message, with its settings spelt this way."""
        return "".join(spelling(p) if isinstance(p, Setting) else str(p) for p in self.args)

    def __str__(self) -> str:
        return self.text(self.spelling or str)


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


@contextmanager
def blame(setting: str) -> Iterator[None]:
    """Put a failure inside the block down to this setting, or to the one within that it names."""
    try:
        yield
    except NnkitError as error:
        error.blamed = (setting, *error.blamed)
        raise


@contextmanager
def spelt_by(spelling: Spelling) -> Iterator[None]:
    """Make a failure that leaves the block print as this front end spells. Otherwise use `text`."""
    try:
        yield
    except NnkitError as error:
        error.spelling = spelling
        raise


def nested(setting: Setting, own: Collection[str], holders: dict[str, str]) -> str | None:
    """The mapping in which a front end takes a plugin's setting, unless it is one of its `own`."""
    return holders.get(setting.of) if setting.of and setting.name not in own else None


def suggestion(name: object, choices: Iterable[object]) -> str:
    """A sentence that offers the choice nearest to a wrong name, or lists them."""
    choices = list(dict.fromkeys(map(str, choices)))
    return near_miss(name, choices) or f"Choose from: {listing(choices, 20) or 'nothing'}."


def near_miss(name: object, choices: Iterable[object]) -> str:
    """A question that offers the choice nearest to a wrong name; empty if none is near."""
    spellings = {str(choice).lower(): str(choice) for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), spellings, n=1)
    return f"Did you mean {spellings[nearest[0]]!r}?" if nearest else ""


def listing(items: Sequence[object], limit: int = 5) -> str:
    """The first few items, and a count of the rest."""
    shown = ", ".join(str(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        names = {"sklearn": "scikit-learn", "mpl_toolkits": "basemap-data"}
        top = module.partition(".")[0]
        raise PluginError(
            f"this needs {module}, from nnkit's {extra!r} extra. Run `pip install "
            f"{names.get(top, top)}`, "
            f'or `pip install ".[{extra}]"` in a checkout'
        ) from error
