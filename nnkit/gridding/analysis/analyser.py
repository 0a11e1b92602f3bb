"""Turns station reports into a field, with any regressor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnkit import host
from nnkit.gridding.analysis.types import Analysis, Places, Reports
from nnkit.model import Model
from nnkit.numerics.types import Array

DEFAULT_MODEL = "rbf-iterative"
FOLDS = 5


@dataclass
class Analyser:
    """Analyses one variable, at any number of times, from one network onto one set of targets.

    `prepare` runs once. Copies are then pickled to workers, where `analyse` gets batches of
    consecutive times; a result must not depend on which batches a copy saw before.
    """

    #: Every station that ever reports. No two share a position.
    network: Places
    targets: Places
    kind: str = "generic"
    #: A model plugin, or None for the default.
    model: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: Whether to look for gross errors.
    quality_control: bool = True

    def prepare(self, series: Sequence[Reports]) -> None:
        """Learn whatever the times share. `series` holds every time that has a report."""

    def analyse(self, batch: Sequence[Reports]) -> list[Analysis]:
        return [self._analyse(reports) for reports in batch]

    def _analyse(self, reports: Reports) -> Analysis:
        X, Y = self.network.positions[reports.stations], reports.values
        slope, uplift = np.zeros(Y.shape[1]), np.zeros((1, 1))
        if self.network.elevation is not None and self.targets.elevation is not None:
            heights = self.network.elevation[reports.stations]
            design = np.column_stack([heights - heights.mean(), X - X.mean(axis=0)])
            slope = np.linalg.lstsq(design, Y - Y.mean(axis=0))[0][0]
            Y, uplift = Y - np.outer(heights, slope), np.outer(self.targets.elevation, slope)
        residuals = self._cross_validate(X, Y)
        error = np.sqrt(np.mean(residuals**2, axis=0))
        values = self._fit(X, Y).predict(self.targets.positions) + uplift
        return Analysis(
            values=values,
            errors=np.broadcast_to(error, values.shape),
            residuals=residuals,
            expected_errors=np.broadcast_to(error, Y.shape),
            weights=np.ones(len(Y)),
            lapse_rate=float(slope[0]),
            method=self.model or DEFAULT_MODEL,
        )

    def _fit(self, X: Array, Y: Array) -> Model:
        model = host.create(self.model or DEFAULT_MODEL, **self.parameters)
        if "scaling" in model.get_params() and "scaling" not in self.parameters:
            model.set_params(scaling="none")
        return model.fit(X, Y)

    def _cross_validate(self, X: Array, Y: Array) -> Array:
        residuals = np.full(Y.shape, np.nan)
        folds = np.random.default_rng(0).permutation(len(X)) % FOLDS
        for fold in np.unique(folds) if len(X) > 1 else []:
            held = folds == fold
            residuals[held] = Y[held] - self._fit(X[~held], Y[~held]).predict(X[held])
        return residuals
