"""Gridding with predictors, and the reliability of its chances, on public data.

    python benchmarks/accuracy_guided.py RADOLAN.csv OPENRAINER.csv CROATIA.csv CATALONIA.csv

The files are laid out as for accuracy_published.py. The first two have a column `radar`, and the
third `sea_distance`, `wetness` and `lst`. docs/accuracy.md lists the sources.
"""

import argparse

import numpy as np
import pandas as pd

import nnkit

EDGES = [0, 0.05, 0.2, 0.4, 0.6, 0.8, 1]  # of the bins of chances


def held_out(table, layer="value", **settings):
    """That layer at each row, from the other folds."""
    parts = []
    for _, points in table.groupby("fold"):
        known, at = table.drop(points.index), points.drop(columns="value")
        found = nnkit.grid(known, value="value", at=at, **settings)[layer]
        parts.append(pd.DataFrame(found.to_numpy().T, points.index))
    return pd.concat(parts).sort_index().to_numpy()


def rmse(table, **settings):
    return np.sqrt(np.mean((held_out(table, **settings)[:, 0] - table["value"]) ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs=4)
    radolan, openrainer, croatia, catalonia = map(pd.read_csv, parser.parse_args().files)
    for name, table in ("radolan-rain", radolan), ("openrainer-rain", openrainer):
        print(f"{name}: {rmse(table, background='radar'):.3f}, alone {rmse(table):.3f}", flush=True)
    chances = held_out(catalonia, "value_exceedance", kind="rain", thresholds=[1, 20])
    for threshold, stated in zip([1, 20], chances.T, strict=True):
        pairs = pd.DataFrame({"stated": stated, "observed": catalonia["value"] > threshold})
        bins = pairs.groupby(pd.cut(stated, EDGES, include_lowest=True), observed=True)
        print(f"catalonia-rain over {threshold} mm\n{bins.mean().round(3)}", flush=True)
    covariates = ["sea_distance", "wetness", "lst"]
    print(f"croatia-temperature: {rmse(croatia, kind='temperature', covariates=covariates):.3f}")


if __name__ == "__main__":
    main()
