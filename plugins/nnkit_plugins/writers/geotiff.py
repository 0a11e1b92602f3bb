"""GeoTIFF, through rasterio."""

from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import nnkit
from nnkit.contracts.gridded import Header, Summary
from nnkit.errors import require
from nnkit.numerics.threads import thread_count
from nnkit.tables import time_text
from nnkit_plugins.writers._limits import check_count

CACHE_BYTES = 32 << 20  # GDAL would otherwise hold a twentieth of the machine's memory
MAX_BANDS = 65_535
COMPRESSION = {"compress": "deflate", "zlevel": 1, "predictor": 3, "interleave": "band"}


class GeotiffWriter(nnkit.Writer):
    """GeoTIFF, north up, with a band for each time of each layer in turn."""

    @classmethod
    def check(cls, header: Header) -> None:
        require("rasterio", "geo")
        if not header.is_grid:
            raise nnkit.InputError("a GeoTIFF holds a grid: write points or areas to .csv or .nc")
        for steps in map(np.diff, (header.x, header.y)):
            if not np.allclose(steps, steps.mean(), rtol=0.01, atol=0):
                raise nnkit.InputError("a GeoTIFF needs evenly spaced cells, unlike the template's")
        times = 1 if header.times is None else len(header.times)
        check_count(len(header.layers) * times, MAX_BANDS, "GeoTIFF bands")

    def __init__(self, path: Path, header: Header) -> None:
        import rasterio

        super().__init__(path, header)
        self.times = [""] if header.times is None else list(time_text(header.times))
        bands = list(product(header.layers, self.times))
        with ExitStack() as stack:
            stack.enter_context(rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES))
            self.image = stack.enter_context(
                rasterio.open(path, "w", **_profile(header, len(bands)))
            )
            self.image.descriptions = [f"{layer.column} {time}".strip() for layer, time in bands]
            self.image.units = [layer.attributes.get("units", "") for layer, _ in bands]
            self.opened = stack.pop_all()

    def write(self, start: int, values: np.ndarray) -> None:
        north_first, west_first = np.argsort(-self.header.y), np.argsort(self.header.x)
        for number, block in enumerate(values):
            first = 1 + number * len(self.times) + start
            upright = block[:, north_first][:, :, west_first].astype(np.float32)
            self.image.write(upright, range(first, first + len(block)))

    def finish(self, summary: Summary) -> None:
        import rasterio

        tags = self.header.attributes
        self.image.update_tags(**{key: tags[key] for key in ("title", "source", "nnkit_settings")})
        self.image.close()
        with rasterio.open(self.path) as image:  # closing does not report a full disk; reading does
            image.read(image.count)

    def close(self) -> None:
        self.opened.close()


def _profile(header: Header, bands: int) -> dict[str, Any]:
    from rasterio import Affine

    x, y = header.x, header.y
    width, height = np.ptp(x) / (len(x) - 1), np.ptp(y) / (len(y) - 1)
    west = x.min() - 360 if header.geographic and x.min() >= 180 else x.min()
    return {
        "driver": "GTiff",
        "width": len(x),
        "height": len(y),
        "count": bands,
        "dtype": "float32",
        "nodata": np.nan,
        "crs": header.crs,
        "transform": Affine(width, 0, west - width / 2, 0, -height, y.max() + height / 2),
        "bigtiff": "if_safer",
        "num_threads": thread_count(),
        **COMPRESSION,
    }


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return GeotiffWriter
