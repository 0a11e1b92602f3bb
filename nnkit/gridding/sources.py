"""How a setting names a raster: `FILE`, `FILE:VARIABLE`, and either with `@TIME`."""

import os
import re
from pathlib import Path
from typing import NamedTuple, Self

FORMATS = {
    **dict.fromkeys([".nc", ".nc4", ".cdf", ".grd", ".netcdf"], "netcdf"),
    **dict.fromkeys([".tif", ".tiff"], "geotiff"),
    **dict.fromkeys([".grib", ".grib1", ".grib2", ".grb", ".grb2"], "grib"),
    ".zarr": "zarr",
}
PARTS = re.compile(r"(.*?)(?::([^:@/\\]+))?(?:@(none|\d[\dTZ:+ -]*(?:[/\\]\w+)?))?", re.S)


class RasterName(NamedTuple):
    """A file, the variables to take from it, and what the user says of its times."""

    path: Path
    variables: tuple[str, ...] = ()
    #: "none", a time, or the first time and the step, as in "1983-01-01/1D".
    when: str | None = None

    @classmethod
    def parse(cls, given: str | Path, folder: Path = Path()) -> Self:
        """A relative path starts at `folder`. A file's own name may hold a colon."""
        parts = PARTS.fullmatch(str(given))
        if not parts or _exists(folder / given):
            return cls(folder / given)
        path = Path(parts[1]).expanduser() if Path(parts[1]).parts[:1] == ("~",) else parts[1]
        return cls(folder / path, tuple(parts[2].split(",")) if parts[2] else (), parts[3])

    @classmethod
    def unless_column(cls, given: str | Path, folder: Path = Path()) -> Self | None:
        """Text is a file's name if it ends as a raster's does, or if there is such a file."""
        name = cls.parse(given, folder)
        found = _exists(name.path) and (name.path.is_file() or re.search(r"[./\\]", str(given)))
        is_file = isinstance(given, Path) or found or name.path.suffix.lower() in FORMATS
        return name if is_file else None

    def __str__(self) -> str:
        variables = f":{','.join(self.variables)}" if self.variables else ""
        folder = "" if self.path.suffix or len(self.path.parts) > 1 else os.curdir + os.sep
        return f"{folder}{self.path}{variables}" + (f"@{self.when}" if self.when else "")


def _exists(path: Path) -> bool:
    return os.access(path, os.F_OK)  # which, unlike `exists`, takes a name of any length
