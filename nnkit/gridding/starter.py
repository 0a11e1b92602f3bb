"""What `nnkit init` writes: some configs, and the synthetic weather of an island."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import xarray

from nnkit.errors import InputError, listing
from nnkit.files import atomic_write
from nnkit.numerics.types import Array
from nnkit.tables import write_csv

CENTRE = -30.0, 45.0  # open sea
HALF_WIDTH, HALF_HEIGHT = 4.0, 2.2  # degrees
U, V = np.linspace(-1.2, 1.2, 481), np.linspace(-1.2, 1.2, 265)  # the rasters' axes, in those
STATIONS = 240
LAPSE_RATE = -0.0065
DISTRICTS = {
    "North": (-0.1, 0.5),
    "East": (0.6, 0.1),
    "South": (0.15, -0.5),
    "West": (-0.55, -0.1),
    "Highlands": (0.05, -0.05),
}


def write_starter(folder: Path) -> list[Path]:
    """Write the files, or none of them if any is already there."""
    stations = synthetic_stations()
    writers: dict[str, Callable[[Path], None]] = {
        "stations.csv": partial(write_csv, stations),
        "hourly.csv": partial(write_csv, synthetic_hours(stations)),
        "latest.csv": partial(write_csv, synthetic_next_hour(stations)),
        "terrain.nc": _write_terrain,
        "radar.nc": _write_radar,
        "districts.geojson": _write_districts,
        "grid.yaml": _copy_config,
        "areas.yaml": _copy_config,
        "radar.yaml": _copy_config,
        "ensemble.yaml": _copy_config,
        "maps.yaml": _copy_config,
        "append.yaml": _copy_config,
        "study.yaml": _copy_config,
    }
    if existing := [name for name in writers if (folder / name).exists()]:
        raise InputError(f"{folder} already holds {listing(existing)}: choose another folder")
    for name, write in writers.items():
        write(folder / name)
    return [folder / name for name in writers]


def synthetic_stations() -> pd.DataFrame:
    """One time's reports, with a mistyped pressure for quality control to find."""
    rng = np.random.default_rng(0)
    u, v = rng.uniform(-1, 1, (2, 20 * STATIONS))
    settled = _relief(u, v) > 0
    u, v = u[settled][:STATIONS], v[settled][:STATIONS]
    height, noise = np.round(_relief(u, v)), rng.normal(size=(6, STATIONS))
    low = np.exp(-((u + 0.35) ** 2 + (v - 0.3) ** 2) / 0.35)
    east, north = 4 - 30 * (v - 0.3) * low + 0.5 * noise[0], 30 * (u + 0.35) * low + 0.5 * noise[1]
    front = _rain_band(u, v)
    table = pd.DataFrame(
        {
            "station": [f"synthetic-{number:03}" for number in range(1, STATIONS + 1)],
            "lon": np.round(CENTRE[0] + HALF_WIDTH * u, 3),
            "lat": np.round(CENTRE[1] + HALF_HEIGHT * v, 3),
            "elevation": height,
            "temperature": np.round(_temperature(u, v, height, 0) + 0.25 * noise[2], 1),
            "pressure": np.round(1018 - 19 * low + 3 * u + 0.15 * noise[3], 1),
            "rain": np.round(_rain(u, v, 0.1 * noise[4]), 1),
            "humidity": np.round(np.minimum(68 + 32 * front - 8 * u + 2 * noise[5], 100)),
            "wind_speed": np.round(np.hypot(east, north), 1),
            "wind_direction": np.round(np.degrees(np.arctan2(-east, -north))) % 360,
        }
    )
    table.loc[41, "pressure"] -= 100
    return table


def synthetic_hours(stations: pd.DataFrame) -> pd.DataFrame:
    """A day of three-hourly temperature without coordinates, with gaps and two faults."""
    rows = _hours(stations, range(0, 24, 3), np.random.default_rng(1))
    rows.loc[[100, 900], "temperature"] = 95, -999
    return rows


def synthetic_next_hour(stations: pd.DataFrame) -> pd.DataFrame:
    """The time that follows that day, with gaps of its own."""
    return _hours(stations, [24], np.random.default_rng(2))


def _hours(stations: pd.DataFrame, hours: Iterable[int], rng: np.random.Generator) -> pd.DataFrame:
    rows = stations.merge(pd.DataFrame({"hour": hours}), how="cross")
    rows = rows[rng.random(len(rows)) > 0.05].reset_index(drop=True)
    u, v = (rows["lon"] - CENTRE[0]) / HALF_WIDTH, (rows["lat"] - CENTRE[1]) / HALF_HEIGHT
    weather = _temperature(u, v, rows["elevation"], rows["hour"]) + rng.normal(0, 0.25, len(rows))
    times = rows["hour"].map(lambda hour: f"2024-06-{1 + hour // 24:02}T{hour % 24:02}:00Z")
    return pd.DataFrame(
        {"station": rows["station"], "time": times, "temperature": weather.round(1)}
    )


def _temperature(u: Array, v: Array, height: Array, hour: float | Array) -> Array:
    front = np.tanh((u + 0.15 - 0.6 * v - hour / 40) / 0.3)
    return 15 - 2.5 * v + 2.5 * front - 3 * np.cos((hour - 3) * np.pi / 12) + LAPSE_RATE * height


def _rain_band(u: Array, v: Array) -> Array:
    return np.exp(-(((u + 0.15 - 0.6 * v + 0.3 * v**2) / 0.28) ** 2))


def _rain(u: Array, v: Array, noise: Array) -> Array:
    """A band of rain, with cells in it that are finer than the network."""
    cells = np.sin(31 * u + 9 * np.sin(7 * v)) * np.sin(23 * v + 5 * np.sin(11 * u))
    return np.maximum((5 + 0.8 * cells) * _rain_band(u, v) - 1.2 + noise, 0) ** 2


def _relief(u: Array, v: Array) -> Array:
    """Metres above the sea, for u and v from -1 to 1: a dome and a ridge, roughened by waves."""
    rng, rough = np.random.default_rng(7), np.zeros(np.broadcast(u, v).shape)
    for frequency in np.geomspace(3, 90, 120):
        bearing, phase = rng.uniform(0, 2 * np.pi, 2)
        along = 1.3 * u * np.cos(bearing) + v * np.sin(bearing)
        rough += np.sin(frequency * along + phase) / frequency**0.9
    dome = 420 * (1 - (u / 0.8) ** 2 - (v / 0.76) ** 2)
    ridge = np.exp(-(((v + 0.1 - 0.5 * u) / 0.17) ** 2) - ((u - 0.1) / 0.5) ** 2)
    return dome + 1300 * ridge + (110 + 300 * ridge) * rough


def _write_terrain(path: Path) -> None:
    height = np.maximum(_relief(U, V[:, None]), 0)
    _write_raster(path, "elevation", height, "m", "terrain of an island that does not exist")


def _write_radar(path: Path) -> None:
    noise = np.random.default_rng(3).normal(0, 0.05, (len(V), len(U)))
    rain = 0.7 * _rain(U, V[:, None], noise).round(1)
    rain[np.hypot(U + 0.35, V[:, None] + 0.4) < 0.15] = np.nan
    _write_raster(path, "rain", rain, "mm", "radar")


def _write_raster(path: Path, name: str, values: Array, units: str, title: str) -> None:
    raster = xarray.Dataset(
        {name: (("lat", "lon"), values.astype(np.float32), {"units": units})},
        {
            "lon": ("lon", CENTRE[0] + HALF_WIDTH * U, {"units": "degrees_east"}),
            "lat": ("lat", CENTRE[1] + HALF_HEIGHT * V, {"units": "degrees_north"}),
        },
        {"title": f"Synthetic {title}"},
    )
    with atomic_write(path) as scratch:
        raster.to_netcdf(scratch, encoding={axis: {"_FillValue": None} for axis in raster.coords})


def _write_districts(path: Path) -> None:
    """The land, divided among the nearest of a few towns."""
    import shapely
    from contourpy import contour_generator

    coasts = contour_generator(U, V, _relief(U, V[:, None])).lines(0.5)
    land = shapely.union_all([shapely.Polygon(ring).buffer(0) for ring in coasts if len(ring) > 20])
    towns = shapely.multipoints(list(DISTRICTS.values()))
    shares = shapely.voronoi_polygons(towns, extend_to=land, ordered=True).geoms
    districts = shapely.transform(
        shapely.intersection(list(shares), land),
        lambda places: np.round(places * (HALF_WIDTH, HALF_HEIGHT) + CENTRE, 4),
    )
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": shape.__geo_interface__}
        for name, shape in zip(DISTRICTS, districts, strict=True)
    ]
    whole = {"type": "FeatureCollection", "name": "synthetic districts", "features": features}
    with atomic_write(path) as scratch:
        scratch.write_text(json.dumps(whole), encoding="utf-8")


def _copy_config(path: Path) -> None:
    with atomic_write(path) as scratch:
        scratch.write_bytes((files("nnkit") / "templates" / f"starter-{path.name}").read_bytes())
