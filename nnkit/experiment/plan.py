"""Everything that a config will do, worked out and checked before anything is fitted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from nnkit.errors import listing
from nnkit.experiment import provenance, sweeps
from nnkit.experiment.cases import Case, data_names, read_cases
from nnkit.experiment.entrants import Entrant, find_entrants
from nnkit.experiment.loading import BASELINE, Study
from nnkit.experiment.problems import blame
from nnkit.experiment.provenance import digest
from nnkit.experiment.trial import Recipe, Trial, inner_folds

MAX_DATA_SETS = 1000
MAX_TRIALS = 100_000
MAX_FITS = 1_000_000  # counting those of tuning
MOST_ILLUSTRATED = 24  # of one model's sweep


@dataclass
class Plan:
    study: Study
    cases: list[Case] = field(default_factory=list)
    entrants: list[Entrant] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)  # each trial's part in the results

    def summary(self) -> Iterator[str]:
        """What was chosen for each data set, in words."""
        for case in self.cases:
            dataset = case.dataset
            sphere = " (on the sphere)" * (dataset.lon_lat is not None)
            order = f", in order of {dataset.clock}" if dataset.clock else ""
            twins = dataset.layout.twins is not None and dataset.layout.groups is None
            together = ", with repeated inputs kept together" * twins
            yield (
                f"{case.label}: {dataset.task} of {listing(dataset.targets)} from "
                f"{listing(dataset.inputs, 8)}{sphere}; {len(dataset.y):,} samples; "
                f"{dataset.split.method} split{order}{together}."
            )


@dataclass(frozen=True)
class _Contender:
    row: dict[str, Any]
    recipe: Recipe
    identity: str
    illustrated: bool = False


def make_plan(study: Study, memory: int | None) -> Plan:
    """The plan, as far as the config allows. What is wrong goes to `study.problems`."""
    plan, names, seeds = Plan(study), data_names(study), study.config.seeds
    _check_size(study, [(names[i], sweeps.size(d.sweep)) for i, d in study.data.items()])
    plan.entrants = list(find_entrants(study, list(names.values())))
    folds = []
    for case in read_cases(study, names):
        with study.problems.at(*case.place), blame("split"):
            folds.append((case.name, len(case.dataset.folds(seeds[0]))))
            plan.cases.append(case)
    _check_size(study, folds)
    versions = provenance.library_versions()
    for number, case in enumerate(plan.cases):
        with study.problems.at(*case.place), blame("split"):
            _add_trials(plan, number, list(_contenders(plan, case, memory)), versions)
    return plan


def _check_size(study: Study, repeats: list[tuple[str, int]]) -> None:
    """Refuse too large a study. `repeats` has each data set's folds, or a lower bound."""
    trials = fits = sum(count for _, count in repeats)  # the baselines
    for model in study.models.values():
        runs = sum(count for name, count in repeats if model.only is None or name in model.only)
        runs = max(runs, 1) * sweeps.size(model.sweep)
        trials += runs
        fits += runs * (1 + bool(model.tune) * sweeps.size(model.tune) * model.tune_folds)
    seeds = len(study.config.seeds)
    for count, limit, things in [
        (sum(sweeps.size(data.sweep) for data in study.data.values()), MAX_DATA_SETS, "data sets"),
        (trials * seeds, MAX_TRIALS, "trials"),
        (fits * seeds, MAX_FITS, "fits, with tuning"),
    ]:
        if count > limit:
            message = (
                f"the study has at least {min(count, 10**15):,} {things}; the limit is {limit:,}"
            )
            raise study.problems.fatal(study.problems.line(("models",)), message)


def _contenders(plan: Plan, case: Case, memory: int | None) -> Iterator[_Contender]:
    dataset, seed = case.dataset, plan.study.config.seeds[0]
    baseline = BASELINE + dataset.baseline
    yield _Contender({"model": baseline, "family": baseline}, Recipe(), "baseline")
    folds = dataset.folds(seed)
    first, last = folds[0][0], folds[len(folds) - 1][0]
    for entrant in plan.entrants:
        if not entrant.runs_on(case):
            continue
        with plan.study.problems.at(*entrant.place):
            code = entrant.code
            for number, (choice, recipe) in enumerate(entrant.recipes(case)):
                entrant.check(case, recipe, max(len(first), len(last)), memory)
                if recipe.tune and not number:
                    with blame("tune"):
                        inner_folds(dataset, recipe, first, seed)
                row = {"model": sweeps.labelled(entrant.name, choice), "family": entrant.name}
                row |= {"plugin": entrant.plugin.name, **_columns("model", choice)}
                yield _Contender(row, recipe, digest(code, recipe), number < MOST_ILLUSTRATED)


def _add_trials(plan: Plan, number: int, contenders: list[_Contender], versions: Any) -> None:
    case, seeds = plan.cases[number], plan.study.config.seeds
    dataset, content = case.dataset, digest(case.dataset, versions)
    data_row = {"data": case.label, "source": case.name, **_columns("data", case.choice)}
    for seed in seeds:
        for fold, (train, test) in enumerate(dataset.folds(seed)):
            split_row = {"seed": seed, "fold": fold, "split": digest(train, test)}
            split_row |= {"train_rows": len(train), "test_rows": len(test)}
            for contender in contenders:
                key = digest(content, contender.identity, seed, fold)
                illustrated = contender.illustrated and (seed, fold) == (seeds[0], 0)
                plan.trials.append(Trial(key, number, contender.recipe, seed, fold, illustrated))
                plan.rows.append({"trial": key, **data_row, **contender.row, **split_row})


def _columns(prefix: str, choice: Mapping[str, Any]) -> dict[str, Any]:
    """A sweep's values as flat columns: numbers stay numbers."""
    return {
        f"{prefix}.{name}": value if type(value) in (int, float) else sweeps.text(value)
        for name, value in choice.items()
    }
