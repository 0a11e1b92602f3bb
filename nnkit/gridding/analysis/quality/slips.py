"""What speaks for an error in a report itself: a slip that explains it, or an absurd amount."""

import numpy as np

from nnkit.gridding.analysis.quality.departures import Survey
from nnkit.gridding.analysis.quality.odds import ODD, student
from nnkit.numerics.types import Array, Indices

ABSURD = 15.0  # times any ordinary amount: more than a shower or a plume gives
SLIGHT = 70  # rounding steps, added to patchy amounts: drizzle sets no limit on a shower


def slip_odds(survey: Survey, step: int, rows: Indices) -> Array:
    """That an error in each of these reports is a slipped point, sign or unit, and no other."""
    scale, values = survey.scale, survey.reports(step).values[rows]
    residuals, deviations = departures = survey.departures[step].take(rows)
    expected = scale.forward(values) - residuals
    clear = _clear_of_zero(expected, deviations)

    def density(factor: Array | float, offset: float = 0.0) -> Array:
        """Any number, made small enough, matches an expectation near zero: that says little."""
        corrected = scale.forward((values.T * np.transpose(factor)).T + offset)
        misses = np.linalg.norm(corrected - expected, axis=-1)
        shrunk = scale.forward(np.minimum(np.abs(factor), 1))
        return student(misses / deviations) * np.where(clear, 1, shrunk)

    wanted, given = (np.linalg.norm(one, axis=-1) for one in (scale.backward(expected), values))
    places = np.log10((wanted + 1e-100) / (given + 1e-100)).round()
    slips = density(10**places) * (places != 0) * (wanted * given > 0)
    slips += density(-1.0) * (not scale.rooted)
    slips += sum(density(*unit) for unit in survey.kind.other_units)
    return slips * departures.sizes


def absurd_amounts(survey: Survey, step: int, odd: Indices, largest: float) -> np.ndarray:
    """Marks the odd amounts that are beyond belief. `largest` is the series' ordinary one."""
    scale, amounts = survey.scale, survey.reports(step).values[:, 0]
    residuals, deviations = survey.departures[step].take(odd)
    patchy = ~_clear_of_zero(scale.forward(amounts[odd, None]) - residuals, deviations)
    usual = np.delete(amounts, odd).max(initial=0) + patchy * SLIGHT * scale.step
    return amounts[odd] > np.maximum(ABSURD * usual, largest)


def _clear_of_zero(expected: Array, deviations: Array) -> np.ndarray:
    return np.linalg.norm(expected, axis=-1) > ODD * deviations
