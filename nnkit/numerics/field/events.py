"""A series' shared settings would flatten a rare storm or front, so there a time has its own."""

from dataclasses import replace

import numpy as np

from nnkit.numerics.field.field import Event, RandomField, left_out
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.types import Array

# Where the usual weights would miss by so many times the variance that they state, a time's own
# settings take over. At 3, fronts were missed. Their say begins at the square root.
UNUSUAL = 2.0


def with_event(field: RandomField, map_axes: int) -> RandomField:
    """One time of a series, fitted alone too if some place calls for that."""
    if field.spectrum.usual is None or (says := _says(field, field.spectrum.usual)).max() < 1:
        return field
    alone = RandomField.fit(field.readings, fit_spectrum([field.readings], map_axes))
    alone = replace(alone, doubts=np.maximum(alone.doubts, field.doubts), flattery=field.flattery)
    return replace(field, event=Event(alone, says))


def _says(field: RandomField, usual: Array) -> Array:
    """At each knot, from how the usual shape and the local one predict the samples around it."""
    layout, others = field.readings.layout, field.others
    sizes, noise = (layout.from_knots @ field.local)[: layout.size].T ** 2
    given = field.support[:, :-3], field.readings.values, usual[None, :-1] ** 2
    mean, variance = left_out(layout, *given, field.noise / sizes)
    missed = (mean - others.mean) ** 2 + others.variance + noise
    excess = 2 * np.log(missed / (variance * sizes + noise)) / np.log(UNUSUAL) - 1
    rows, says = np.flatnonzero(excess > 0), np.zeros(layout.knots.size)
    knots = layout.from_knots.indices.reshape(len(field.support), -1)[rows]
    np.maximum.at(says, knots, excess[rows, None].clip(max=1))
    return says
