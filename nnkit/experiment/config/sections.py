"""What a config may say. One declaration gives the checks and the editor's schema."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_serializer,
)
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

from nnkit.gridding import GridSettings

MAX_SEEDS = 100_000
MAX_LAGS = 1000


def _printable(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text):
        raise ValueError("control characters are not allowed")
    return text


def _shorthand(expand: Callable[[Any], Any], accepts: Any) -> BeforeValidator:
    return BeforeValidator(expand, json_schema_input_type=accepts)


def listed(value: Any) -> list[Any]:
    """Lets one item stand for a list of it."""
    return value if isinstance(value, list) else [value]


def _counted(limit: int) -> BeforeValidator:
    """Lets N stand for the list 0 to N - 1."""

    def expand(value: Any) -> Any:
        if type(value) is int and not 1 <= value <= limit:
            raise ValueError(f"a count must be from 1 to {limit:,}")
        if isinstance(value, str | float):
            raise ValueError("expected a whole number without quotes, or a list")
        return list(range(value)) if type(value) is int else value

    return _shorthand(expand, int | list[int])


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(map(repr, values))) < len(values):
        raise ValueError("a value is repeated")
    return values


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Distinct = AfterValidator(_distinct)
Text = Annotated[
    str,
    Field(min_length=1, max_length=1000),
    AfterValidator(_printable),
    _shorthand(lambda value: str(value) if type(value) is int else value, str | int),
]
Label = Annotated[str, _shorthand(str, str | float | bool)]
Texts = Annotated[list[Text], Distinct, _shorthand(listed, str | int | list[str | int])]
Natural = Annotated[int, Field(ge=0, lt=2**31)]
Naturals = Annotated[list[Natural], Field(min_length=1), Distinct]
Lags = Annotated[Naturals, Field(max_length=MAX_LAGS), _counted(MAX_LAGS)]
Periods = Annotated[
    list[Annotated[float, Field(ge=2, lt=2**31)]],
    Field(min_length=1, max_length=10),
    Distinct,
    _shorthand(listed, float | list[float]),
]
SweepSetting = dict[str, Annotated[list[Any], Field(min_length=1), Distinct]]
ScaleSetting = Annotated[Literal["auto", "none", "standard", "minmax"], AnyCase]
TransformSetting = Annotated[Literal["none", "standard", "log", "log1p", "sqrt"], AnyCase]
PluginName = Annotated[Text, AnyCase]
MetricNames = Annotated[list[PluginName], Distinct, _shorthand(listed, str | list[str])]


def _row_lists(value: Any, as_declared: Callable[[Any], Any]) -> Any:
    """One list stands for a list of it. There is one complaint, not one for each type."""
    is_one = isinstance(value, list) and value and not isinstance(value[0], list)
    try:
        return as_declared([value] if is_one else value)
    except ValidationError:
        raise ValueError("expected a file, or lists of row numbers that count from 0") from None


FigureFormat = Literal["svg", "pdf", "png"]
FigureFormats = Annotated[
    list[Annotated[FigureFormat, AnyCase]],
    Distinct,
    _shorthand(listed, FigureFormat | list[FigureFormat]),
]
RowLists = Annotated[Text | list[list[Natural]], WrapValidator(_row_lists)]
#: A file or, from Python, a DataFrame.
TableSetting = Annotated[Any, WithJsonSchema({"type": "string"})]


def _key(default: Any, doc: str, **bounds: Any) -> Any:
    return Field(default, description=doc, **bounds)


class Section(BaseModel):
    """A mapping in a config. It takes no unknown key, and converts no value."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Split(Section):
    """How rows are divided into training and test rows."""

    method: PluginName = _key("auto", "The split plugin; by default, chosen from the data.")
    folds: int = _key(5, "How many test sets.", ge=2, le=100_000)
    test_size: float = _key(0.2, "Test rows: a fraction below 1, or else a count.", gt=0)
    shuffle: bool = _key(True, "Draw test rows at random; false keeps them consecutive.")
    column: Text | None = _key(None, "The column of fold numbers, or of groups.")
    block_size: float | None = _key(
        None, "The side of a block: km for lon/lat, else the coordinates' units.", gt=0
    )
    gap: Natural = _key(0, "Time steps left out before each test set.")
    length: Natural | None = _key(None, "How many times an outage lasts.", ge=1)
    test_rows: RowLists | None = _key(None, "The rows of each test set: lists, or files of them.")
    train_rows: RowLists | None = _key(None, "The same for training; by default, all the others.")
    at: TableSetting = _key(None, "A table of a map's points; by default, the data's convex hull.")
    options: dict[str, Any] = _key({}, "The plugin's other parameters.")

    @model_serializer
    def _as_given(self) -> dict[str, Any]:
        """Without defaults, since each method takes only some of the keys."""
        given = {key: value for key, value in self if key in self.model_fields_set}
        return given if isinstance(self.at, str | None) else given | {"at": "a table"}


class SeriesSection(Section):
    """Turns consecutive rows into a forecasting task."""

    lags: Lags = _key([0], "How many steps back the target is an input; 0 is its latest value.")
    input_lags: Lags = _key([0], "The same for the other inputs.")
    horizon: Natural = _key(1, "How many steps ahead the model predicts.", ge=1)
    steps: int = _key(1, "Forecasts in a row, each fed by those before.", ge=1, le=1000)
    by: Text | None = _key(None, "The column that tells separate series apart.")
    trend: Annotated[bool | Literal["auto"], AnyCase] = _key(
        "auto", "Let models learn departures from a moving level; by default, if the level moves."
    )
    season: Annotated[Periods | Literal["auto", False], AnyCase] = _key(
        "auto", "The steps in each season to take out, or false; by default, those that are found."
    )


class SourceSection(Section):
    """Where a table comes from."""

    file: Text | None = _key(None, "A data file, relative to the config.")
    table: SkipJsonSchema[Any] = Field(default=None, exclude=True)  # a DataFrame, from Python
    reader: Text | None = _key(None, "The reader plugin; by default, chosen by the extension.")
    options: dict[str, Any] = _key({}, "Options for the reader.")


def _or_just(key: str, section: type[Section]) -> BeforeValidator:
    """Lets one word stand for a section with only that key."""
    return _shorthand(
        lambda value: {key: value} if isinstance(value, str) else value, str | section
    )


SplitSetting = Annotated[Split, _or_just("method", Split)]


class DataSection(SourceSection):
    """A data set, and what to predict in it."""

    name: Text | None = _key(None, "Its name in the results; by default, the file's.")
    target: Texts = Field(min_length=1, description="The column or columns to predict.")
    inputs: Texts | None = _key(None, "The input columns; by default, all the others.")
    ignore: Texts = _key([], "Columns to leave out of the default inputs.")
    categorical: Texts = _key([], "Columns of categories, though they look like numbers.")
    weight: Text | None = _key(None, "The column of training weights.")
    task: Annotated[Literal["auto", "regression", "classification"], AnyCase] = _key(
        "auto", "By default, classification for text, and for whole numbers that look like classes."
    )
    coordinates: Texts | None = _key(
        None, "The columns of longitude and latitude; by default, found by their names."
    )
    planar: bool = _key(False, "Take the coordinates as planar, whatever their names.")
    time: Texts = _key(
        [],
        "The column of time, its parts (year, month, ...), or 'none'; by default, found by name.",
    )
    station: Text | None = _key(None, "The column of station ids; it makes this a network.")
    series: SeriesSection | None = _key(None, "Makes this a time series.")
    sweep: SweepSetting = _key({}, "Reader options, with values to try: each gives a data set.")
    test: Annotated[SourceSection, _or_just("file", SourceSection)] | None = _key(
        None, "Separate test rows: a file, or other options for the same reader."
    )
    split: SplitSetting | None = _key(None, "Replaces the study's split.")
    metric: PluginName | None = _key(None, "Replaces the study's metric.")
    positive: Label | None = _key(
        None, "Of two classes, the one that precision and recall are of; by default, the last."
    )
    allow_copies: bool = _key(False, "Score test rows even if they repeat a training row.")
    allow_unseen_classes: bool = _key(False, "Accept test labels that no training row has.")
    scale: ScaleSetting = _key("auto", "How to rescale inputs, fitted on training rows.")
    transform: TransformSetting = _key("none", "How to transform the target for training.")


class ModelSection(Section):
    """A model to compare."""

    model: Text = Field(description="The model plugin, or grid for the station analysis.")
    estimator: SkipJsonSchema[Any] = Field(default=None, exclude=True)  # an object, from Python
    name: Text | None = _key(None, "Its name in the results; by default, the plugin's.")
    parameters: dict[str, Any] = _key({}, "Fixed parameters.")
    sweep: SweepSetting = _key(
        {}, "Parameters, with values to try: each combination is ranked apart."
    )
    tune: SweepSetting = _key(
        {}, "Parameters, with values to choose from within the training rows."
    )
    tune_folds: int = _key(3, "How many inner splits score each choice.", ge=2, le=100)
    per_time: bool | None = _key(
        None, "In a network, fit each time apart; by default, unless time is an input."
    )
    raw: bool = _key(False, "Give an estimator object the input columns as a DataFrame, unchanged.")
    only: Texts | None = _key(None, "The data sets to run it on; by default, all.")
    scale: ScaleSetting | None = _key(None, "Replaces the data set's scale.")
    transform: TransformSetting | None = _key(None, "Replaces the data set's transform.")


ModelSetting = Annotated[ModelSection, _or_just("model", ModelSection)]


class Config(Section):
    """An nnkit config: a comparison of models, gridding jobs, or both."""

    name: Text | None = _key(None, "The title; by default, the config's file name.")
    data: Annotated[list[DataSection], _shorthand(listed, DataSection | list[DataSection])] = _key(
        [], "Data sets."
    )
    models: Annotated[list[ModelSetting], _shorthand(listed, ModelSetting | list[ModelSetting])] = (
        _key([], "Models, each a plugin's name or a section.")
    )
    split: SplitSetting = _key(Split(), "A method's name, or a section.")
    seeds: Annotated[Naturals, _counted(MAX_SEEDS)] = _key(
        [0], "Seeds for splits and models: a list, or how many."
    )
    metric: PluginName | None = _key(None, "What ranks and tunes; by default rmse or accuracy.")
    metrics: MetricNames = _key([], "Further metrics to report, each on the data sets of its task.")
    output: Text | None = _key(None, "The results folder; by default results/CONFIG.")
    report: bool = _key(True, "Write report.html.")
    figures: FigureFormats = _key(
        [], "Formats in which to write each chart as a file: svg, pdf, png."
    )
    grid: GridSettings | list[GridSettings] | None = _key(
        None, "A gridding job, as `nnkit grid` runs it, or a list of them."
    )
    grid_defaults: dict[str, Any] | None = _key(
        None, "Settings that every gridding job has, unless it gives its own."
    )
