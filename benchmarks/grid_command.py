"""Whole `nnkit grid` commands, from start to exit, on synthetic lon/lat stations."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, main, rmse

WEST, EAST, SOUTH, NORTH = -10, 30, 30, 70
# The same job as a script: read, krige on the sphere with an error layer, write netCDF.
# Of PyKrige's variogram settings, these did best over both sizes.
PYKRIGE = f"""
import sys, numpy as np, pandas as pd, xarray as xr
from pykrige.ok import OrdinaryKriging
table, cells = pd.read_csv("in.csv"), int(sys.argv[1])
lon, lat = np.linspace({WEST}, {EAST}, cells), np.linspace({SOUTH}, {NORTH}, cells)
kriging = OrdinaryKriging(
    table.lon, table.lat, table.value, "spherical",
    nlags=30, weight=True, coordinates_type="geographic",
)
value, variance = kriging.execute("grid", lon, lat)
layers = {{"value": (("lat", "lon"), value), "variance": (("lat", "lon"), variance)}}
xr.Dataset(layers, {{"lon": lon, "lat": lat}}).to_netcdf("out.nc")
"""


def weather(lon, lat, hour=0):
    waves = np.sin(lon / 4 + hour / 9) * np.cos(lat / 5) + 0.3 * np.sin((lon - 2 * lat) / 2.5)
    return 1013 + 8 * waves


def station_file(stations, times, seed):
    """A temporary folder that holds in.csv, with a tenth of a series' reports absent."""
    import pandas as pd

    rng, folder = np.random.default_rng(seed), tempfile.TemporaryDirectory()
    lon, lat = rng.uniform(WEST, EAST, stations), rng.uniform(SOUTH, NORTH, stations)
    table = pd.DataFrame({"lon": lon, "lat": lat}).merge(
        pd.DataFrame({"hour": range(times)}), how="cross"
    )
    table["value"] = weather(**table) + rng.normal(0, 0.3, len(table))
    hours = table.pop("hour")
    if times > 1:
        table["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")
        table = table.sample(frac=0.9, random_state=seed)
    table.round({"lon": 5, "lat": 5, "value": 2}).to_csv(Path(folder.name, "in.csv"), index=False)
    return folder


def python(*arguments):
    def run(folder):
        subprocess.run([sys.executable, *map(str, arguments)], cwd=folder.name, check=True)

    return run


def command(cells, *more):
    grid = "--region", WEST, EAST, SOUTH, NORTH, "--resolution", (EAST - WEST) / (cells - 1)
    job = "grid", "in.csv", "--value", "value", "-o", "out.nc"
    return python("-m", "nnkit", "-q", *job, *grid, *more)


def error(folder, _):
    import xarray

    with xarray.open_dataset(Path(folder.name, "out.nc")) as result:
        field = result["value"].isel(time=0, missing_dims="ignore").to_numpy()
        truth = weather(*np.meshgrid(result["lon"], result["lat"]))
    return rmse(field[np.isfinite(field)], truth[np.isfinite(field)])


def cube_job(seed):
    from nnkit.gridding import GridSettings, job

    folder = station_file(100, 240, seed)
    paths = {"file": Path(folder.name, "in.csv"), "output": Path(folder.name, "out.nc")}
    prepared = job.prepare(GridSettings(value="value", resolution=0.2, **paths))
    field = weather(prepared.header.x, prepared.header.y[:, None], np.arange(240)[:, None, None])
    return folder, prepared, np.float32([field, np.abs(field - 1013) / 20])


def stream_netcdf(data):
    from nnkit.gridding.output.files import opened

    _, prepared, layers = data
    [(path, plugin)] = prepared.writers.items()
    with opened(path, plugin, prepared.header) as writer:
        for start in range(0, 240, 20):
            writer.write(start, layers[:, start : start + 20])


def xarray_netcdf(data):
    import xarray

    folder, _, layers = data
    cube = xarray.Dataset({name: (("t", "y", "x"), layers[i]) for i, name in enumerate("ab")})
    alike = {"zlib": True, "complevel": 1, "chunksizes": (1, *layers.shape[2:])}
    cube.to_netcdf(Path(folder.name, "out.nc"), encoding=dict.fromkeys(cube, alike))


def rows():
    for stations, cells in [(300, 200), (1000, 200), (3000, 500), (200_000, 1000)]:
        yield Row(
            f"`nnkit grid`, start to exit: {stations:,} lon/lat stations to {cells} x {cells}",
            partial(station_file, stations, 1),
            command(cells),
            # Past this size, PyKrige's vectorised route needs several gigabytes.
            {"PyKrige script": python("-c", PYKRIGE, cells)} if stations <= 1000 else {},
            error,
        )
    yield Row(
        "`nnkit grid`, start to exit: 300 stations, with a map and a report",
        partial(station_file, 300, 1),
        command(200, "-o", "out.png", "-o", "out.html"),
        error=error,
    )
    yield Row(
        "`nnkit grid`, start to exit: 100 stations at 240 times to 200 x 200",
        partial(station_file, 100, 240),
        command(200),
        error=error,
    )
    yield Row(
        "writing compressed netCDF: two layers, 240 times, about 200 x 200",
        cube_job,
        stream_netcdf,
        {"xarray": xarray_netcdf},
    )


if __name__ == "__main__":
    main(rows())
