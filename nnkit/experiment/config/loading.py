"""From a file or mapping, with overrides, to a checked config."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from nnkit.errors import InputError, near_miss, suggestion
from nnkit.experiment.config import naming, yaml_text
from nnkit.experiment.config.overrides import apply_override
from nnkit.experiment.config.problems import KeyPath, Problems
from nnkit.experiment.config.sections import (
    Config,
    DataSection,
    ModelSection,
    SeriesSection,
    SourceSection,
    Split,
    listed,
)
from nnkit.files import PathLike
from nnkit.gridding import GridSettings
from nnkit.reader import COMPRESSIONS, read_text

SectionType = TypeVar("SectionType", bound=BaseModel)
ConfigLike = PathLike | Mapping[str, Any]
SUBSECTIONS: dict[Any, type[BaseModel]] = {
    "split": Split,
    "series": SeriesSection,
    "test": SourceSection,
}
EXAMPLES: dict[str | int, str] = {
    "data": "{file: mine.csv, target: y}",
    "models": "{model: knn, parameters: {n_neighbors: 3}}",
    "split": "{folds: 5}",
    "series": "{lags: 3}",
}


@dataclass(frozen=True)
class Study:
    """The sound parts of a config. Sections and their names go by their position in it."""

    config: Config
    path: Path | None
    data: dict[int, DataSection]
    data_names: dict[int, str]
    models: dict[int, ModelSection]
    model_names: dict[int, str]
    #: The gridding jobs with their defaults, by their places in the config.
    grids: dict[KeyPath, GridSettings]

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return self.path.parent if self.path else Path()

    @property
    def title(self) -> str:
        return self.config.name or (self.path.stem if self.path else "study")

    @property
    def default_output(self) -> Path:
        default = Path("results", self.path.stem if self.path else "study")
        return path_from(self.folder, self.config.output or default)

    def resolved(self) -> dict[str, Any]:
        """The config after overrides, with defaults, as a mapping that runs again."""
        return self.config.model_dump(mode="json", exclude_none=True)


def path_from(folder: Path, written: PathLike) -> Path:
    """A path as written in a config that is in this folder."""
    return folder / Path(written).expanduser()


def load(config: ConfigLike, overrides: Mapping[str, Any] | None = None) -> tuple[Study, Problems]:
    """A config's sound parts, and what is wrong with the rest. Only an unreadable one raises."""
    path = None if isinstance(config, Mapping) else Path(config)
    problems = Problems(str(path or "config"))
    raw = yaml_text.parse(_text(path), problems) if path else _plain(config)
    if not isinstance(raw, dict):
        raise problems.fatal(None, "a config is a mapping, with `data` and `models`, or `grid`")
    raw["data"], raw["models"] = (listed(raw.get(key) or []) for key in ("data", "models"))
    raw["models"] = list(map(_model_section, raw["models"]))
    for key, value in (overrides or {}).items():
        problems.overridden.append(apply_override(raw, key, _plain(value)))
    data, models = (listed(raw.pop(key) or []) for key in ("data", "models"))
    if bool(data) != bool(models) or not (data or raw.get("grid")):
        problems.add((), "a config needs both `data` and `models`, or a `grid` section")
    grids = _grids(raw.pop("grid", None), raw.get("grid_defaults"), problems)
    top = _section(Config, raw, (), problems) or Config()
    sound_data = _sections(DataSection, data, "data", problems)
    sound_models = _sections(ModelSection, list(map(_model_section, models)), "models", problems)
    lists = {"data": list(sound_data.values()), "models": list(sound_models.values())}
    grid = grids.get(("grid",)) or list(grids.values()) or None
    study = Study(
        config=top.model_copy(update={**lists, "grid": grid, "grid_defaults": None}),
        path=path,
        data=sound_data,
        data_names=naming.data_names(sound_data, problems),
        models=sound_models,
        model_names=naming.model_names(sound_models, problems),
        grids=grids,
    )
    return study, problems


def _grids(written: Any, defaults: Any, problems: Problems) -> dict[KeyPath, GridSettings]:
    """A job's key with nothing after it takes that default away."""
    jobs: dict[KeyPath, Any] = {} if written is None else {("grid",): written}
    if isinstance(written, list):
        jobs = {("grid", number): job for number, job in enumerate(written)}
    if defaults and not jobs:
        problems.add(("grid_defaults",), "there is no `grid` section to take them")
    for place, job in jobs.items():
        if isinstance(job, dict) and isinstance(defaults, dict):
            jobs[place] = defaults | job
            problems.moved |= {(*place, k): ("grid_defaults", k) for k in defaults if k not in job}
    checked = {place: _section(GridSettings, job, place, problems) for place, job in jobs.items()}
    return {place: job for place, job in checked.items() if job is not None}


def _model_section(item: Any) -> Any:
    """A name or an estimator stands for a section. An estimator goes by the name of its class."""
    if isinstance(item, str) or _is_estimator(item):
        item = {"model": item}
    if isinstance(item, dict) and _is_estimator(estimator := item.get("model")):
        return item | {"model": type(estimator).__name__, "estimator": estimator}
    return item


def _is_estimator(item: Any) -> bool:
    return hasattr(item, "fit") and hasattr(item, "get_params") and not isinstance(item, type)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > yaml_text.MAX_BYTES:
            reason = f"a config has a limit of {yaml_text.MAX_BYTES:,} bytes"
        elif not path.is_file() or path.suffix.lower() in COMPRESSIONS:
            reason = "a config is a plain text file"
        else:
            return read_text(path)
    except OSError as error:
        reason = error.strerror or str(error)
    except InputError:  # its remedies are for data files
        reason = "it is not Unicode or Western text: save it as UTF-8"
    raise InputError(f"cannot read {path}: {reason}")


def _plain(value: Any, depth: int = 0) -> Any:
    """A script's values as YAML would give them."""
    if depth > yaml_text.MAX_DEPTH:
        raise InputError(f"the config is nested past the limit of {yaml_text.MAX_DEPTH} levels")
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        if len(value) > yaml_text.MAX_VALUES:
            raise InputError(f"a list is past the limit of {yaml_text.MAX_VALUES:,} values")
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _sections(
    cls: type[SectionType], items: list[Any], key: str, problems: Problems
) -> dict[int, SectionType]:
    checked = {i: _section(cls, item, (key, i), problems) for i, item in enumerate(items)}
    return {i: section for i, section in checked.items() if section is not None}


def _section(
    cls: type[SectionType], raw: Any, place: KeyPath, problems: Problems
) -> SectionType | None:
    """The section without its faulty keys, if it can do without them, so that checks go on."""
    if not isinstance(raw, dict):
        problems.add(place, f"expected keys and values{_example(place[0])}, not {raw!r:.60}")
        return None
    raw = _without_blanks(raw)
    try:
        return cls.model_validate(raw)
    except ValidationError as error:
        faults = error.errors()
    for fault in faults:
        problems.add((*place, *fault["loc"]), _explain(cls, fault))
    faulty = {fault["loc"][0] for fault in faults if fault["loc"]}
    try:
        return cls.model_validate({key: raw[key] for key in raw.keys() - faulty})
    except ValidationError:
        return None


def _without_blanks(section: dict[str, Any]) -> dict[str, Any]:
    """A key with nothing after it counts as absent. A split may be (training, test) pairs."""
    if _holds_pairs(pairs := section.get("split", [])):  # as scikit-learn's `cv` takes them
        train, test = map(list, zip(*pairs, strict=True))
        section = section | {"split": {"train_rows": train, "test_rows": test}}
    return {
        key: _without_blanks(value) if key in SUBSECTIONS and isinstance(value, dict) else value
        for key, value in section.items()
        if value is not None
    }


def _holds_pairs(split: Any) -> bool:
    return isinstance(split, list) and {len(listed(pair)) for pair in split} == {2}


def _example(key: str | int = "") -> str:
    return f" as in {EXAMPLES[key]}" if key in EXAMPLES else ""


def _explain(cls: type[BaseModel], fault: Mapping[str, Any]) -> str:
    if fault["type"] == "extra_forbidden":
        owner = SUBSECTIONS.get(fault["loc"][-2], cls) if len(fault["loc"]) > 1 else cls
        key = fault["loc"][-1]
        message = f"no such key. {suggestion(key, owner.model_fields)}"
        if owner is ModelSection and not near_miss(key, owner.model_fields):
            message += f" A model is written{_example('models')}"
        return message
    if fault["type"] == "missing":
        return "this key is required"
    wording = {
        "model_type": f"expected keys and values{_example(*fault['loc'][-1:])}",
        "dict_type": "expected keys and values",
        "list_type": "expected a list, as in [1, 2]",
        "string_type": "expected text, in quotes if it looks like something else",
        "bool_type": "expected true or false",
    }
    message = wording.get(fault["type"], fault["msg"]).replace("Input should be", "expected")
    return f"{message.removeprefix('Value error, ')}; found {fault['input']!r:.60}"
