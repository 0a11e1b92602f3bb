"""Everything that a config will do, worked out and checked before anything is fitted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnkit import host
from nnkit.errors import blame
from nnkit.experiment.config import sweeps
from nnkit.experiment.config.loading import Study
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.config.problems import Problems
from nnkit.experiment.config.sections import ModelSection
from nnkit.experiment.data.accounting import Account, account_of
from nnkit.experiment.data.cases import Case, read_cases
from nnkit.experiment.trials import analysis, checks, provenance
from nnkit.experiment.trials.provenance import digest
from nnkit.experiment.trials.recipes import Recipe, analysis_recipes, baseline_recipes, recipes_for
from nnkit.experiment.trials.trial import Trial, inner_folds


@dataclass(frozen=True)
class Plan:
    """The data sets of a study, and the trials to run on them."""

    cases: list[Case]
    accounts: list[Account]  # of each case
    plugins: list[host.Plugin]  # of the models
    trials: list[Trial]
    rows: list[dict[str, Any]]  # each trial's columns in the results, before it has run

    def summary(self) -> Iterator[str]:
        """What was chosen for each data set, in words."""
        for case, account in zip(self.cases, self.accounts, strict=True):
            yield " ".join([case.summary(), *account.remarks])

    def warnings(self) -> Iterator[str]:
        """What each data set's scores do not cover."""
        for case, account in zip(self.cases, self.accounts, strict=True):
            yield from (f"{case.label}: {warning}" for warning in account.warnings)


def make_plan(study: Study, problems: Problems, memory: int | None) -> Plan:
    """The plan, as far as the config allows. `memory` is the bytes that each job may use."""
    config, seeds = study.config, study.config.seeds
    sweep_sizes = [(study.data_names[i], sweeps.size(d.sweep)) for i, d in study.data.items()]

    def check_size(folds: list[tuple[str, int]]) -> None:
        data_sets = sum(size for _, size in sweep_sizes)
        if problem := checks.size_problem(config.models, data_sets, folds, len(seeds)):
            raise problems.fatal(problems.line(("models",)), problem)

    check_size(sweep_sizes)  # before anything is read: each data set has a fold at least
    plugins, data_names = {}, list(study.data_names.values())
    for position, section in study.models.items():
        if plugin := checks.checked_plugin(section, ("models", position), data_names, problems):
            plugins[position] = plugin

    _note_inherited(study, problems)
    grids = list(filter(analysis.is_named_by, study.models.values()))
    cases, fold_counts, metrics = [], [], _sound_metrics(config.metrics, problems)
    for position, data in study.data.items():
        for case in read_cases(
            data,
            study.data_names[position],
            ("data", position),
            problems,
            folder=study.folder,
            study_split=config.split,
            study_metric=config.metric,
            study_metrics=metrics,
            gridded=any(_runs_on(section, study.data_names[position]) for section in grids),
        ):
            with problems.at(*case.place, "split"):
                fold_counts.append((case.name, len(case.dataset.folds(seeds[0]))))
                takes_raw = any(m.raw and _runs_on(m, case.name) for m in study.models.values())
                cases.append(case.with_raw_inputs() if takes_raw else case)
    check_size(fold_counts)

    planned, accounts, versions = [], [], provenance.library_versions()
    for number, case in enumerate(cases):
        with problems.at(*case.place, "test" if case.section.test else "split"):
            allowed = case.section.allow_unseen_classes
            accounts.append(account_of(case.dataset, case.origin, seeds, allowed))
            recipes = baseline_recipes(case)
            for position, plugin in plugins.items():
                section, name = study.models[position], study.model_names[position]
                if _runs_on(section, case.name):
                    with problems.at("models", position, keys=ModelSection.model_fields):
                        if analysis.is_named_by(section):
                            own = list(analysis_recipes(section, name, case, study.folder))
                        else:
                            own = list(recipes_for(section, name, plugin, case))
                        _check_recipes(own, case, seeds[0], memory)
                        recipes += own
            planned += list(_trials_and_rows(case, number, recipes, seeds, versions))
    return Plan(
        cases=cases,
        accounts=accounts,
        plugins=list(plugins.values()),
        trials=[trial for trial, _ in planned],
        rows=[row for _, row in planned],
    )


def _runs_on(section: ModelSection, data_name: str) -> bool:
    return section.only is None or data_name in section.only


def _sound_metrics(names: list[str], problems: Problems) -> list[str]:
    sound = []
    for name in names:
        with problems.at("metrics"):
            metric_named(name)
            sound.append(name)
    return sound


def _note_inherited(study: Study, problems: Problems) -> None:
    """A fault of a top-level `split` or `metric` is cited there, not in each data section."""
    for position, data in study.data.items():
        taker = f"for data set {study.data_names[position]!r}: " if len(study.data) > 1 else ""
        for key, own in {"split": data.split or data.test, "metric": data.metric}.items():
            if not own and key in study.config.model_fields_set:
                problems.inherited["data", position, key] = taker


def _check_recipes(recipes: list[Recipe], case: Case, seed: int, memory: int | None) -> None:
    """Raise if one section's recipes cannot be trained or tuned on the case."""
    folds = case.dataset.folds(seed)
    train, test = folds[0]
    samples = max(len(train), len(folds[len(folds) - 1][0]))
    for recipe in recipes:
        if recipe.plugin == analysis.NAME:
            analysis.check(recipe.parameters, case.dataset, train, test)
            continue
        if recipe.per_time:
            samples = np.bincount(case.dataset.sample_info.time).max()
        checks.check_recipe(recipe, case.dataset, case.label, samples, memory)
        checks.check_metric(recipe, case.dataset, case.metric)
    if recipes[0].tune:  # they all tune on the same folds
        with blame("tune"):
            inner_folds(case.dataset, recipes[0], train, seed)


def _trials_and_rows(
    case: Case, number: int, recipes: list[Recipe], seeds: list[int], versions: dict[str, str]
) -> Iterator[tuple[Trial, dict[str, Any]]]:
    """A trial for each seed, fold and recipe of the case with this number."""
    data_hash = digest(case.dataset, versions)
    data_row = {"data": case.label, "source": case.name, **_swept_columns("data", case.choice)}
    models = [(recipe, digest(recipe), _model_columns(recipe)) for recipe in recipes]
    for seed in seeds:
        for fold, (train, test) in enumerate(case.dataset.folds(seed)):
            split_row = {"seed": seed, "fold": fold, "split": digest(train, test)}
            split_row |= {"train_rows": len(train), "test_rows": len(test)}
            for recipe, recipe_hash, model_row in models:
                key = digest(data_hash, recipe_hash, seed, fold, split_row["split"])
                illustrated = recipe.illustrated and (seed, fold) == (seeds[0], 0)
                trial = Trial(key, number, recipe, seed, fold, illustrated)
                yield trial, {"trial": key, **data_row, **model_row, **split_row}


def _model_columns(recipe: Recipe) -> dict[str, Any]:
    columns = {"model": recipe.label, "family": recipe.family}
    if recipe.plugin:
        columns["plugin"] = recipe.plugin.rpartition(":")[2]
    return columns | _swept_columns("model", recipe.choice)


def _swept_columns(prefix: str, choice: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's values as flat columns: numbers stay numbers."""
    return {
        f"{prefix}.{name}": value if type(value) in (int, float) else sweeps.text(value)
        for name, value in choice.items()
    }
