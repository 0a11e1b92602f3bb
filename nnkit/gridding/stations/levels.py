"""Settles how each variable depends on height, once the stations' heights are known."""

import logging
from dataclasses import replace

import numpy as np

from nnkit.errors import Setting
from nnkit.gridding.kinds import SCALE_HEIGHT, named_kind
from nnkit.gridding.space import Places, nearest
from nnkit.gridding.stations.history import History

log = logging.getLogger("nnkit")
NEIGHBOURS = 4
#: Reducing pressures to sea level smooths them by up to the whole reduction if they are the
#: stations' own, and roughens them as much if they are already reduced. This share is clear.
ROUGHENED = 0.25
#: Higher than any pressure that has been seen at sea level.
HIGHEST = {"hPa": 1090.0, "Pa": 109_000.0}


def with_height_law(history: History, network: Places) -> History:
    """With the kind that its name and reports show, and a height law in the reports' units."""
    variable, kind = history.variable, history.variable.kind
    if reduced := kind.at_sea_level:
        named = named_kind(variable.name)
        if named and named.evident_units is kind.evident_units and not named.at_sea_level:
            kind = named  # a name such as "mslp" or "qfe" says which pressure it is
        elif network.elevation is not None:
            kind = reduced if _is_reduced(history, network) else kind
            level = "at sea level" if kind is reduced else "at the stations' heights"
            log.info("%s is taken to be %s: see %s.", variable.name, level, Setting("kind"))
    if kind.height and network.elevation is not None and len(history.values):
        heights = network.elevation[history.rows["site"]]
        kind = replace(
            kind, height=kind.height.in_units_of(history.values[:, 0], heights, variable.units)
        )
    return replace(history, variable=replace(variable, kind=kind))


def _is_reduced(history: History, network: Places) -> bool:
    """Whether the sites' typical pressures do not fall with height as air does."""
    positive = history.values[:, 0] > 0
    rows = history.rows[positive].assign(log=np.log(history.values[positive, 0]))
    departures = rows["log"] - rows.groupby("slice")["log"].transform("median")
    typical = departures.groupby(rows["site"]).median() + rows["log"].median()
    places = network.take(typical.index.to_numpy())
    if places.elevation is None or typical.empty:
        return False
    logs, lifts = typical.to_numpy(), places.elevation / SCALE_HEIGHT
    if np.median(logs + lifts) > np.log(HIGHEST.get(history.variable.units or "", np.inf)):
        return True
    around = nearest(places.positions, places.positions, NEIGHBOURS + 1)[1]
    steps, climbs = logs[around] - logs[:, None], lifts[around] - lifts[:, None]
    return np.sum(np.abs(steps + climbs) - np.abs(steps)) > ROUGHENED * np.abs(climbs).sum()
