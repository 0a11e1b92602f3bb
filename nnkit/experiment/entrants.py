"""Turns a study's model sections into recipes, and checks them without fitting."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnkit import host
from nnkit.errors import InputError, NnkitError, suggestion
from nnkit.experiment import provenance, splits, sweeps
from nnkit.experiment.cases import Case
from nnkit.experiment.config import Candidate
from nnkit.experiment.dataset import Dataset
from nnkit.experiment.loading import Study
from nnkit.experiment.pipeline import CURVES
from nnkit.experiment.problems import Place, SettingError, blame
from nnkit.experiment.trial import Recipe
from nnkit.model import Model
from nnkit.parameters import parameter_problem
from nnkit.validation import is_sparse

WORKING_COPIES = 3  # of the training inputs: as split, as scaled, and in the model


@dataclass(frozen=True)
class Entrant:
    """A model section that names a working plugin, with parameters that it accepts."""

    name: str
    section: Candidate
    place: Place
    plugin: host.Plugin

    def runs_on(self, case: Case) -> bool:
        return self.section.only is None or case.name in self.section.only

    def recipes(self, case: Case) -> Iterator[tuple[dict[str, Any], Recipe]]:
        """Each choice from the sweep, and its recipe for this case."""
        section, dataset = self.section, case.dataset
        defaults = self.plugin.cls().get_params()
        implied: dict[str, Any] = {"task": dataset.task}
        implied |= {"scaling": "none", "map_axes": dataset.map_axes} if dataset.map_axes else {}
        implied = {
            k: v
            for k, v in implied.items()
            if k in defaults and not parameter_problem(self.plugin.cls, k, v)
        }
        given = {*section.parameters, *section.sweep, *section.tune}
        scale: str = section.scale or case.section.scale
        scale = self._default_scale(dataset) if scale == "auto" else scale
        transform = section.transform or case.section.transform
        self._check_transform(case, transform)
        for choice in sweeps.combinations(section.sweep):
            yield choice, Recipe(
                plugin=self.plugin.full_name,
                parameters=sweeps.applied(implied | section.parameters, choice),
                seeded="random_state" in defaults.keys() - given,
                sequential=self.plugin.cls.sequential,
                scale=scale,
                transform=transform,
                tune=section.tune,
                tune_folds=section.tune_folds if section.tune else 0,
                tune_metric=case.metric if section.tune else "",
            )  # fmt: skip

    def _default_scale(self, dataset: Dataset) -> str:
        """It stays "auto" for an outside model, whose pipeline decides on training rows."""
        if dataset.map_axes:  # a position cannot be compared with other inputs in its own units
            return "standard" if dataset.map_axes < dataset.X.shape[1] else "none"
        needs_help = self.plugin.cls.needs_scaled_inputs
        return "auto" if needs_help and not is_sparse(dataset.X) else "none"

    def _check_transform(self, case: Case, transform: str) -> None:
        dataset = case.dataset
        if transform != "none" and dataset.task == "classification":
            raise SettingError("transform", f"{case.label} has classes, which have no transform")
        if transform in CURVES and not CURVES[transform][2](dataset.y).all():
            least = f"{np.min(dataset.y):g}"
            raise SettingError("transform", f"{case.label} has a target of {least}: no {transform}")

    def check(self, case: Case, recipe: Recipe, samples: int, memory: int | None) -> None:
        """Raise if the recipe cannot train on this many of the case's samples."""
        dataset = case.dataset
        for choice in sweeps.combinations(recipe.tune):
            pipeline = recipe.pipeline(dataset, 0, choice)
            model: Model = pipeline.model
            if model.classifies != (dataset.task == "classification"):
                raise InputError(
                    f"{self.name} does not do {dataset.task}, which {case.label} is. Set that "
                    "data set's `task`, or list the data sets for this model under `only`"
                )
            if model.sequential and not splits.keeps_order(dataset.split):
                raise InputError(
                    f"{self.name} needs rows in order, and the {dataset.split.method} split of "
                    f"{case.label} shuffles them: use a series or a rolling split"
                )
            values = samples * dataset.X.shape[1] if pipeline.needs_dense else dataset.X.size
            needed = WORKING_COPIES * 8 * values
            needed += model.memory_needed(samples, dataset.X.shape[1])
            if memory and needed > memory:
                raise InputError(
                    f"{self.name} needs about {needed / 2**30:,.1f} GiB for {samples:,} rows of "
                    f"{case.label}, and each job has {memory / 2**30:,.1f} GiB"
                )

    @property
    def code(self) -> list[str]:
        return provenance.code_identity(self.plugin)


def find_entrants(study: Study, data_names: list[str]) -> Iterator[Entrant]:
    problems = study.problems
    details = {
        i: (m.name, m.model, m.parameters | dict.fromkeys(m.tune, "tuned"))
        for i, m in study.models.items()
    }
    for position, name in study.distinct_names("models", details).items():
        section, place = study.models[position], ("models", position)
        before = len(problems.found)
        for wanted in section.only or []:
            if wanted not in data_names:
                hint = suggestion(wanted, data_names)
                problems.add((*place, "only"), f"no data set is named {wanted!r}. {hint}")
        with problems.at(*place):
            with blame("model"):
                plugin = _find(section.model)
                cls = plugin.cls
            for where, problem in _parameter_problems(cls, section):
                problems.add((*place, *where), problem)
            if len(problems.found) == before:
                yield Entrant(name, section, place, plugin)


def _find(name: str) -> host.Plugin:
    try:
        return host.find(name, "model")
    except NnkitError as error:
        if not name.endswith(("Regressor", "Regression", "Classifier", "SVR", "SVC")):
            raise
        raise InputError(
            f"no model is named {name!r}. For scikit-learn's, write "
            f"{{model: sklearn, parameters: {{estimator: {name}}}}}"
        ) from error


def _parameter_problems(cls: type, section: Candidate) -> Iterator[tuple[Place, str]]:
    fixed = {name: [value] for name, value in section.parameters.items()}
    for key, grid in [("parameters", fixed), ("sweep", section.sweep), ("tune", section.tune)]:
        for name, values in grid.items():
            if key == "tune" and name in section.sweep:
                yield (key, name), "it is swept as well: choose one"
            for value in values:
                choice = {name: value} if key == "parameters" else sweeps.applied({}, {name: value})
                if problem := parameter_problem(cls, *choice.popitem()):
                    several = key == "parameters" and isinstance(value, list)
                    yield (key, name), problem + ". To try each, put it under `sweep`" * several
