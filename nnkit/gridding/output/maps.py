"""Settles, for each variable, how its maps are to look."""

from collections.abc import Mapping
from typing import TypeVar

import pandas as pd

from nnkit.contracts.gridded import Header, MapOptions, MapStyle
from nnkit.errors import InputError, Setting, suggestion
from nnkit.gridding.output.layers import layers_of
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.stations.time.aggregation import STATED_HOURS
from nnkit.gridding.stations.variables import Variable
from nnkit.tables.names import abbreviates

Item = TypeVar("Item")
#: The kinds of map that need further layers: their coordinate, and the setting that adds them.
NEEDS = {"exceedance": ("threshold", "thresholds"), "members": ("realization", "members")}


def map_options(settings: GridSettings, variables: list[Variable], header: Header) -> MapOptions:
    for kind in NEEDS.keys() & settings.maps:
        if NEEDS[kind][0] not in header.coordinates:
            raise InputError(f"a map of {kind} needs ", Setting(NEEDS[kind][1]), setting="maps")
    levels = _for_each(variables, settings.levels, "levels")
    colours = _for_each(variables, settings.colours, "colours")
    styles = {
        layers_of(variable).shaded.name: MapStyle(
            levels=own_levels,
            colours=own_colours or [variable.kind.colours],
            may_be_dry=variable.kind.accumulates,
            accumulates=variable.aggregate == "sum" and not _overlaps(variable, header.times),
        )
        for variable, own_levels, own_colours in zip(variables, levels, colours, strict=True)
    }
    shown = settings.coasts, settings.borders, settings.station_values
    return MapOptions(styles, list(dict.fromkeys(settings.maps)), settings.map_title, *shown)


def _for_each(
    variables: list[Variable], given: Mapping[str, list[Item]], setting: str
) -> list[list[Item]]:
    """What is given under each one's name, or else under none."""
    found = [given.get("", [])] * len(variables)
    for name in filter(None, given):
        named = [
            n
            for n, one in enumerate(variables)
            if any(abbreviates(name, c) for c in (one.name, *one.columns))
        ]
        if not named:
            hint = suggestion(name, [variable.name for variable in variables])
            raise InputError(
                Setting(setting), f" names {name!r}, which is not a value. {hint}", setting=setting
            )
        for number in named:
            found[number] = given[name]
    return found


def _overlaps(variable: Variable, times: pd.Index | None) -> bool:
    """Whether its name says that each report covers more than a step, as `rr24` may."""
    stated = STATED_HOURS.search(variable.name)
    if not stated or not isinstance(times, pd.DatetimeIndex):
        return False
    return bool(times.diff().min() < pd.Timedelta(hours=int(stated[0])))
