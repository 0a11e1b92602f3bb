"""What a cube remembers of its analysis, so that later times continue it."""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from nnkit.gridding.analysis.budgets import ENOUGH
from nnkit.gridding.stations.history import Timeline

T = TypeVar("T")


@dataclass(frozen=True)
class Learnt:
    """Named arrays of numbers: those that earlier runs left, overwritten by this run's.

    A setting is learnt once, by `settle`. What goes on changing is read with `get` and written with
    `[name] =`. Stations keep their numbers from run to run, and new ones come last.
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    prefix: str = ""
    #: Whether this run's reports are enough to settle anything.
    sure: bool = True

    def within(self, name: str) -> Self:
        """The same arrays, for a part of the analysis whose names must not clash with others'."""
        return replace(self, prefix=f"{self.prefix}{name}_")

    def of_variable(self, number: int) -> Self:
        return self.within(f"value{number}")

    def given(self, timeline: Timeline) -> Self:
        """Unsure if the reports hardly vary, as in a dry spell, so that a later run settles it."""
        count = 0
        for reports in filter(None, timeline):
            count += int(np.sum(reports.values[:, 0] != np.median(reports.values[:, 0])))
            if count >= ENOUGH:
                break
        return replace(self, sure=count >= ENOUGH)

    def get(self, name: str, default: Any = None) -> Any:
        return self.arrays.get(self.prefix + name, default)

    def __setitem__(self, name: str, values: Any) -> None:
        self.arrays[self.prefix + name] = np.asarray(values)

    def keep(self, name: str, record: Any) -> None:
        """Store an array, or a dataclass or named tuple of numbers and arrays."""
        if isinstance(record, np.ndarray):
            self[name] = record
        for part in _fields(type(record)):
            if (values := getattr(record, part)) is not None:
                self[f"{name}_{part}"] = values

    def recall(self, name: str, cls: type[T]) -> T | None:
        """What was kept, if anything. A field that was None, or is new, takes its default."""
        found = {part: self.get(f"{name}_{part}") for part in _fields(cls)}
        parts = {k: v if v.ndim else v.item() for k, v in found.items() if v is not None}
        return cls(**parts) if parts else self.get(name)

    def settle(self, name: str, record: T) -> T:
        """What an earlier run settled on, or else this record."""
        if (earlier := self.recall(name, type(record))) is not None:
            return earlier
        if self.sure and record is not None:
            self.keep(name, record)
        return record


def _fields(cls: Any) -> list[str]:
    return [one.name for one in fields(cls)] if is_dataclass(cls) else getattr(cls, "_fields", [])
