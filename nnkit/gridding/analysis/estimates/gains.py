"""What each predictor gains: the error of each report from the others, with it and without."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.budgets import USUAL_TIMES
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.tuner import tune
from nnkit.gridding.analysis.tuning import Tuning
from nnkit.gridding.space import Places
from nnkit.numerics.spatial.sites import spread_rows


class Gain(NamedTuple):
    predictor: str
    #: Its usual slope, on the Gaussian scale.
    slope: float
    rmse: float
    rmse_without: float


def gains(tuning: Tuning, steps: Sequence[int]) -> list[Gain]:
    """The analysis is tuned again without each predictor in turn, on some times that vary."""
    if (regression := tuning.regression) is None:
        return []
    series, predictors = tuning.series, list(regression.predictors)
    varying = [step for step in steps if (one := series.timeline[step]) and np.ptp(one.values)]
    some = [(varying or steps)[row] for row in spread_rows(len(varying or steps), USUAL_TIMES)]

    def tuned(without: int | None) -> Tuning:
        kept = [one for number, one in enumerate(predictors) if number != without]
        return tune(Tuning(regression.network, series), kept, some, _nowhere(tuning), Learnt())

    rmse = _rmse(tuning if len(some) == len(steps) else tuned(None), some)
    return [
        Gain(one.name, float(regression.prior.mean[number]), rmse, _rmse(tuned(number), some))
        for number, one in enumerate(predictors)
    ]


def _nowhere(tuning: Tuning) -> Places:
    return tuning.network.places.take(slice(0))


def _rmse(tuning: Tuning, steps: Sequence[int]) -> float:
    misses = []
    for step in steps:
        surface = tuning.surface(step, _nowhere(tuning))[0]
        scale, moment, others = surface.scale, surface.moment, surface.leave_one_out
        found = scale.backward(moment.reports) - surface.capped(scale.moments(others).mean, others)
        misses.append(found[moment.verdicts.chances > 0])
    return float(np.sqrt(np.mean(np.concatenate(misses) ** 2)))
