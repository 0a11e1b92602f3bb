"""Collects everything that is wrong with a config, each thing with its line."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from nnkit.errors import InputError, NnkitError, Spelling
from nnkit.experiment.config.spelling import in_study, message_of

KeyPath = tuple[str | int, ...]  # the keys and list positions that lead to a value
MOST_SHOWN = 100


class Problems:
    """The problems found so far in one config. Each check is given it, and adds its own."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[KeyPath, int] = {}
        self.overridden: list[KeyPath] = []
        #: Places that take their value from a top-level key, each with what to say of the taker.
        self.inherited: dict[KeyPath, str] = {}
        #: Places whose values are written elsewhere in the config, and where.
        self.moved: dict[KeyPath, KeyPath] = {}
        self.found: dict[str, int] = {}  # each message once, with its line

    def line(self, place: KeyPath) -> int | None:
        """The line of a value, or of the nearest one around it. Shorthands skip steps."""
        known: KeyPath = ()
        for step in place:
            known = (*known, step) if (*known, step) in self.lines else known
        return self.lines.get(known)

    def add(self, place: KeyPath, message: str) -> None:
        """Note a problem with the value at this place."""
        if place in self.inherited:
            place, message = place[-1:], self.inherited[place] + message
        for taker, written in self.moved.items():
            if place[: len(taker)] == taker:
                place = (*written, *place[len(taker) :])
        path = ".".join(map(str, place))
        if any(place[: len(changed)] == changed for changed in self.overridden):
            self.found[f"override of {path}: {message}"] = 0
        else:
            self.add_line(self.line(place), f"{path}: {message}" if path else message)

    def add_within(self, place: KeyPath, found: Iterable[tuple[KeyPath, str]]) -> None:
        """Note problems whose places are given from the section at this one."""
        for inner, message in found:
            self.add((*place, *inner), message)

    def add_line(self, line: int | None, message: str) -> None:
        """Note a problem with a line, or with the whole config."""
        where = f"{self.source}:{line}" if line else self.source
        self.found[f"{where}: {message}"] = line or 0

    @contextmanager
    def at(
        self, *place: str | int, keys: Collection[str] = (), spelling: Spelling = in_study
    ) -> Iterator[None]:
        """Note a failure inside the block, and carry on after it.

        `keys` are those of the section at this place. A failure that blames one gets its line.
        """
        try:
            yield
        except (NnkitError, OSError) as error:
            if isinstance(error, NnkitError) and error.blamed and error.blamed[0] in keys:
                place = (*place, error.blamed[0])
            self.add(place, message_of(error, spelling))

    def fatal(self, line: int | None, message: str) -> InputError:
        """The error to raise when checking cannot go on."""
        self.add_line(line, message)
        return self.error()

    def error(self) -> InputError:
        """One error that lists the problems in order of their lines."""
        messages = sorted(self.found, key=self.found.__getitem__)
        heading = [f"{len(messages):,} problems"] if len(messages) > 1 else []
        return InputError("\n".join(heading + messages[:MOST_SHOWN]))

    def raise_any(self) -> None:
        if self.found:
            raise self.error()
