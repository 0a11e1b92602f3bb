"""Named checks that a plugin keeps nnkit's contract. Call them from any test runner."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from nnkit import host
from nnkit.contracts.parameters import parameter_problem
from nnkit.errors import InputError, suggestion
from nnkit.files import PathLike
from nnkit.testing.models import MODEL_CHECKS, ModelCase
from nnkit.testing.readers import READER_CHECKS, ReaderCase
from nnkit.testing.studies import METRIC_CHECKS, SPLIT_CHECKS, MetricCase
from nnkit.testing.writers import WRITER_CHECKS, WriterCase

__all__ = [
    "METRIC_CHECKS",
    "MODEL_CHECKS",
    "READER_CHECKS",
    "SPLIT_CHECKS",
    "WRITER_CHECKS",
    "ConformanceError",
    "check_metric",
    "check_model",
    "check_reader",
    "check_split",
    "check_writer",
]


class ConformanceError(AssertionError):
    """Some checks failed. `failures` maps the name of each to its cause."""

    def __init__(self, plugin: str, failures: dict[str, str]) -> None:
        lines = [f"  {check}: {cause}" for check, cause in failures.items()]
        super().__init__("\n".join([f"{plugin} fails {len(lines)} check(s):", *lines]))
        self.failures = failures


def check_model(
    name: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check an installed or registered model, on each task that it offers."""
    cls, given = host.find(name, "model").cls, dict(parameters or {})
    tasks = [t for t in ("regression", "classification") if not parameter_problem(cls, "task", t)]
    settings = [given] if "task" in given or not tasks else [{**given, "task": t} for t in tasks]
    cases = [ModelCase(partial(host.create, name, **setting)) for setting in settings]
    _run(name, MODEL_CHECKS, cases, only, skip)


def check_reader(
    name: str,
    sample: PathLike | None = None,
    options: Mapping[str, Any] | None = None,
    *,
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check a reader on a small, valid sample file. One that generates its data takes none."""
    reader = host.find(name, "reader").cls.configured(options or {})
    _run(name, READER_CHECKS, [ReaderCase(name, reader, sample)], only, skip)


def check_writer(
    name: str, *, only: Collection[str] | None = None, skip: Collection[str] = ()
) -> None:
    """Check an installed or registered writer, on small synthetic results."""
    plugin = host.find(name, "writer")
    _run(name, WRITER_CHECKS, [WriterCase(plugin.cls, plugin.suffixes[0])], only, skip)


def check_metric(
    name: str, *, only: Collection[str] | None = None, skip: Collection[str] = ()
) -> None:
    """Check an installed or registered metric, on synthetic predictions."""
    _run(name, METRIC_CHECKS, [MetricCase(host.find(name, "metric").cls())], only, skip)


def check_split(
    name: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    only: Collection[str] | None = None,
    skip: Collection[str] = (),
) -> None:
    """Check an installed or registered split, on 120 synthetic samples."""
    _run(
        name, SPLIT_CHECKS, [host.find(name, "split").cls.configured(parameters or {})], only, skip
    )


def _run(
    plugin: str,
    checks: Mapping[str, Callable[[Any], None]],
    cases: list[Any],
    only: Collection[str] | None,
    skip: Collection[str],
) -> None:
    for name in [*(only or []), *skip]:
        if name not in checks:
            raise InputError(f"no check is named {name!r}. {suggestion(name, checks)}")
    failures: dict[str, Exception] = {}
    for name in [name for name in only or checks if name not in skip]:
        try:
            for case in cases:
                checks[name](case)
        except Exception as error:
            failures[name] = error
    if failures:
        causes = {name: _cause(error) for name, error in failures.items()}
        raise ConformanceError(plugin, causes) from next(iter(failures.values()))


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, AssertionError) else f"{type(error).__name__}: {error}"
