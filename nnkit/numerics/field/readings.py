"""Values at a layout's samples, with what is known of their errors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnkit.numerics.field.layout import Layout
from nnkit.numerics.types import Array

EXACT = 1e-14  # the least noise variance that the arithmetic resolves
HEAVIEST = 16.0  # times the median weight: no sample is taken to be more precise than that
ABSENT = 1e8  # the noise variance of a sample that has no say


def rounding_step(values: Array) -> float:
    """The step that all the differences are multiples of, in any units; or 0 if there is none."""
    gaps = np.diff(np.unique(values))
    gaps = gaps[gaps > 1e-9 * gaps.sum()]
    if len(gaps) < 2:
        return 0.0
    steps = gaps.min() / np.arange(1, 11)[:, None]  # among few values, none need be adjacent
    multiples = gaps[:100] / steps
    fits = (np.abs(multiples - multiples.round()) < 1e-3).all(axis=1)
    return float(steps[fits.argmax(), 0]) if fits.any() else 0.0


def rounding_variance(step: float) -> float:
    return step**2 / 12


@dataclass(frozen=True)
class Readings:
    """In the layout's order, less `level` and over `scale`: neighbours differ by about one."""

    layout: Layout
    values: Array
    #: Each sample's multiple of the noise variance that is learnt.
    shares: Array
    #: Further noise variance of each sample, which is given.
    known: Array
    #: The least noise variance: that of rounding.
    floor: float
    #: How much each sample may teach about the amplitudes and the noise, from 0 to 1.
    evidence: Array
    level: float
    scale: float

    @classmethod
    def of(
        cls, layout: Layout, values: Array, step: float = 0.0, shares: Array | None = None
    ) -> Self:
        """`step` is what the values were rounded to."""
        level = float(np.median(values))
        size = float(np.abs(values - level).max()) or step or EXACT * abs(level) or 1e-100
        values = (values - level) / size
        # Early samples are spread evenly over the area, so a cluster does not set the scale.
        rows = np.arange(1, layout.knot_count)
        changes = values[rows] - values[layout.hierarchy.earlier(rows, 1).rows[:, 0]]
        spread = max(float(np.sqrt(np.sum(changes**2) / max(len(rows), 1))), values.std() / 100)
        # What is far below the rounding is no variation.
        scale, ones = max(size * (spread or 1.0), step / 1000), np.ones(layout.size)
        floor = rounding_variance(step / scale) + EXACT
        shares = ones if shares is None else shares
        return cls(layout, values * (size / scale), shares, 0 * ones, floor, ones, level, scale)

    def without(self, absent: np.ndarray) -> Self:
        """These readings, with no say for some."""
        return replace(
            self, known=np.where(absent, ABSENT, self.known), evidence=self.evidence * ~absent
        )
