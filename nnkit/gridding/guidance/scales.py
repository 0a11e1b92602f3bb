"""Puts a background in the units of the reports, or says why it cannot be."""

import logging
from typing import NamedTuple

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.gridding.guidance.aim import correlation
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array
from nnkit.tables.units import Conversion, conversion, standard

#: Rain is written as a depth or as a mass of water, which give these numbers alike.
WATER, WATER_EACH_SECOND = ("mm", "kg m-2"), ("mm s-1", "kg m-2 s-1")
KELVIN = (Conversion(1, -273.15), Conversion(1, 273.15))
POWERS = tuple(Conversion(factor) for factor in (100, 0.01, 1000, 0.001))
AGREEING = 0.5  # a correlation that shows a background to be of the same thing
MENDED = 0.2  # the share of the gap that the right conversion leaves, at most


class Scaling(NamedTuple):
    conversion: Conversion = Conversion()
    #: Whether the values are then amounts for each second, where the reports are totals.
    is_rate: bool = False


def scaling(name: str, units: str | None, variable: Variable) -> Scaling:
    """From what is stated. Totals without units are in mm if a rate has to be added up."""
    wanted, totals = variable.units, variable.accumulates
    if not units or units == wanted:
        return Scaling()
    if wanted and (found := _convert(units, wanted)):
        if found != Conversion():
            logging.getLogger("nnkit").info("%s is converted from %s to %s.", name, units, wanted)
        return Scaling(found)
    if totals and (rate := _convert(units, "mm s-1")) and (depth := _convert("mm", wanted or "mm")):
        return Scaling(Conversion(rate.factor * depth.factor), is_rate=True)
    if not wanted:
        return Scaling()
    known = standard(units) and standard(wanted)
    raise InputError(
        f"{name} is in {units!r} and {variable.name} in {wanted!r}, ",
        "which measure different things. " if known else "and they cannot be converted. ",
        *("If its units are others, give ", Setting("background_units")),
        *("; if it is of another quantity, make it one of the ", Setting("covariates")),
    )


def _convert(units: str, to: str) -> Conversion | None:
    for alike in (WATER, WATER_EACH_SECOND):
        for source, target in (alike, alike[::-1]):
            if (first := conversion(units, source)) and (second := conversion(target, to)):
                return Conversion(first.factor * second.factor)
    return conversion(units, to)


def check_scale(
    name: str, units: str | None, variable: Variable, reports: Array, values: Array
) -> None:
    """Refuse values that only another unit brings near to the reports beside them."""
    if not len(reports) or not _in_other_units(variable, reports, values):
        return
    stated = f"in {units!r}" if units else "with no units"
    remedy: list[object] = [Setting("background_units")] if variable.units or not units else []
    if not variable.units:
        remedy += [" and ", Setting("units")] if remedy else [Setting("units")]
    raise InputError(
        f"{name}, {stated}, averages {values.mean():.4g} where {variable.name} averages "
        f"{reports.mean():.4g}, so their units differ. Give ",
        *remedy,
        ", and it is converted",
    )


def _in_other_units(variable: Variable, reports: Array, values: Array) -> bool:
    kind, ours, theirs = variable.kind, reports.mean(), values.mean()
    if None not in (evident := {*map(kind.evident_units, (reports, values))}) and len(evident) > 1:
        return True
    suspects = [] if kind.skewed else [*KELVIN]
    if correlation(reports, values) > AGREEING:
        suspects += [Conversion(*pair) for pair in kind.other_units]
        sizes = np.abs(reports).mean(), np.abs(values).mean()
        if any(1 / 3 < power(sizes[1]) / sizes[0] < 3 for power in POWERS):
            return True
    return any(abs(one(theirs) - ours) < MENDED * abs(theirs - ours) for one in suspects)
