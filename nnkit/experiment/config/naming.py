"""The name of each data set and model in the results."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nnkit.experiment.config import sweeps
from nnkit.experiment.config.problems import Problems
from nnkit.experiment.config.sections import DataSection, ModelSection

BASELINE = "baseline: "  # starts the name of each trivial baseline


class _NameParts(NamedTuple):
    given: str | None
    default: str
    details: dict[str, Any]  # what tells apart sections with the same default


def data_names(sections: Mapping[int, DataSection], problems: Problems) -> dict[int, str]:
    """By default, the name of each section's file or reader."""
    parts = {}
    for position, data in sections.items():
        default = Path(data.file).name.partition(".")[0] if data.file else data.reader or "table"
        details = {"target": " and ".join(data.target), **data.options}
        parts[position] = _NameParts(data.name, default, details)
    return _distinct_names("data", parts, problems)


def model_names(sections: Mapping[int, ModelSection], problems: Problems) -> dict[int, str]:
    """By default, the name of each section's plugin."""
    parts = {}
    for position, section in sections.items():
        details = section.parameters | dict.fromkeys(section.tune, "tuned")
        if section.estimator is not None:
            details = details or {"number": position + 1}
        parts[position] = _NameParts(section.name, section.model, details)
    return _distinct_names("models", parts, problems)


def _distinct_names(key: str, parts: dict[int, _NameParts], problems: Problems) -> dict[int, str]:
    uses = Counter(given or default for given, default, _ in parts.values())
    names: dict[int, str] = {}
    for position, (given, default, details) in parts.items():
        name = given or sweeps.labelled(default, details if uses[default] > 1 else {})
        if name in names.values() or name.startswith(BASELINE):
            problems.add((key, position), f"{name!r} is taken: give this another `name`")
        names[position] = name
    return names
