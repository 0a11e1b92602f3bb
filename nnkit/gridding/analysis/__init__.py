"""The statistics of gridding: arrays in, arrays out."""

from nnkit.gridding.analysis.analyser import Analyser
from nnkit.gridding.analysis.types import Analysis, Places, Reports

__all__ = ["Analyser", "Analysis", "Places", "Reports"]
