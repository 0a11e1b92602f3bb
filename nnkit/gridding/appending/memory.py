"""What a job leaves in a cube for the next one, besides what its analysis learnt."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.gridded import Header, Summary
from nnkit.gridding.appending.cube import FORMAT, Cube
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.time.numbers import as_numbers
from nnkit.tables import time_text

MOST_FINDINGS = 200  # of earlier runs: the list is rewritten each time, so it must not grow
ADDED_UP = ("reports", "suspects")


def remembered(
    cube: Cube, header: Header, observations: Observations, inputs: Collection[str], **more: float
) -> dict[str, np.ndarray]:
    """The cube's arrays, brought up to date. `more` are notes that the first job to know sets."""
    if header.times is None:
        return {}
    sites, step = observations.sites, observations.step
    variables = [history.variable for history in observations.histories]
    first = {
        "settings": header.settings,
        "inputs": sorted(inputs),
        "arrays": [*header.coordinates, *header.fixed, *header.arrays],
        "variables": [(one.name, one.kind.name, one.units) for one in variables],
        "geographic": header.geographic,
        "dated": isinstance(header.times, pd.DatetimeIndex),
        "step": step and step.name,
        "time_methods": observations.time_methods,
        **{name: value for name, value in more.items() if not np.isnan(value)},
    }
    names = sites.get("station", pd.Series(None, sites.index, object))
    latest = {"last": time_text(header.times[-1:])[0], "stations": names.fillna("").tolist()}
    return cube.arrays | {
        "format": np.array(FORMAT),
        "notes": np.frombuffer(json.dumps(first | cube.notes | latest).encode(), np.int8),
        "times": np.append(cube.arrays.get("times", []), as_numbers(header.times)),
        **({"x": header.x, "y": header.y} if header.is_grid else {}),
        **{
            f"site_{name}": sites[name].to_numpy() for name in sites.columns.difference(["station"])
        },
    }


@dataclass(frozen=True)
class JoinedSummary(Summary):
    """A job's summary, whose attributes are those of the whole cube that it is added to."""

    #: The cube's xarray Dataset, from before.
    earlier: Any = field(default=None, kw_only=True)

    @property
    def attributes(self) -> dict[str, str]:
        ours = super().attributes
        lists = self.earlier.attrs.get("quality_control"), ours["quality_control"]
        return self.earlier.attrs | ours | {"quality_control": _joined(*lists)}

    @property
    def layer_attributes(self) -> dict[str, dict[str, Any]]:
        return {
            name: _pooled(self.earlier[name].attrs, figures)
            for name, figures in super().layer_attributes.items()
        }


def _joined(earlier: str | None, ours: str) -> str:
    """This job's findings, and then earlier ones that name a station or a place."""
    new, old = (
        pd.read_csv(StringIO(text or ours), dtype=str, keep_default_na=False)
        for text in (ours, earlier)
    )
    keys = list(new.columns.difference(["value", "line", "reports"]))
    old = old.reindex(columns=new.columns, fill_value="")
    old = old[(old[new.columns.intersection(["station", "lon", "x"])] != "").any(axis=1)]
    old = old[~pd.MultiIndex.from_frame(old[keys]).isin(pd.MultiIndex.from_frame(new[keys]))]
    return pd.concat([new, old[:MOST_FINDINGS]]).to_csv(index=False, lineterminator="\n")


def _pooled(earlier: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """Counts add up, and scores are averaged over the reports."""
    weights = np.array([earlier.get("reports", 0), ours["reports"]])
    pooled = ours | {"stations": max(int(earlier.get("stations", 0)), ours["stations"])}
    for name, figure in ours.items():
        if name in ADDED_UP:
            pooled[name] = int(earlier.get(name, 0)) + figure
        elif isinstance(figure, float):
            both, power = np.array([earlier.get(name, np.nan), figure]), 1 + name.endswith("rmse")
            if (known := np.isfinite(both)).any():
                pooled[name] = np.average(both[known] ** power, weights=weights[known]) ** (
                    1 / power
                )
    return pooled
