"""The cube that a job continues, and the checks that the job fits it."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from nnkit.contracts.gridded import Header
from nnkit.contracts.writer import Writer
from nnkit.errors import InputError, Setting
from nnkit.gridding.kinds import KINDS
from nnkit.gridding.settings import INPUTS, PREDICTORS, GridSettings
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array

FORMAT = 1
#: Settings that may change from run to run: those of one file's layout, and of single stations.
FREE = {"lon", "lat", "x", "y", "elevation", "station", "time", "time_format", "day_first", "where"}
FREE |= {"columns", "missing", "reader", "reader_options", "trust"}
FREE |= {"background_units", "background_terrain"}
FREE_INPUTS = {"file", "stations", "outlines"}
#: Settings that are compared by the variables that they give, and those that no file may choose.
OF_VARIABLES, NEVER_INHERITED = {"value", "kind", "units", "direction"}, {"model", "parameters"}
MOST_MOVED = 0.05  # of the terrain: where it has gaps or sea, heights depend on the stations


@dataclass(frozen=True)
class Cube:
    """What an earlier run left. Without a `path` there was none, and every check passes."""

    #: The setting `append`.
    appends: bool = False
    path: Path | None = None
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    #: Its xarray Dataset, with only the variables that do not change with time in memory.
    dataset: Any = None
    #: The times that each output holds, as numbers, if it can be appended to and exists.
    held: dict[Path, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: GridSettings, writers: Mapping[Path, type[Writer]]) -> Self:
        """With `append`, the shortest of the outputs, since a kill may have come between two."""
        if not settings.append:
            return cls()
        if not (paths := [path for path, writer in writers.items() if writer.implements("append")]):
            problem = " needs an output that can grow, such as "
            raise InputError(Setting("append"), problem, Setting("output", "NAME.nc"))
        found = {path: _recalled(path, writers[path]) for path in paths if path.exists()}
        held = {path: arrays["times"] for path, arrays in found.items()}
        if len(found) < len(paths):
            return cls(True, held=held)
        path = min(held, key=lambda path: len(held[path]))
        with writers[path].reopen(path) as dataset:
            for variable in dataset.variables.values():
                if "time" not in variable.dims:
                    variable.load()
        if dataset.sizes.get("time") != len(held[path]):
            raise InputError(f"cannot append to {path}: another program has changed its times")
        return cls(True, path, found[path], dataset, held)

    @cached_property
    def notes(self) -> dict[str, Any]:
        """What is remembered as text: see `memory.py`."""
        return json.loads(self.arrays["notes"].tobytes()) if self.path else {}

    @property
    def axes(self) -> tuple[Array, Array] | None:
        return (self.arrays["x"], self.arrays["y"]) if "x" in self.arrays else None

    def refuse(self, *problem: str | Setting, setting: str = "append") -> NoReturn:
        raise InputError(f"cannot append to {self.path}: ", *problem, setting=setting)

    def settings(self, given: GridSettings, inputs: Collection[str]) -> GridSettings:
        """With the cube's own for those that are left out."""
        if not self.path:
            return given
        for name in sorted({*inputs}.symmetric_difference(self.notes["inputs"]) - FREE_INPUTS):
            made = "without " if name in inputs else "with "
            self.refuse("it was made ", made, Setting(name), setting=name)
        theirs, ours, inherited = self.notes["settings"], given.portable(), {}
        usual = GridSettings(value=given.value).model_dump(mode="json")
        for name in sorted(usual.keys() - FREE - OF_VARIABLES - {*INPUTS, *PREDICTORS}):
            if theirs.get(name) == ours.get(name):
                continue
            stated = name in ours or (
                name in given.model_fields_set and isinstance(usual[name], bool)
            )
            if stated or name in NEVER_INHERITED:
                made = "with " if name in theirs else "without "
                shown = _shown(name, theirs.get(name, ours.get(name)))
                self.refuse("it was made ", made, *shown, setting=name)
            inherited[name] = theirs[name]
        checked = GridSettings.checked({"value": given.value, **inherited})
        return given.model_copy(update={name: getattr(checked, name) for name in inherited})

    def variables(self, chosen: list[Variable], settings: GridSettings) -> list[Variable]:
        """With the cube's kinds and units, which one time's values could imply otherwise."""
        if not self.path:
            return chosen
        names, kinds, units = zip(*self.notes["variables"], strict=True)
        if names != tuple(variable.name for variable in chosen):
            self.refuse(f"it holds {' and '.join(names)}", setting="value")
        for variable, kind, unit in zip(chosen, kinds, units, strict=True):
            alike = variable.kind.evident_units is KINDS[kind].evident_units
            undecided = variable.kind.at_sea_level and alike  # which pressure it is
            if settings.kind and variable.kind.name != kind and not undecided:
                self.refuse(f"its {variable.name} has ", Setting("kind", kind), setting="kind")
            if unit and variable.units not in (unit, None):
                problem = f"its {variable.name} is in {unit}, not {variable.units}"
                self.refuse(problem, setting="units")
        return [
            replace(variable, kind=replace(KINDS[kind], at_sea_level=None), units=unit)
            for variable, kind, unit in zip(chosen, kinds, units, strict=True)
        ]

    def check(self, header: Header) -> None:
        """Refuse other cells, points, layers or terrain, which other input files would give."""
        if not self.path:
            return
        ours = header.coordinates | header.fixed
        if other := {*self.notes["arrays"]}.symmetric_difference([*ours, *header.arrays]):
            self.refuse(f"only one of it and this job has {min(other)}")
        for name, (dims, values, _) in header.coordinates.items():
            if "time" not in dims and not _same(values, self.dataset[name].to_numpy()):
                self.refuse(f"it has other values of {name}")
        if terrain := header.fixed.get("terrain"):
            new, old = np.maximum([terrain.values, self.dataset["terrain"].to_numpy()], 0)
            if np.mean(~np.isclose(new, old, atol=1, equal_nan=True)) > MOST_MOVED:
                self.refuse("it has other terrain", setting="terrain")


def _recalled(path: Path, writer: type[Writer]) -> dict[str, np.ndarray]:
    try:
        arrays = writer.recall(path)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"cannot append to {path}: it cannot be read ({error})") from error
    if "format" not in arrays:
        raise InputError(
            f"cannot append to {path}: it is not a cube as this version of nnkit writes them. "
            "Grid all its times again, to another name"
        )
    if arrays["format"] > FORMAT:
        raise InputError(f"cannot append to {path}: a later version of nnkit wrote it")
    return arrays


def _shown(name: str, value: Any) -> list[str | Setting]:
    if isinstance(value, list | dict):
        return [Setting(name), f" set to {json.dumps(value)}"]
    return [Setting(name, value)]


def _same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    if ours.shape != theirs.shape:
        return False
    if ours.dtype.kind != "f":
        return ours.tolist() == theirs.tolist()
    return np.allclose(ours, theirs, rtol=1e-9, equal_nan=True)
