"""Default gridding on three published comparisons, with their own folds.

    python benchmarks/accuracy_published.py MODIS.csv CROATIA.csv CATALONIA.csv

The files are laid out as for accuracy.py; the last two have `station` and `time` too, and the
second a column `outage` that marks a further test. docs/accuracy.md lists the sources.
"""

import argparse

import numpy as np
import pandas as pd

import nnkit

LEVELS = np.arange(1, 20) / 20
PLACE = ["x", "y", "lon", "lat", "elevation"]


def predicted(table, tested, kind):
    """The tested reports, with their estimates, standard errors and quantiles."""
    place = table.columns.intersection(PLACE).tolist()
    points = table.loc[tested, place].drop_duplicates(ignore_index=True)
    known = table.loc[~tested, table.columns.intersection([*place, "station", "time", "value"])]
    found = nnkit.grid(known, value="value", at=points, kind=kind, quantiles=LEVELS.tolist())
    rows = table.loc[tested, place].merge(points.reset_index(), "left")["index"].to_numpy()
    where = (rows,)
    if "time" in table:
        where = found.indexes["time"].get_indexer(pd.to_datetime(table["time"][tested])), rows
    layers = (found[f"value{name}"].to_numpy() for name in ("", "_standard_error", "_quantile"))
    return table["value"][tested].to_numpy(), *(layer[(..., *where)].T for layer in layers)


def normal_crps(observed, values, errors):
    from scipy.stats import norm

    z = (observed - values) / errors
    return np.mean(errors * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5))


def report(name, table, tests, kind):
    parts = zip(*(predicted(table, tested, kind) for tested in tests), strict=True)
    observed, values, errors, quantiles = map(np.concatenate, parts)
    if kind == "rain":  # twice the mean pinball loss, and the coverage where 1 mm is predicted
        misses, counted = observed[:, None] - quantiles, values >= 1
        crps = 2 * np.maximum(LEVELS * misses, (LEVELS - 1) * misses).mean()
    else:
        crps, counted = normal_crps(observed, values, errors), slice(None)
    inside = np.mean(((quantiles[:, 0] <= observed) & (observed <= quantiles[:, -1]))[counted])
    rmse, total = np.sqrt(np.mean((values - observed) ** 2)), values.sum() / observed.sum()
    print(f"| {name} | {rmse:.3f} | {crps:.3f} | {inside:.1%} | {total:.3f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs=3)
    modis, croatia, catalonia = map(pd.read_csv, parser.parse_args().files)
    print(
        "| case | RMSE | CRPS | inside the 90% interval | total over observed |\n"
        + "|---" * 5
        + "|"
    )
    for name, table, kind in [
        ("modis-temperature", modis, "generic"),
        ("croatia-temperature", croatia, "temperature"),
        ("catalonia-rain", catalonia, "rain"),
    ]:
        report(name, table, [table["fold"] == n for n in range(table["fold"].max() + 1)], kind)
    report("croatia-temperature, outages", croatia, [croatia["outage"].astype(bool)], "temperature")


if __name__ == "__main__":
    main()
