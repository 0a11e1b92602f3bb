"""Finds what would stop a study's models, without fitting any."""

from collections.abc import Collection, Iterator

from nnkit import host
from nnkit.contracts.parameters import parameter_problem
from nnkit.errors import InputError, NnkitError, Setting, blame, suggestion
from nnkit.experiment.config import sweeps
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.config.problems import KeyPath, Problems
from nnkit.experiment.config.sections import ModelSection
from nnkit.experiment.data import splits
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.trials import analysis, estimators, extras
from nnkit.experiment.trials.pipeline import needs_dense
from nnkit.experiment.trials.recipes import Recipe

MAX_DATA_SETS = 1000
MAX_TRIALS = 100_000
MAX_FITS = 1_000_000  # counting those of tuning
WORKING_COPIES = 3  # of the training inputs: as split, as scaled, and in the model


def size_problem(
    models: Collection[ModelSection], data_sets: int, folds: list[tuple[str, int]], seeds: int
) -> str | None:
    """Why the study is too large, if it is. `folds` has data sections' names and fold counts."""
    trials = fits = sum(count for _, count in folds)  # the baselines
    for model in models:
        runs = sum(count for name, count in folds if model.only is None or name in model.only)
        runs = max(runs, 1) * sweeps.size(model.sweep)
        tuning_fits = sweeps.size(model.tune) * model.tune_folds if model.tune else 0
        trials += runs
        fits += runs * (1 + tuning_fits)
    for count, limit, things in [
        (data_sets, MAX_DATA_SETS, "data sets"),
        (trials * seeds, MAX_TRIALS, "trials"),
        (fits * seeds, MAX_FITS, "fits, with tuning"),
    ]:
        if count > limit:
            return f"the study has at least {min(count, 10**15):,} {things}; the limit is {limit:,}"
    return None


def checked_plugin(
    section: ModelSection, place: KeyPath, data_names: Collection[str], problems: Problems
) -> host.Plugin | None:
    """The section's plugin, if it loads and nothing is wrong with the section."""
    unknown = [name for name in section.only or [] if name not in data_names]
    for name in unknown:
        hint = suggestion(name, data_names)
        problems.add((*place, "only"), f"no data set is named {name!r}. {hint}")
    with problems.at(*place, keys=ModelSection.model_fields):
        if section.estimator is not None or analysis.is_named_by(section):  # recipes check these
            return None if unknown else estimators.PLUGIN
        with blame("model"):
            plugin = _find(section.model)
            cls = plugin.cls
        faults = list(_parameter_problems(cls, section))
        problems.add_within(place, faults)
        if not (unknown or faults):
            return plugin
    return None


def check_recipe(
    recipe: Recipe, dataset: Dataset, label: str, samples: int, memory: int | None
) -> None:
    """Raise if the recipe cannot train on this many samples of the data set called `label`."""
    for tuned in sweeps.combinations(recipe.tune):
        with blame("parameters"):
            model = recipe.new_model(0, tuned)
        if model.classifies != (dataset.task == "classification"):
            raise InputError(
                f"{recipe.family} does not do {dataset.task}, which {label} is. Set that data "
                "set's ",
                Setting("task"),
                ", or list the data sets for this model under ",
                Setting("only"),
            )
        if model.sequential and not splits.splitter(dataset.split).keeps_order():
            raise InputError(
                f"{recipe.family} needs rows in order, and the {dataset.split.method} split of "
                f"{label} shuffles them: use a series or a rolling split"
            )
        width = dataset.X.shape[1]
        values = samples * width if needs_dense(model, recipe.scale) else dataset.X.size
        needed = WORKING_COPIES * 8 * values + model.memory_needed(samples, width)
        if memory and needed > memory:
            raise InputError(
                f"{recipe.family} needs about {needed / 2**30:,.1f} GiB for {samples:,} rows of "
                f"{label}, and each job has {memory / 2**30:,.1f} GiB"
            )


def check_metric(recipe: Recipe, dataset: Dataset, name: str) -> None:
    """Raise if the model cannot give what the metric that ranks it needs."""
    model = recipe.new_model(0, next(sweeps.combinations(recipe.tune)))
    if lacking := sorted({*metric_named(name).needs} - extras.offered(model, dataset)):
        thing = "standard deviations here" if lacking[0] == "std" else lacking[0]
        raise InputError(
            f"{recipe.family} gives no {thing}, which {name} needs. To report that for the models "
            "that have it, list it under ",
            Setting("metrics"),
        )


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


def _parameter_problems(cls: type, section: ModelSection) -> Iterator[tuple[KeyPath, str]]:
    for name, value in section.parameters.items():
        if problem := parameter_problem(cls, name, value):
            if isinstance(value, list):
                problem += ". To try each, put it under `sweep`"
            yield ("parameters", name), problem
    for key, sweep in [("sweep", section.sweep), ("tune", section.tune)]:
        for name, values in sweep.items():
            if key == "tune" and name in section.sweep:
                yield (key, name), "it is swept as well: choose one"
            for value in values:
                [(parameter, whole)] = sweeps.applied({}, {name: value}).items()
                if problem := parameter_problem(cls, parameter, whole):
                    yield (key, name), problem
