"""Gridding public data, beside GPBoost, gridpp and nnkit 0.1.0.

The files are in the folder NNKIT_BENCH_DATA, and the tables are laid out as for
accuracy_published.py. docs/accuracy.md lists the sources.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from accuracy_published import normal_crps
from harness import Row, main, named_path, public, rmse

import nnkit


def held_out(table, tested):
    return SimpleNamespace(known=table[~tested], tested=table[tested])


def modis(_):
    table = pd.read_csv(public("large/modis-temperature.csv.xz"))
    return held_out(table, table.pop("fold") == 0)


def our_points(data):
    found = nnkit.grid(data.known, value="value", at=data.tested[["lon", "lat"]])
    return found["value"].to_numpy(), found["value_standard_error"].to_numpy()


def gpboost(data):
    """Vecchia's approximation with 20 neighbours, an exponential covariance and a linear trend."""
    from gpboost import GPModel

    X, Q = (part[["lon", "lat"]].to_numpy() for part in (data.known, data.tested))
    trend = lambda P: np.column_stack([np.ones(len(P)), P - X.mean(axis=0)])  # noqa: E731
    model = GPModel(gp_coords=X, cov_function="exponential", gp_approx="vecchia", num_neighbors=20)
    model.fit(y=data.known["value"].to_numpy(), X=trend(X))
    found = model.predict(gp_coords_pred=Q, X_pred=trend(Q), predict_var=True)
    return found["mu"], np.sqrt(found["var"])


def radolan(_):
    """The gauges, and an hour's radar total."""
    import xarray

    gauges = pd.read_csv(public("guided/radolan-rain.csv"))
    with xarray.open_dataset(public("raw/radolan/radolan_ry_data_compressed.nc")) as scans:
        return gauges, scans["RY"].sum("time", skipna=False).load()


def our_merging(gauges, radar, at=None):
    targets = {"template": radar} if at is None else {"at": at[["lon", "lat"]]}
    gauges = gauges[["lon", "lat", "value"]]
    return nnkit.grid(gauges, value="value", kind="rain", background=radar, **targets)["value"]


def gridpp(gauges, radar, at=None, length=20_000, ratio=0.5, points=10):
    """Optimal interpolation with its variances, and the settings that did best on these folds."""
    import gridpp

    gridpp.set_omp_threads(os.cpu_count())
    cells = gridpp.Grid(radar["latitude"].to_numpy(), radar["longitude"].to_numpy())
    places, guess = gridpp.Points(*gauges[["lat", "lon"]].to_numpy().T), radar.to_numpy()
    ones, seen = np.ones(len(gauges)), gridpp.nearest(cells, places, guess)
    reports = places, gauges["value"].to_numpy(), ratio * ones, seen, ones
    if at is not None:
        targets = gridpp.Points(*at[["lat", "lon"]].to_numpy().T)
        cells, guess = targets, gridpp.nearest(cells, targets, guess)
    background, structure = (cells, guess, np.ones(guess.shape)), gridpp.BarnesStructure(length)
    return gridpp.optimal_interpolation_full(*background, *reports, structure, points)[0].clip(0)


def merging(method):
    """Makes the grid, and hands the method on to be scored."""
    return lambda data: (method(*data), method)


def error_by_folds(data, result):
    (gauges, radar), (_, method) = data, result
    folds = [fold for _, fold in gauges.groupby("fold")]
    found = [method(gauges.drop(fold.index), radar, fold) for fold in folds]
    return rmse(np.concatenate(found), pd.concat(folds)["value"])


def croatia(_):
    """A year of days, less the outages, which are held out."""
    table = pd.read_csv(public("series/croatia-temperature.csv.xz"))
    columns = ["station", "time", "lon", "lat", "elevation", "value"]
    data = held_out(table[columns], table["outage"] == 1)
    data.folder = tempfile.TemporaryDirectory()
    data.known.to_csv(Path(data.folder.name, "in.csv"), index=False)
    job = "in.csv", "--value", "value", "--kind", "temperature", "--resolution", "0.01"
    data.arguments = *job, "--terrain", public("raw/croatia/dem.tif")
    return data


def vietnam(_):
    values = "--value", "temperature", "--value", "rain", "--value", "humidity"
    units = "--units", "degC", "--units", "mm", "--units", "%"
    files = public("raw/vietnam/monthly.csv"), "--stations", public("raw/vietnam/stations.csv")
    grid = "--terrain", public("raw/relief/etopo20.cdf"), "--resolution", "0.05", "-o", "out.html"
    arguments = *files, *values, *units, *grid
    return SimpleNamespace(folder=tempfile.TemporaryDirectory(), arguments=arguments)


def command(data, old=False):
    python = named_path("NNKIT_BENCH_OLD") if old else sys.executable
    words = [python, "-m", "nnkit", "-q", "grid", *data.arguments, "-o", "out.nc"]
    subprocess.run(words, cwd=data.folder.name, check=True)
    return Path(data.folder.name, "out.nc")


def error_in_cube(data, path):
    """At the cell nearest to each report, where that has a value."""
    import xarray

    reports = data.tested.assign(time=pd.to_datetime(data.tested["time"])).to_xarray()
    with xarray.open_dataset(path) as cube:
        cells = {name: reports[name] for name in ("time", "lon", "lat")}
        found = cube["value"].load().sel(cells, method="nearest").to_numpy()
    return rmse(found[known := np.isfinite(found)], data.tested["value"][known])


def file_size(_, path):
    return f"{path.stat().st_size / 1e6:,.0f} MB on disk"


def rows():
    yield Row(
        "`nnkit.grid` on modis-temperature",
        modis,
        our_points,
        {"GPBoost": gpboost},
        lambda data, found: rmse(found[0], data.tested["value"]),
        target=100,
        remark=lambda data, found: f"CRPS {normal_crps(data.tested['value'], *found):.3f}",
    )
    yield Row(
        "`nnkit.grid`: radar and gauges to the 900 x 900 grid of radolan",
        radolan,
        merging(our_merging),
        {"gridpp": merging(gridpp)},
        error_by_folds,
        target=2,
    )
    old = {"nnkit 0.1.0": partial(command, old=True)}
    work = "`nnkit grid`, start to exit: croatia-temperature to a cube at 0.01 degree"
    yield Row(work, croatia, command, old, error_in_cube, target=3, remark=file_size)
    work = "`nnkit grid`, start to exit: 684 months of three variables in vietnam, with a report"
    yield Row(work, vietnam, command, remark=file_size)


if __name__ == "__main__":
    main(rows())
