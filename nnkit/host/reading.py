"""Chooses a reader for a file and runs it."""

from __future__ import annotations

import logging
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnkit.errors import InputError, NnkitError, PluginError, Setting, blame, near_miss
from nnkit.files import PathLike
from nnkit.host.registry import Plugin, claiming, find, plugins
from nnkit.reader import COMPRESSIONS, open_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

    from nnkit.tables import Table

OPENING_BYTES = 1 << 16


def read(path: PathLike | None = None, reader: str | None = None, **options: Any) -> DataFrame:
    """A file as a pandas DataFrame.

    An index named "line" holds the rows' line numbers. `attrs` holds what else the file says, such
    as its `path` and `units`, so that `nnkit.grid` takes the frame as it would the file.

    Parameters
    ----------
    path
        The file, perhaps compressed. A reader that generates its data takes none.
    reader
        The reader plugin; by default, the one that recognises the file or claims its extension.
    **options
        The reader's options, which `nnkit describe NAME` lists.

    Examples
    --------
    >>> import nnkit
    >>> nnkit.read(reader="function", function="franke", samples=50).shape
    (50, 3)
    """
    return read_table(path, reader, options).to_frame()


def read_table(
    path: PathLike | None, reader: str | None = None, options: Mapping[str, Any] | None = None
) -> Table:
    """What `read` gives, as a `Table`."""
    if path is None or not chosen_on_reading(path, reader):
        return _read_with(choose_reader(path, reader), path, options)
    with tempfile.TemporaryDirectory(prefix="nnkit-") as folder:
        copy = Path(folder, Path(path).name)
        with Path(path).expanduser().open("rb") as pipe, copy.open("wb") as kept:
            shutil.copyfileobj(pipe, kept)
        return _read_with(_reader_for(copy, path), path, options, copy)


def chosen_on_reading(path: PathLike | None, reader: str | None) -> bool:
    """Whether `choose_reader` can only guess, by the name: a pipe shows its contents just once."""
    return not reader and path is not None and Path(path).expanduser().is_fifo()


def _read_with(
    plugin: Plugin,
    path: PathLike | None,
    options: Mapping[str, Any] | None,
    copy: Path | None = None,
) -> Table:
    instance = plugin.cls.configured(options or {})
    if instance.needs_file != (path is not None):
        need = "needs the path of a file" if instance.needs_file else "takes no file"
        raise InputError(f"the {plugin.name} reader {need}")
    if path is None:
        return _checked(instance.read(None), plugin)
    table = _checked(_run(instance, _existing(path), plugin, copy), plugin)
    if not len(table):
        raise InputError(f"{path} has no rows of data")
    return replace(table, path=str(path))


def choose_reader(path: PathLike | None, reader: str | None = None) -> Plugin:
    """The named reader; or the one that recognises the file, claims its extension, or takes any."""
    if reader:
        with blame("reader"):
            return find(reader, "reader")
    if path is None:
        raise InputError("give the path of a file, or a reader that generates data")
    return _reader_for(Path(path).expanduser(), path)


def _reader_for(file: Path, path: PathLike) -> Plugin:
    """`path` is what the user called the file."""
    extension = Path(file.stem if file.suffix.lower() in COMPRESSIONS else file.name).suffix
    fallbacks = [plugin for plugin in plugins("reader") if plugin.fallback]
    chosen = _recognising(file) or claiming("reader", extension) or fallbacks
    if len(chosen) != 1:
        names = " or ".join(repr(plugin.full_name) for plugin in chosen)
        problem = f"more than one reader takes {path}" if chosen else f"no reader takes {path}"
        raise PluginError(f"{problem}: name {names or 'one'} with ", Setting("reader"))
    return chosen[0]


def _recognising(file: Path) -> list[Plugin]:
    """The readers that know the file by its opening. A pipe could not be read twice."""
    if not file.is_file():
        return []
    try:
        with open_bytes(file) as stream:
            opening = stream.read(OPENING_BYTES)
    except Exception:  # reading it whole will name the cause
        return []
    asked = [plugin for plugin in plugins("reader") if plugin.by_contents]
    return [plugin for plugin in asked if _recognises(plugin, opening)]


def _recognises(plugin: Plugin, opening: bytes) -> bool:
    try:
        return plugin.cls.recognises(opening)
    except Exception as error:  # a broken plugin must not keep other readers from their files
        logging.getLogger("nnkit").warning("Passed over reader %r: %s", plugin.full_name, error)
        return False


def _existing(path: PathLike) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if not file.exists():
        hint = near_miss(file.name, (other.name for other in file.parent.glob("*.*")))
        raise InputError(f"{path} does not exist. {hint}".strip())
    return file


def _run(instance: Any, file: Path, plugin: Plugin, copy: Path | None) -> Any:
    """Call the reader. Each format's library fails in its own way, so every failure is named."""
    try:
        return instance.read(copy or file)
    except InputError as error:
        raise InputError(f"{file}: ", *error.args, setting=error.setting) from error
    except (NnkitError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"the {plugin.name} reader cannot read {file} ({cause})") from error


def _checked(found: Any, plugin: Plugin) -> Table:
    from pandas import DataFrame

    from nnkit.tables import Table

    if not isinstance(found, DataFrame | Table):
        raise PluginError(
            f"reader {plugin.full_name!r} returned {type(found).__name__}, not a pandas DataFrame"
        )
    table = Table.of(found, f"the {plugin.name} reader's table")
    table.check_distinct(table.repeated)
    return table
