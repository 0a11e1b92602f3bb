"""Surveys every variable, judges its reports beside the others', and sets up its analyser."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nnkit.gridding.analysis.analyser import Analyser
from nnkit.gridding.analysis.dense import DenseMap
from nnkit.gridding.analysis.estimates.gains import gains
from nnkit.gridding.analysis.estimates.method import Method
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.options import AnalysisOptions, Targets
from nnkit.gridding.analysis.quality.departures import Survey, background_surveys
from nnkit.gridding.analysis.quality.verdicts import Verdicts, judge
from nnkit.gridding.analysis.tuner import tune
from nnkit.gridding.analysis.tuning import Tuning
from nnkit.gridding.analysis.wind import Compasses, WindAnalyser, speed_predictors, speed_survey
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.history import Timeline
from nnkit.gridding.stations.time.numbers import as_numbers
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.field.simulation import Randomness


def analysers(
    variables: Sequence[Variable],
    timelines: Sequence[Timeline],
    predictors: Sequence[Sequence[Predictor]],
    times: pd.Index | None,
    stations: Places,
    targets: Targets,
    space: Space,
    options: AnalysisOptions,
) -> list[Analyser | WindAnalyser]:
    """One for each variable."""
    # A cube keeps each station's history, and a plugin or a predictor may need every station.
    whole = options.learnt.arrays or options.model
    dense = [
        None if whole or own else DenseMap.of(timeline, variable.kind, stations)
        for variable, timeline, own in zip(variables, timelines, predictors, strict=True)
    ]
    timelines = [
        one.timeline if one else every for one, every in zip(dense, timelines, strict=True)
    ]
    network = flat = StationNetwork.of(stations)
    if stations.elevation is not None:
        flat = StationNetwork.of(stations.without_heights())
    windy = any(variable.kind.vector for variable in variables)
    compasses = Compasses.of(stations, targets, space, options.learnt) if windy else None
    surveys = [
        Survey.of(
            network if variable.kind.height else flat,
            compasses.vectors(timeline) if compasses and variable.kind.vector else timeline,
            variable.kind,
            options.learnt.of_variable(number),
        )
        for number, (variable, timeline) in enumerate(zip(variables, timelines, strict=True))
    ]
    made: list[Analyser | WindAnalyser] = []
    for number, (variable, survey) in enumerate(zip(variables, surveys, strict=True)):
        own, others = predictors[number], [other for other in surveys if other is not survey]
        vector = compasses if variable.kind.vector else None
        guesses = vector.background(own) if vector else own
        verdicts = judge(survey, [*others, *background_surveys(survey, guesses)])
        randomness = _randomness([options.seed, number], times, survey.lasting)
        assembled = partial(_analyser, verdicts, targets, times, randomness)
        if vector is None:
            made.append(replace(assembled(survey, own, options), dense=dense[number]))
            continue
        components = assembled(survey, guesses, replace(options, requests=Requests()))
        speed = None
        if not variable.is_direction_alone:
            speeds = speed_survey(network, timelines[number], survey.learnt)
            speed = assembled(speeds, speed_predictors(own), options)
        made.append(WindAnalyser(components, speed, vector))
    return made


def _randomness(seed: list[int], times: pd.Index | None, lasting: float) -> list[Randomness]:
    """A time's draws depend on the time itself, and not on its place in the job."""
    numbers = np.zeros(1) if times is None else as_numbers(times)
    return [Randomness(seed, int(bits), lasting) for bits in numbers.view(np.uint64)]


def _analyser(
    verdicts: dict[int, Verdicts],
    targets: Targets,
    times: pd.Index | None,
    randomness: list[Randomness],
    survey: Survey,
    predictors: Sequence[Predictor],
    options: AnalysisOptions,
) -> Analyser:
    network, start = survey.network, survey.spectrum
    places = targets.places if survey.kind.height else targets.places.without_heights()
    # Without terrain, heights serve only to tell a mountain from an error.
    if places.elevation is None and network.places.elevation is not None:
        network, start = StationNetwork.of(network.places.without_heights()), None
    elif start is not None and network.height_scale:
        network, start = network.stretched(start), None
    listed, obeyed = {}, {}
    for step, reports in enumerate(survey.timeline):
        if reports:
            believed = options.trusted[reports.stations] | (options.quality_control == "off")
            listed[step] = verdicts[step].believing(believed).chances
            obeyed[step] = verdicts[step].believing(believed | (options.quality_control == "list"))
    series = CompletedSeries.of(survey, obeyed, times)
    steps = [step for step in obeyed if series.count(step) > 1]
    tuning = tune(Tuning(network, series), predictors, steps, places, survey.learnt, start)
    targets = replace(targets, places=tuning.placed(places))
    method = (
        Method.on_map(options.model, options.parameters, tuning.network) if options.model else None
    )
    gained = gains(tuning, steps)
    return Analyser(tuning, targets, method, options.requests, randomness, listed, gained)
