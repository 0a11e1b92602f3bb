"""What the user asks of an analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.settings import Screening


@dataclass(frozen=True)
class AnalysisOptions:
    #: The model plugin, or None for the default, and its parameters.
    model: str | None
    parameters: Mapping[str, Any]
    #: "reject" leaves errors out of the field; "list" judges the reports, but uses them all.
    quality_control: Screening
    #: For each station of the network, whether its reports are never rejected.
    trusted: np.ndarray
    #: Probabilities, in rising order.
    quantiles: tuple[float, ...]
    #: What earlier runs on the same cube learnt, to which this one adds.
    learnt: Learnt
