"""Remembers the fillings of a predictor's holes, which tuning asks for about ten times over."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from nnkit.gridding.analysis.budgets import forget_oldest
from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.analysis.trend.holes import HoleFiller
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.types import Array


@dataclass
class Fillings:
    """Each is found by all that it depends on, so no result depends on what is remembered."""

    _fillers: dict[bytes, tuple[HoleFiller, Estimate]] = field(default_factory=dict)
    _last: tuple[tuple[HoleFiller, Array, Array], Estimate] | None = None

    @staticmethod
    def of(predictor: Predictor) -> "Fillings":
        return _remembered.setdefault(predictor, Fillings())

    def at_stations(
        self, given: Array, roster: Roster, network: StationNetwork
    ) -> tuple[HoleFiller, Estimate]:
        """The filler of these values, and what it makes of them."""
        parts = given, roster.stations, roster.layout.places
        key = b"".join(part.tobytes() for part in parts)
        if (found := self._fillers.get(key)) is None:
            filler = HoleFiller(given, roster, network)
            found = self._fillers[key] = filler, filler(given, roster.places)
            forget_oldest(self._fillers, len(given))
        return found

    def at_targets(self, filler: HoleFiller, values: Array, places: Places) -> Estimate:
        """A predictor that does not change with time is filled once."""
        if self._last is not None:
            (earlier, positions, given), filled = self._last
            same = earlier is filler and positions is places.positions
            if same and np.array_equal(given, values, equal_nan=True):
                return filled
        self._last = last = (filler, places.positions, values), filler(values, places)
        return last[1]


_remembered: WeakKeyDictionary[Predictor, Fillings] = WeakKeyDictionary()
