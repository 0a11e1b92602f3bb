"""Collects everything that is wrong with a config, each thing with its line."""

from collections.abc import Iterator
from contextlib import contextmanager

from nnkit.errors import InputError, NnkitError

Place = tuple[str | int, ...]  # the keys and list positions that lead to a value
MOST_SHOWN = 100


class SettingError(InputError):
    """An error that knows which key of its section is to blame."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@contextmanager
def blame(key: str) -> Iterator[None]:
    """Put a failure inside the block down to this key."""
    try:
        yield
    except NnkitError as error:
        raise SettingError(key, str(error)) from error


class Problems:
    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Place, int] = {}
        self.overridden: list[Place] = []
        self.found: dict[str, int] = {}  # each message once, with its line

    def line(self, place: Place) -> int | None:
        """The line of a value, or of the nearest one around it. Shorthands skip steps."""
        known: Place = ()
        for step in place:
            known = (*known, step) if (*known, step) in self.lines else known
        return self.lines.get(known)

    def add(self, place: Place, message: str) -> None:
        path = ".".join(map(str, place))
        if any(place[: len(changed)] == changed for changed in self.overridden):
            self.found[f"override of {path}: {message}"] = 0
        else:
            self.add_line(self.line(place), f"{path}: {message}" if path else message)

    def add_line(self, line: int | None, message: str) -> None:
        where = f"{self.source}:{line}" if line else self.source
        self.found[f"{where}: {message}"] = line or 0

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Note a failure inside the block, and carry on after it."""
        try:
            yield
        except SettingError as error:
            self.add((*place, error.key), str(error))
        except (NnkitError, OSError) as error:
            self.add(place, str(error))

    def fatal(self, line: int | None, message: str) -> InputError:
        """The error to raise when checking cannot go on."""
        self.add_line(line, message)
        return self.error()

    def error(self) -> InputError:
        messages = sorted(self.found, key=self.found.__getitem__)
        heading = [f"{len(messages):,} problems"] if len(messages) > 1 else []
        return InputError("\n".join(heading + messages[:MOST_SHOWN]))

    def raise_any(self) -> None:
        if self.found:
            raise self.error()
