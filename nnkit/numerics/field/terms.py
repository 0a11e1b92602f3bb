"""The terms of the spectrum's likelihood, and how much each of them counts."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.field.conditionals import table
from nnkit.numerics.field.layout import TERM_NEIGHBOURS
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.types import Array, Indices

MOST = 600  # from each octave of gaps: more would take longer, and change little
FEWEST = 100  # that an octave counts as, however small its area
MAPS = 4  # the most that a series counts as, since its times share their stations
TRUST = 0.4  # of what terms say of the ellipse: a field that is rougher in one part mimics one
SLIGHT = 0.01  # a term with a smaller share of the map is not worth its time


class Terms(NamedTuple):
    #: A `table` of just the samples that they involve.
    samples: Array
    #: (terms, 1 + neighbours): each sample, and then the nearest of those before it.
    rows: Indices
    weights: Array
    #: What they would weigh by their share of the map alone.
    areas: Array
    dims: int
    #: Of all the values.
    variance: float

    @classmethod
    def of(cls, series: Sequence[Readings]) -> Self:
        parts, offset = [], 0
        most = max(MOST * min(len(series), MAPS) // len(series), 1)
        for turn, one in enumerate(series):
            layout, (own, least) = one.layout, _chosen(one, most, turn)
            rows = np.column_stack([own, layout.hierarchy.earlier(own, TERM_NEIGHBOURS).rows])
            used, local = np.unique(rows, return_inverse=True)
            known = one.known[used] + one.floor
            samples = table(layout.places[used], one.shares[used], known, one.values[used])
            rows = np.where(rows < 0, -1, local.reshape(rows.shape) + offset)
            areas, evidence = layout.areas[own], one.evidence[own]
            parts.append((samples, rows, np.maximum(areas, least) * evidence, areas * evidence))
            offset += len(used)
        samples, rows, weights, areas = map(np.concatenate, zip(*parts, strict=True))
        variance = float(np.mean([np.var(one.values) for one in series]))
        return cls(samples, rows, weights, areas, layout.dims, variance)

    def for_ellipse(self) -> Self:
        """By area alone: fine terms would bend the map's ellipse to suit each track or town."""
        kept = self.areas > SLIGHT
        areas = self.areas[kept]
        return self._replace(rows=self.rows[kept], weights=TRUST * areas, areas=areas)


def _chosen(readings: Readings, most: int, turn: int) -> tuple[Indices, Array]:
    """At most so many samples from each octave, and the least weight of each. Times take turns."""
    rows = np.flatnonzero(readings.evidence[1:]) + 1  # the first sample has no term
    octaves = np.frexp(readings.layout.hierarchy.gaps[rows])[1].astype(np.int16)
    order = np.argsort(-octaves, kind="stable")
    rows, octaves = rows[order], octaves[order]
    first = np.flatnonzero(np.diff(octaves, prepend=octaves[:1] + 1))
    counts = np.diff(first, append=len(rows))
    labels, strides = np.repeat(np.arange(len(first)), counts), -(-counts // most)
    kept = (np.arange(len(rows)) - first[labels] + turn) % strides[labels] == 0
    return rows[kept], np.minimum(FEWEST * strides / counts, 1)[labels[kept]]
