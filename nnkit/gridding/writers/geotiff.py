"""GeoTIFF, north up, with a band for each time of each layer in turn."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from nnkit.gridding.geometry import LON_LAT
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.times import time_text
from nnkit.gridding.writers import Writer, cf

CACHE_BYTES = 32 << 20  # GDAL would otherwise hold a twentieth of the machine's memory


@contextmanager
def opened(path: Path, plan: Plan) -> Iterator[Writer]:
    x, y, space = plan.targets.x, plan.targets.y, plan.space
    width, height = np.ptp(x) / (len(x) - 1), np.ptp(y) / (len(y) - 1)
    west = x.min() - 360 * (space.geographic and x.min() >= 180)
    times = [""] if plan.times is None else list(time_text(plan.times))
    profile = {
        "driver": "GTiff",
        "width": len(x),
        "height": len(y),
        "count": len(plan.layers) * len(times),
        "dtype": "float32",
        "nodata": np.nan,
        "crs": LON_LAT if space.geographic else space.crs and space.crs.to_wkt(),
        "transform": rasterio.Affine(width, 0, west - width / 2, 0, -height, y.max() + height / 2),
        "compress": "deflate",
        "zlevel": 1,
        "predictor": 3,
        "interleave": "band",
        "bigtiff": "if_safer",
    }
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES):
        with rasterio.open(path, "w", **profile) as image:
            bands = list(product(plan.layers, times))
            image.descriptions = [f"{layer.column} {time}".strip() for layer, time in bands]
            image.units = [layer.attributes.get("units", "") for layer, _ in bands]
            yield GeoTiff(image, len(times), np.argsort(-y), np.argsort(x))
        with rasterio.open(path) as image:  # closing does not report a full disk; reading does
            image.read(image.count)


@dataclass
class GeoTiff(Writer):
    image: Any
    times: int
    north_first: np.ndarray
    west_first: np.ndarray

    def write(self, start: int, values: np.ndarray) -> None:
        for number, block in enumerate(values):
            first = 1 + number * self.times + start
            upright = block[:, self.north_first][:, :, self.west_first].astype(np.float32)
            self.image.write(upright, range(first, first + len(block)))

    def finish(self, outcome: Outcome) -> None:
        tags = cf.global_attributes(outcome)
        self.image.update_tags(**{key: tags[key] for key in ("title", "source", "nnkit_settings")})
