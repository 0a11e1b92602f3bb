"""Chooses a reader for a file and runs it."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnkit.errors import InputError, NnkitError, PluginError, Setting, blame, listing, near_miss
from nnkit.files import PathLike, Paths, expanded
from nnkit.host.recognition import known_members, recognising
from nnkit.host.registry import Plugin, claiming, find, plugins
from nnkit.reader import COMPRESSIONS, check_unpacked

if TYPE_CHECKING:
    from pandas import DataFrame

    from nnkit.tables import Table


def read(path: Paths | None = None, reader: str | None = None, **options: Any) -> DataFrame:
    """A file as a pandas DataFrame.

    An index named "line" holds the rows' line numbers. `attrs` holds what else the file says, such
    as its `path` and `units`, so that `nnkit.grid` takes the frame as it would the file.

    Parameters
    ----------
    path
        The file, perhaps compressed. A reader that generates its data takes none. Several files,
        as a list or a pattern such as "data/*.csv", give one table with a column `file`.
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
    path: Paths | None, reader: str | None = None, options: Mapping[str, Any] | None = None
) -> Table:
    """What `read` gives, as a `Table`."""
    if path is None:
        return _read_with(choose_reader(path, reader), path, options)
    if not (files := expanded(path)):
        raise InputError("give at least one file")
    if len(files) == 1:
        return _read_file(files[0], reader, options)
    readers = [choose_reader(file, reader) for file in files]
    _check_one_layout(files, readers)
    tables = [_read_file(*each, options) for each in zip(files, readers, strict=True)]
    return _joined(tables, listing(files, 1) + " files")


def _read_file(
    path: PathLike, reader: str | Plugin | None, options: Mapping[str, Any] | None
) -> Table:
    if not isinstance(reader, Plugin) and chosen_on_reading(path, reader):
        return _read_pipe(path, options)
    plugin = reader if isinstance(reader, Plugin) else choose_reader(path, reader)
    if members := known_members(Path(path).expanduser()):
        return _read_members(path, list(members), plugin, options)
    return _read_with(plugin, path, options)


def _read_members(
    path: PathLike, names: list[str], plugin: Plugin, options: Mapping[str, Any] | None
) -> Table:
    """All of a zip is unpacked, since a reader may look beside its file for the stations."""
    import zipfile

    with (
        zipfile.ZipFile(Path(path).expanduser()) as archive,
        tempfile.TemporaryDirectory(prefix="nnkit-") as folder,
    ):
        try:
            size = sum(member.file_size for member in archive.infolist())
            check_unpacked(size, Path(path).expanduser().stat().st_size)
            copies = {name: Path(archive.extract(name, folder)) for name in archive.namelist()}
        except Exception as error:
            raise InputError(f"{path}: {error}") from error
        tables = [_read_with(plugin, Path(path, name), options, copies[name]) for name in names]
    return _joined(tables, str(path))


def _joined(tables: list[Table], path: str) -> Table:
    from nnkit.tables.joining import joined

    return joined(tables, path) if len(tables) > 1 else tables[0]


def _check_one_layout(files: Sequence[PathLike], readers: list[Plugin]) -> None:
    """A service's reader converts its numbers, which another reader would leave as they are."""
    pairs = list(zip(files, readers, strict=True))
    for known, own in [pair for pair in pairs if pair[1].signature][:1]:
        if others := [file for file, plugin in pairs if plugin != own]:
            raise InputError(f"{known} is a {own.name} file, unlike {listing(others, 3)}")


def _read_pipe(path: PathLike, options: Mapping[str, Any] | None) -> Table:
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
    table = _checked(_run(instance, Path(path) if copy else _existing(path), plugin, copy), plugin)
    if not len(table):
        raise InputError(f"{path} has no rows of data")
    return replace(table, path=str(path))


def choose_reader(path: Paths | None, reader: str | None = None) -> Plugin:
    """The named reader; or the one that recognises the file, claims its extension, or takes any."""
    if reader:
        with blame("reader"):
            return find(reader, "reader")
    if path is None or not (files := expanded(path)):
        raise InputError("give the path of a file, or a reader that generates data")
    return _reader_for(Path(files[0]).expanduser(), files[0])


def _reader_for(file: Path, path: PathLike) -> Plugin:
    """`path` is what the user called the file."""
    extension = Path(file.stem if file.suffix.lower() in COMPRESSIONS else file.name).suffix
    fallbacks = [plugin for plugin in plugins("reader") if plugin.fallback]
    chosen = recognising(file) or claiming("reader", extension) or fallbacks
    if len(chosen) != 1:
        names = " or ".join(repr(plugin.full_name) for plugin in chosen)
        problem = f"more than one reader takes {path}" if chosen else f"no reader takes {path}"
        raise PluginError(f"{problem}: name {names or 'one'} with ", Setting("reader"))
    return chosen[0]


def _existing(path: PathLike) -> Path:
    file = Path(path).expanduser()
    if file.is_dir():
        raise InputError(f"{path} is a folder, not a file")
    if not file.exists() and "*" in str(path):
        raise InputError(f"no file matches {path}")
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
    except NnkitError:
        raise
    except MemoryError as error:
        raise InputError(f"{file} does not fit in the memory that is free") from error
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
