"""The station analysis of `nnkit.grid`, as an entrant called "grid"."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

import nnkit
from nnkit import host, progress
from nnkit.errors import FitError, InputError, Setting
from nnkit.experiment.config.sections import ModelSection
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.trials import provenance
from nnkit.gridding import GridSettings
from nnkit.numerics.types import Array, Indices

NAME = "grid"
#: The settings that change the method. The study decides the data, the targets and the outputs.
SETTINGS = (
    *("kind", "units", "elevation", "terrain", "crs", "model", "parameters", "quality_control"),
    *("trust", "background", "background_units", "background_terrain", "covariates"),
)


def is_named_by(section: ModelSection) -> bool:
    """A model plugin of the same name comes first."""
    taken = any(plugin.name == NAME for plugin in host.plugins("model"))
    return section.model == NAME and section.estimator is None and not taken


def resolved(parameters: Mapping[str, Any], folder: Path) -> tuple[dict[str, Any], list[str]]:
    """The checked settings with whole paths, and what changes with their files and plugin."""
    if others := [name for name in parameters if name not in SETTINGS]:
        message = f"in a study, grid takes {', '.join(SETTINGS)}; not {others[0]!r}"
        raise InputError(message, setting="parameters")
    settings = GridSettings.checked({"value": "any", **parameters}).relative_to(folder.resolve())
    if absent := [path for path in settings.inputs if not path.exists()]:
        raise InputError(f"{absent[0]} does not exist", setting="parameters")
    files = [file for path in settings.inputs for file in (path, *sorted(path.rglob("*")))]
    code = [provenance.file_hash(file) for file in files if file.is_file()]
    if settings.model:
        host.create(settings.model, **settings.parameters)
        code += provenance.code_identity(host.find(settings.model, "model"))
    return settings.model_dump(mode="json", include=set(parameters)), code


def check(settings: dict[str, Any], dataset: Dataset, train: Indices, test: Indices) -> None:
    """Raise whatever gridding would before it fits."""
    from nnkit.gridding import job, settings_and_objects

    if dataset.task != "regression" or len(dataset.targets) > 1:
        raise InputError(
            "grid needs one target of numbers: list its data sets under ", Setting("only")
        )
    with _quietly(), warnings.catch_warnings(action="ignore"):
        job.prepare(*settings_and_objects(_arguments(settings, dataset, train, test)))


def estimates(
    settings: dict[str, Any], dataset: Dataset, train: Indices, test: Indices
) -> dict[str, Array]:
    """The analysis of the training reports, at the test reports' places and times."""
    with _quietly():
        found = nnkit.grid(**_arguments(settings, dataset, train, test))
    error = next(str(name) for name in found.data_vars if str(name).endswith("_standard_error"))
    layers = {"predicted": error.removesuffix("_standard_error"), "std": error}
    arrays = {
        key: found[name].to_numpy().reshape(-1, 1).astype(float) for key, name in layers.items()
    }
    if blank := np.isnan(arrays["predicted"]).sum():
        raise FitError(f"gridding gave no estimate for {blank:,} test row(s)")
    return arrays


def _arguments(
    settings: dict[str, Any], dataset: Dataset, train: Indices, test: Indices
) -> dict[str, Any]:
    assert dataset.reports is not None
    frame, value = dataset.reports.frame, dataset.targets[0]
    tables = {"file": frame.iloc[train], "at": frame.iloc[test].drop(columns=value)}
    return settings | dataset.reports.columns.as_settings | tables | {"value": value, "jobs": 1}


@contextmanager
def _quietly() -> Iterator[None]:
    """Gridding's remarks are dropped, and its warnings become the trial's."""

    def divert(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            warnings.warn(record.getMessage(), stacklevel=1)
        return False

    log, token = logging.getLogger("nnkit"), progress.enabled.set(False)
    log.addFilter(divert)
    try:
        yield
    finally:
        log.removeFilter(divert)
        progress.enabled.reset(token)
