"""Chooses a reader for a file and runs it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnkit import host
from nnkit.errors import InputError, NnkitError, PluginError, suggestion
from nnkit.files import PathLike
from nnkit.reader import COMPRESSIONS

if TYPE_CHECKING:
    from pandas import DataFrame

# Any other extension picks the reader of the same name, or else `csv`.
ALIASES = {
    "cdf": "netcdf",
    "fwf": "fixed-width",
    "nc": "netcdf",
    "nc4": "netcdf",
    "npy": "npz",
    "pq": "parquet",
    "svm": "libsvm",
    "svmlight": "libsvm",
    "xlsm": "xlsx",
}


def read(path: PathLike | None = None, reader: str | None = None, **options: Any) -> DataFrame:
    """A file as a table, by the named reader or the one for its extension.

    A reader that generates its data takes no path. `table.attrs["path"]` holds the path, and an
    index named "line" holds the rows' line numbers.
    """
    if path is None and reader is None:
        raise InputError("give the path of a file, or a reader that generates data")
    plugin = host.find(reader or reader_for(path or ""), "reader")
    instance = plugin.cls.configured(options)
    if instance.needs_file != (path is not None):
        need = "needs the path of a file" if instance.needs_file else "takes no file"
        raise InputError(f"the {plugin.name} reader {need}")
    if path is None:
        return _checked(instance.read(None), plugin)
    table = _checked(_run(instance, _existing(path), plugin), plugin)
    if not len(table):
        raise InputError(f"{path} has no rows of data")
    table.attrs["path"] = str(path)
    return table


def reader_for(path: PathLike) -> str:
    """The name of the reader for a file's extension. No plugin is imported to find it."""
    file = Path(path)
    if file.suffix.lower() in COMPRESSIONS:
        file = Path(file.stem)
    extension = file.suffix.lower().lstrip(".")
    installed = {plugin.name for plugin in host.plugins("reader")}
    return extension if extension in installed else ALIASES.get(extension, "csv")


def _existing(path: PathLike) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if not file.exists():
        hint = suggestion(file.name, (other.name for other in file.parent.glob("*.*")))
        raise InputError(f"{path} does not exist. {hint if hint.endswith('?') else ''}".strip())
    return file


def _run(instance: Any, file: Path, plugin: host.Plugin) -> Any:
    """Call the reader. Each format's library fails in its own way, so every failure is named."""
    try:
        return instance.read(file)
    except InputError as error:
        separator = ", " if str(error).startswith("line ") else ": "
        raise InputError(f"{file}{separator}{error}") from error
    except (NnkitError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"the {plugin.name} reader cannot read {file} ({cause})") from error


def _checked(table: Any, plugin: host.Plugin) -> DataFrame:
    from pandas import DataFrame

    if not isinstance(table, DataFrame):
        raise PluginError(
            f"reader {plugin.full_name!r} returned {type(table).__name__}, not a pandas DataFrame"
        )
    return table
