"""Remembers the fillings of a predictor's holes, which tuning asks for about ten times over."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.analysis.trend.holes import HoleFiller
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.types import Array

HELD_REPORTS = 40_000  # over the remembered times: twice as many as tuning pools


@dataclass
class Fillings:
    """Each is found by all that it depends on, so no result depends on what is remembered."""

    _fillers: dict[bytes, tuple[HoleFiller, Estimate]] = field(default_factory=dict)
    _last: tuple[HoleFiller, Array, Places, Estimate] | None = None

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
            for old in list(self._fillers)[: -1 - HELD_REPORTS // len(given)]:
                self._fillers.pop(old, None)
        return found

    def at_targets(self, filler: HoleFiller, values: Array, places: Places) -> Estimate:
        """A predictor that does not change with time is filled once."""
        last = self._last
        same = last and last[0] is filler and last[2].positions is places.positions
        if not (last and same and np.array_equal(last[1], values, equal_nan=True)):
            self._last = last = filler, values, places, filler(values, places)
        return last[3]


_remembered: WeakKeyDictionary[Predictor, Fillings] = WeakKeyDictionary()
