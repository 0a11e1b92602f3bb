"""GRIB messages, as datasets that follow the CF conventions."""

from pathlib import Path
from typing import Any

from nnkit.errors import require

OPTIONS = {
    "indexpath": "",  # an index file would be written beside the input, and is a pickle
    "time_dims": ("valid_time",),
    "errors": "raise",
    "read_keys": ["resolutionAndComponentFlags"],  # a polar grid has no uvRelativeToGrid
}


def grib_datasets(path: Path) -> list[Any]:
    """One for each kind of level."""
    require("pyproj", "grib")  # before ecCodes, whose wheel brings a second PROJ
    cfgrib = require("cfgrib", "grib")
    found = cfgrib.open_datasets(str(path), backend_kwargs=OPTIONS, decode_times=False, cache=False)
    if not found:
        raise ValueError("it holds no GRIB message")
    return found
