"""Turns a model section into recipes: one for each data set and combination in its sweep."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from nnkit import host
from nnkit.contracts.model import Model
from nnkit.contracts.parameters import parameter_problem
from nnkit.contracts.reuse import map_params
from nnkit.contracts.validation import is_sparse
from nnkit.errors import InputError, Setting
from nnkit.experiment.config import sweeps
from nnkit.experiment.config.metrics import extras_for
from nnkit.experiment.config.naming import BASELINE
from nnkit.experiment.config.sections import ModelSection
from nnkit.experiment.data.cases import Case
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.trials import analysis, estimators, provenance
from nnkit.experiment.trials.pipeline import CURVES

MOST_ILLUSTRATED = 24  # of one model's sweep


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train a model on one data set. With no plugin, it is a trivial baseline.

    The fields that are compared decide the results, and so are part of each trial's key.
    """

    family: str = field(compare=False)  # the name of its section
    choice: dict[str, Any] = field(default_factory=dict, compare=False)  # from the section's sweep
    illustrated: bool = field(default=False, compare=False)  # whether the report may draw its fit
    plugin: str | None = None  # as "distribution:name"
    baseline: str = ""  # its name, where there is no plugin
    code: list[str] = field(default_factory=list)  # changes when the plugin's code does
    parameters: dict[str, Any] = field(default_factory=dict)
    seeded: bool = False  # whether `random_state` follows the trial's seed
    sequential: bool = False
    raw: bool = False
    per_time: bool = False  # whether each of a network's times is fitted apart
    scale: str = "none"
    transform: str = "none"
    tune: dict[str, list[Any]] = field(default_factory=dict)
    tune_folds: int = 0
    tune_metric: str = ""
    tune_code: list[str] = field(default_factory=list)  # that metric's
    extras: list[str] = field(default_factory=list)  # what metrics need besides predictions
    estimator: Any = field(default=None, compare=False)  # a script's object, in place of a plugin

    @property
    def label(self) -> str:
        """Its name in the results."""
        return sweeps.labelled(self.family, self.choice)

    def new_model(self, seed: int, tuned: dict[str, Any]) -> Model:
        """An unfitted model, with these values of the parameters under `tune`."""
        parameters = sweeps.applied(self.parameters, tuned)
        if self.estimator is not None:
            return estimators.entered(self.estimator, parameters, seed)
        if self.seeded:
            parameters["random_state"] = seed
        return host.create(str(self.plugin), **parameters)


def baseline_recipes(case: Case) -> list[Recipe]:
    """A recipe for each of the data set's trivial predictions."""
    per_time, extras = _has_times(case.dataset), extras_for(case.metrics)
    return [
        Recipe(family=BASELINE + name, baseline=name, per_time=per_time, extras=extras)
        for name in case.dataset.baselines
    ]


def analysis_recipes(
    section: ModelSection, name: str, case: Case, folder: Path
) -> Iterator[Recipe]:
    """The same as `recipes_for`, for the station analysis."""
    if unread := sorted({"scale", "transform", "per_time"} & section.model_fields_set):
        raise InputError("grid decides that itself", setting=unread[0])
    for choice in sweeps.combinations(section.sweep):
        parameters, code = analysis.resolved(sweeps.applied(section.parameters, choice), folder)
        tune: dict[str, list[Any]] = {key: [] for key in section.tune}
        for key, value in [(k, v) for k, values in section.tune.items() for v in values]:
            settings, more = analysis.resolved(sweeps.applied(parameters, {key: value}), folder)
            tune[key].append(settings.get(key, value))
            code += more
        common = _common(section, name, choice, case)
        yield replace(common, plugin=analysis.NAME, code=code, parameters=parameters, tune=tune)


def _common(section: ModelSection, name: str, choice: dict[str, Any], case: Case) -> Recipe:
    tuning = []
    if section.tune:
        tuning = provenance.code_identity(host.find(case.metric, "metric"))
    return Recipe(
        family=name,
        choice=choice,
        tune=section.tune,
        tune_folds=section.tune_folds if section.tune else 0,
        tune_metric=case.metric if section.tune else "",
        tune_code=tuning,
        extras=extras_for(case.metrics),
    )


def _has_times(dataset: Dataset) -> bool:
    return dataset.reports is not None and bool(dataset.sample_info.time.any())


def _per_time(section: ModelSection, dataset: Dataset) -> bool:
    if dataset.reports is None:
        if section.per_time:
            message = "it needs a network: name the data set's "
            raise InputError(message, Setting("station"), setting="per_time")
        return False
    by_default = {*dataset.reports.columns.time}.isdisjoint(dataset.inputs)
    return _has_times(dataset) and (by_default if section.per_time is None else section.per_time)


def recipes_for(
    section: ModelSection, name: str, plugin: host.Plugin, case: Case
) -> Iterator[Recipe]:
    """A recipe for each combination in the section's sweep."""
    cls, dataset = plugin.cls, case.dataset
    given = {*section.parameters, *section.sweep, *section.tune}
    seeded = "random_state" in cls().get_params() and "random_state" not in given
    scale: str = section.scale or case.section.scale
    if section.raw and (section.estimator is None or dataset.windows):
        raise InputError("it is for an estimator object, and not for a series", setting="raw")
    if section.raw:
        scale = "none"
    if scale == "auto":
        scale = _default_scale(dataset, cls.needs_scaled_inputs)
    transform = section.transform or case.section.transform
    _check_transform(transform, dataset, case.label)
    task = {} if parameter_problem(cls, "task", dataset.task) else {"task": dataset.task}
    code = provenance.code_identity(plugin)
    if section.estimator is not None:
        code += estimators.identity(section.estimator)
        code += [provenance.digest(dataset.raw)] if section.raw else []
    for number, choice in enumerate(sweeps.combinations(section.sweep)):
        parameters = sweeps.applied(task | section.parameters, choice)
        if dataset.map_axes and section.estimator is None:
            parameters = map_params(cls().set_params(**parameters), dataset.map_axes) | parameters
        yield replace(
            _common(section, name, choice, case),
            per_time=_per_time(section, dataset),
            illustrated=number < MOST_ILLUSTRATED,
            plugin=plugin.full_name,
            code=code,
            parameters=parameters,
            seeded=seeded,
            raw=section.raw,
            sequential=cls.sequential,
            scale=scale,
            transform=transform,
            estimator=section.estimator,
        )


def _default_scale(dataset: Dataset, needs_scaled_inputs: bool) -> str:
    """It stays "auto" for an outside model, whose pipeline decides on training rows."""
    if dataset.map_axes:  # a position cannot be compared with other inputs in its own units
        return "standard" if dataset.map_axes < dataset.X.shape[1] else "none"
    return "auto" if needs_scaled_inputs and not is_sparse(dataset.X) else "none"


def _check_transform(transform: str, dataset: Dataset, label: str) -> None:
    if transform != "none" and dataset.task == "classification":
        raise InputError(f"{label} has classes, which have no transform", setting="transform")
    if transform in CURVES and not CURVES[transform].is_defined(dataset.y).all():
        message = f"{label} has a target of {np.min(dataset.y):g}: no {transform}"
        raise InputError(message, setting="transform")
