"""One variable on a mesh, and the file that holds some."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import pandas as pd

from nnkit.errors import InputError, listing, suggestion
from nnkit.gridding.inputs.rasters.mesh import Mesh
from nnkit.gridding.inputs.rasters.sampling import Read, Sampler
from nnkit.gridding.space import Space
from nnkit.numerics.types import Array
from nnkit.tables.names import recognise
from nnkit.tables.units import conversion, in_metres

GROUND_STANDARD_NAMES = ("surface_altitude", "surface_geopotential")
GROUND_NAMES = ("orog", "orography", "hsurf", "hgt", "zs", "phis", "topo", "terrain", "elevation")


class RasterTimes(NamedTuple):
    """When each of a raster's bands holds."""

    #: UTC times, or step numbers.
    stamps: pd.Index
    #: The start and end of the period that each band covers, if the file says.
    bounds: tuple[pd.Index, pd.Index] | None = None


def no_times() -> None:
    return None


@dataclass(frozen=True, eq=False)
class Raster:
    """One variable, with a band for each time. Nothing is read until it is asked for."""

    name: str
    mesh: Mesh
    read: Read
    bands: int = 1
    #: Decodes the bands' times, which only some uses need; it gives None if the file has none.
    times: Callable[[], RasterTimes | None] = no_times
    #: As the CF conventions name them.
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def text(self, attribute: str) -> str:
        value = str(self.attributes.get(attribute) or "").strip()
        return "" if value == "unknown" else value

    @property
    def units(self) -> str | None:
        return self.text("units") or None

    def as_heights(self) -> Self:
        """In metres above the sea."""
        factor = in_metres(self.units, self.name)
        is_depth = self.text("positive").lower() == "down" or (
            not self.text("positive") and "depth" in self.text("standard_name")
        )
        read = partial(_scaled, self.read, -factor if is_depth else factor)
        return replace(self, read=read, attributes={"units": "m"})

    def sample(self, x: Array, y: Array, space: Space) -> Array:
        """The first band at some places."""
        return Sampler.of(self.mesh, x, y, space)(self.read, slice(0, 1))[0]


def _scaled(read: Read, factor: float, bands: slice, rows: slice, columns: slice) -> Array:
    return read(bands, rows, columns) * factor


@dataclass(frozen=True)
class RasterFile:
    """The variables of a file or an xarray object."""

    name: str
    #: Its variables' mesh, which a template needs alone.
    mesh: Mesh
    variables: Mapping[str, Raster]
    #: What the user chose of them, and said of their times.
    chosen: tuple[str, ...] = ()
    when: str | None = None
    #: Whether a lone variable may be anything, as in a table, and so is terrain only by its name.
    named_only: bool = False

    def find(self, name: str) -> Raster:
        spelt = {key.lower(): key for key in self.variables}
        if (key := name if name in self.variables else spelt.get(name.lower())) is None:
            hint = suggestion(name, self.variables)
            raise InputError(f"{self.name} has no variable {name!r}. {hint}")
        return self.variables[key]

    @property
    def ground(self) -> str | None:
        """The variable that is a model's terrain, if one is."""
        return next((key for key, one in self.variables.items() if _is_ground(key, one)), None)

    def heights(self) -> Raster:
        """The file as terrain."""
        names = list(self.chosen or self.variables)
        if self.named_only and not self.chosen and "elevation" not in names:
            raise InputError(f"{self.name} has no column of elevation")
        name = names[0] if len(names) == 1 else self.ground or recognise(names, "elevation")
        if name is None:
            raise self.ambiguity(names, "one layer, or one named elevation")
        return self.find(name).as_heights()

    def ambiguity(self, names: list[str], needed: str = "one") -> InputError:
        if not names:
            return InputError(f"{self.name} has no variable on its grid")
        return InputError(
            f"{self.name} holds several variables ({listing(names, 12)}), and needs {needed}. "
            f"Choose as in {self.name}:{names[0]}, or give a DataArray"
        )


def _is_ground(name: str, raster: Raster) -> bool:
    if raster.text("standard_name") in GROUND_STANDARD_NAMES:
        return True
    if raster.text("GRIB_typeOfLevel") not in ("", "surface"):
        return False
    return name.lower() in GROUND_NAMES or bool(
        conversion(raster.units or "", "m2 s-2") and name.lower() == "z"
    )
