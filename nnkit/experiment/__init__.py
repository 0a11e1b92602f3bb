"""Comparisons of models across data sets, from a YAML config."""

from nnkit.experiment.results import Results, load_results
from nnkit.experiment.runner import check, run

__all__ = ["Results", "check", "load_results", "run"]
