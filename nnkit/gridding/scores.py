"""What cross-validation says of one variable, over all stations and times."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd

from nnkit.gridding.analysis import Analysis
from nnkit.gridding.findings import Findings
from nnkit.gridding.observations import Series
from nnkit.numerics.types import Array

NOMINAL = 0.9


@dataclass(frozen=True)
class Scores:
    series: Series
    #: One for each time that has reports.
    analyses: list[Analysis]

    @cached_property
    def residuals(self) -> Array:
        """(reports, components), in the order of the series."""
        return np.concatenate([analysis.residuals for analysis in self.analyses])

    @cached_property
    def weights(self) -> Array:
        return np.concatenate([analysis.weights for analysis in self.analyses])

    @cached_property
    def expected_errors(self) -> Array:
        return np.concatenate([analysis.expected_errors for analysis in self.analyses])

    @cached_property
    def judged(self) -> np.ndarray:
        """The reports that were cross-validated, apart from those rejected outright."""
        return np.isfinite(self.residuals + self.expected_errors).all(axis=1) & (self.weights > 0)

    def coverage(self, nominal: float) -> float:
        """The share of held-out reports inside their interval."""
        width = NormalDist().inv_cdf(0.5 + nominal / 2) * self.expected_errors[self.judged]
        return _mean(np.abs(self.residuals[self.judged]) <= width)

    def summary(self) -> dict[str, str | int | float]:
        residuals = self.residuals[self.judged]
        rates = pd.Series([analysis.lapse_rate for analysis in self.analyses])
        return {
            "method": Counter(analysis.method for analysis in self.analyses).most_common(1)[0][0],
            "stations": self.series.rows["site"].nunique(),
            "reports": len(self.weights),
            "suspects": int(np.count_nonzero(self.weights < 1)),
            "cross_validated_rmse": _mean(residuals**2) ** 0.5,
            "cross_validated_bias": -_mean(residuals),
            "coverage_90": self.coverage(NOMINAL),
            "lapse_rate_per_km": 1000 * float(rates.fillna(0).median()),
        }

    def by_station(self, sites: pd.DataFrame) -> pd.DataFrame:
        """The sites that reported, with their residuals, the worst first."""
        reports = pd.DataFrame(
            {
                "residual": self.residuals[:, 0],
                "square": (self.residuals**2).mean(axis=1),
                "suspect": self.weights < 1,
            }
        )
        tally = reports.groupby(self.series.rows["site"].to_numpy()).agg(
            reports=("suspect", "size"),
            suspect=("suspect", "sum"),
            residual=("residual", "mean"),
            rmse=("square", "mean"),
        )
        table = sites.join(tally.assign(rmse=np.sqrt(tally["rmse"])), how="inner")
        return table.sort_values("rmse", ascending=False, kind="stable")

    def list_suspects(self, findings: Findings) -> None:
        suspect = self.weights < 1
        values, weights = self.series.values[suspect], self.weights[suspect]
        expected = values - self.residuals[suspect]
        if values.shape[1] > 1:  # of a wind, the speed is listed
            values, expected = (np.linalg.norm(v, axis=1)[:, None] for v in (values, expected))
        rows = self.series.rows[suspect].assign(value=values[:, 0])
        reasons = np.array([f"the other stations suggest {guess:.6g}" for guess in expected[:, 0]])
        name = self.series.variable.name
        for action, chosen in ("rejected", weights == 0), ("down-weighted", weights > 0):
            findings.add(action, reasons[chosen], rows[chosen], variable=name)


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan
