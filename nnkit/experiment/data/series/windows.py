"""Time series as samples: lagged inputs, a target some steps ahead, and chained forecasts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnkit.errors import InputError
from nnkit.experiment.config.sections import SeriesSection
from nnkit.experiment.data.series.timeline import SeriesTimeline
from nnkit.numerics.types import Array, Indices

MAX_VALUES = 500_000_000
LEAD_IN = 200
MOST_HISTORY = 1000


@dataclass(frozen=True)
class Windows:
    """A sample is an origin: the row of the latest target value that a forecast may use."""

    settings: SeriesSection
    values: Array  # (rows, targets)
    exogenous: Array  # (rows, other inputs), taken as known ahead, like a control signal
    origins: Indices
    timeline: SeriesTimeline

    @classmethod
    def cut(
        cls, settings: SeriesSection, values: Array, exogenous: Array, timeline: SeriesTimeline
    ) -> "Windows":
        """Every window that has no missing target and lies in one run of evenly spaced rows."""
        horizon, lags, runs = settings.horizon, np.array(settings.lags), timeline.runs
        if settings.steps > 1 and (lags % horizon).any():
            raise InputError("with several steps, lags must be multiples of the horizon")
        width = len(lags) * values.shape[1] + len(settings.input_lags) * exogenous.shape[1]
        if len(values) * max(width, settings.steps) > MAX_VALUES:
            raise InputError(f"the windows pass the limit of {MAX_VALUES:,} values")
        starts = horizon * np.arange(settings.steps)[:, None]
        value_offsets = np.union1d(starts - lags, starts + horizon)
        input_lags = np.array(settings.input_lags if exogenous.size else [], dtype=int)
        exogenous_offsets = np.unique(starts - input_lags)
        first = min(value_offsets[0], exogenous_offsets.min(initial=0))
        origins = np.arange(-first, len(values) - value_offsets[-1])
        origins = origins[runs[origins + first] == runs[origins + value_offsets[-1]]]
        whole = np.asarray(np.isfinite(values).all(axis=1))
        if not whole.all():
            for offset in np.append(value_offsets, 0):
                origins = origins[whole[origins + offset]]
        if not len(origins):
            span = value_offsets[-1] - first + 1
            raise InputError(f"no {span:,} rows in a row are whole and evenly spaced")
        return cls(settings, values, exogenous, origins, timeline)

    @property
    def ahead(self) -> Indices:
        """How many rows after its origin each step of a forecast lies."""
        return self.settings.horizon * np.arange(1, self.settings.steps + 1)

    @property
    def periods(self) -> list[float] | None:
        """The lengths of the seasons to look for, unless only the values can tell."""
        season = self.settings.season
        return self.timeline.periods if season == "auto" else season or []

    def target_rows(self, samples: Indices) -> Indices:
        """The rows that are forecast, as (samples, steps)."""
        return self.origins[samples, None] + self.ahead

    def inputs(self, origins: Indices, forecasts: list[Array]) -> Array:
        """The inputs of the step after these forecasts. Later target values are never read."""
        horizon = self.settings.horizon
        start = len(forecasts) * horizon
        offsets = [start - lag for lag in self.settings.lags]
        own = [forecasts[k // horizon - 1] if k > 0 else self.values[origins + k] for k in offsets]
        lags = self.settings.input_lags if self.exogenous.size else []
        return np.hstack(own + [self.exogenous[origins + start - lag] for lag in lags])

    def observed(self, samples: Indices) -> Array:
        """The targets of all the steps, side by side."""
        return self.values[self.target_rows(samples)].reshape(len(samples), -1)

    def whereabouts(self, samples: Indices) -> dict[str, np.ndarray]:
        """What a trial keeps of where its forecasts start, and of where each step lies."""
        origins, rows, timeline = self.origins[samples], self.target_rows(samples), self.timeline
        return {
            "rows": timeline.lines[rows],
            "step_times": timeline.stamps[rows],
            "origins": timeline.stamps[origins],
            "spans": timeline.steps[np.column_stack([origins, rows[:, [0, -1]]])],
            "series": timeline.series[origins],
        }

    def history(self, sample: int) -> dict[str, np.ndarray]:
        """The first target in this sample's series, up to its origin, for a chart."""
        origin, series = self.origins[sample], self.timeline.series
        rows = slice(max(series.searchsorted(series[origin]), origin - MOST_HISTORY), origin + 1)
        return {"history_times": self.timeline.stamps[rows], "history": self.values[rows, 0]}

    def forecast(self, predict: Callable[[Array], Array], samples: Indices) -> Array:
        """Recursive forecasts: each step is predicted from those before. Steps are side by side."""
        forecasts: list[Array] = []
        for _ in range(self.settings.steps):
            forecasts.append(predict(self.inputs(self.origins[samples], forecasts)))
        return np.hstack(forecasts)

    def lead_in(self, sample: int) -> Indices:
        """The samples just before this one, over which a model with memory builds its state."""
        before = np.arange(max(sample - LEAD_IN, 0), sample)
        return before[self.origins[sample] - self.origins[before] == sample - before]
