"""Surveys every variable, judges its reports beside the others', and sets up its analyser."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nnkit.gridding.analysis.analyser import Analyser
from nnkit.gridding.analysis.departures import Survey
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.options import AnalysisOptions
from nnkit.gridding.analysis.verdicts import judge
from nnkit.gridding.analysis.wind import Compasses, WindAnalyser, speed_survey
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.history import Timeline
from nnkit.gridding.stations.variables import Variable


def analysers(
    variables: Sequence[Variable],
    timelines: Sequence[Timeline],
    times: pd.Index | None,
    stations: Places,
    targets: Places,
    space: Space,
    options: AnalysisOptions,
) -> list[Analyser | WindAnalyser]:
    """One for each variable."""
    network, flat = StationNetwork.of(stations), StationNetwork.of(stations.without_heights())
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
    for variable, timeline, survey in zip(variables, timelines, surveys, strict=True):
        verdicts = judge(survey, [other for other in surveys if other is not survey])
        places = targets if variable.kind.height else targets.without_heights()
        if not (compasses and variable.kind.vector):
            made.append(Analyser.of(survey, verdicts, places, times, options))
            continue
        components = Analyser.of(survey, verdicts, places, times, replace(options, quantiles=()))
        speed = None
        if not variable.is_direction_alone:
            speeds = speed_survey(network, timeline, survey.learnt)
            speed = Analyser.of(speeds, verdicts, places, times, options)
        made.append(WindAnalyser(components, speed, compasses))
    return made
