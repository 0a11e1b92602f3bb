"""A column's units and scale, and whether its values can be in those units."""

from typing import NamedTuple, Self

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.gridding.kinds import GENERIC, Kind
from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.markers import looks_like_marker
from nnkit.tables.units import COMMON, conversion, multiple_of, standard

TOLERATED_SHARE = 0.1  # of impossible values, which are then errors of their own
FEWEST_VALUES = 3  # distinct ones; a single value that recurs is a marker
SCALES = (0.1, 0.01, 10, 100)


class Measure(NamedTuple):
    """What a column's numbers are."""

    #: As UDUNITS spells them, if it knows them.
    units: str | None
    #: By which the table's numbers are multiplied to be in those units.
    scale: float
    #: The numbers so multiplied, without the missing ones and the usual markers.
    values: Array

    @classmethod
    def of(cls, table: Table, column: str, units: str | None, scale: float | None) -> Self:
        """`units` and `scale` are the user's, and replace those that the file states."""
        stated, own = multiple_of(table.units_of(column) or "")
        factor, units = multiple_of(units) if units else (1.0, own)
        # The user's factor is for the numbers in the file, which its reader may have scaled.
        given = (scale or 1.0) * factor / table.scales.get(column, 1.0)
        scale = given if scale or factor != 1 else stated
        values = table.readings(column)[0]
        values = values[np.isfinite(values) & ~looks_like_marker(values)]
        return cls(standard(units) or units if units else None, scale, values * scale)

    def check(self, name: str, kind: Kind) -> None:
        """Refuse values that no weather has in these units, and say what would suit them."""
        if not self.units or _suit(self.values, self.units, kind):
            return
        scales = [factor for factor in SCALES if _suit(self.values * factor, self.units, kind, 0)]
        others = [
            units
            for units in COMMON
            if conversion(units, self.units) and _suit(self.values, units, kind, 0)
        ]
        remedies = [
            *(Setting("scale", float(f"{self.scale * factor:g}")) for factor in scales[:1]),
            *(Setting("units", units) for units in others),
        ]
        choices = [part for remedy in remedies for part in (" or ", remedy)][1:]
        raise InputError(
            f"{name} runs from {self.values.min():g} to {self.values.max():g}, which is impossible "
            f"for {kind} in {self.units}. If it is written in tenths or other units, give ",
            *(choices or [Setting("scale"), " or ", Setting("units")]),
            *("; if it is something else, ", Setting("kind", GENERIC.name)),
            setting="units",
        )


def _suit(values: Array, units: str, kind: Kind, fewest: int = FEWEST_VALUES) -> bool:
    """Whether few lie beyond the kind's extremes. Units of another quantity tell nothing."""
    if not kind.extremes or not (into := conversion(units, kind.extremes[0])):
        return True
    beyond = values[(into(values) < kind.extremes[1]) | (into(values) > kind.extremes[2])]
    if len(beyond) <= TOLERATED_SHARE * len(values):
        return True
    return len(np.unique(beyond)) < min(fewest, len(np.unique(values)))
