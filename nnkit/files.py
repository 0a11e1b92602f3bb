"""Writing files so that nothing is lost."""

import glob
import logging
import os
import secrets
import shutil
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nnkit.errors import InputError

__all__ = ["atomic_write", "flush", "netcdf_path"]

PathLike = str | os.PathLike[str]
#: A file or a pattern such as "data/*.csv", or several.
Paths = PathLike | list[PathLike] | list[Path] | list[str] | tuple[PathLike, ...]
#: In an output's hidden folder: what outlasts a failed run, and a folder that is being replaced.
KEPT, REPLACED = "kept", "replaced"


@contextmanager
def atomic_write(path: PathLike, marks: Collection[str] = ()) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only once it is whole.

    A folder is replaced only if it holds a file that is named in `marks`.
    """
    target = Path(path).resolve()
    with scratch_for(path) as scratch:
        check_replaceable(path, marks)
        yield scratch
        flush(scratch)
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        if target.is_dir():  # a rename cannot replace it; `claim` puts it back after a kill
            target.replace(scratch.with_name(REPLACED))
        scratch.replace(target)
        with suppress(FileNotFoundError):  # so that half of it is never put back
            scratch.with_name(REPLACED).replace(scratch)


@contextmanager
def scratch_for(path: PathLike) -> Iterator[Path]:
    """A new path with the same suffix, on the same disk. Whatever is left there is removed."""
    target = Path(path).resolve()
    with claim(path) as folder, writing(path):
        yield folder / f".{target.stem[:50]}.{secrets.token_hex(4)}.partial{target.suffix}"


@contextmanager
def claim(path: PathLike) -> Iterator[Path]:
    """Wait until no other run is writing `path`, and yield a hidden folder beside it.

    The folder goes at the end, with whatever a killed run left. Only `KEPT` outlasts a failure.
    """
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    name = f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}"
    folder, lock_file = target.with_name(f"{name}.partial"), target.with_name(f"{name}.lock")
    if (lock := FileLock(lock_file, is_singleton=True)).is_locked:  # by this thread
        yield folder
        return
    with ExitStack() as stack:
        with writing(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except Timeout:
                logging.getLogger("nnkit").warning("Waiting for another run to finish %s.", path)
                stack.enter_context(lock.acquire())
            stack.callback(_remove, lock_file)  # while it is held, so that no other has it
            stack.callback(_tidy, folder, target)
            _tidy(folder, target)
            folder.mkdir(exist_ok=True)
        yield folder
        _remove(folder / KEPT)


def _tidy(folder: Path, target: Path) -> None:
    if (folder / REPLACED).exists() and not target.exists():
        (folder / REPLACED).replace(target)
    for left in folder.glob("*"):
        if left.name != KEPT:
            _remove(left)
    with suppress(OSError):
        folder.rmdir()


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Report the system's errors as a failure to write this file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def flush(path: Path) -> None:
    """Wait until a file, or each file under a folder, is on the disk."""
    for file in filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]:
        with file.open("rb+") as written:
            os.fsync(written.fileno())


def check_replaceable(path: PathLike, marks: Collection[str] = ()) -> None:
    """Refuse what is write-protected, or is not a file or, with `marks`, a folder that has one."""
    with writing(path):
        if not (target := Path(path)).exists():
            return
        if not (marks or target.is_file()):
            raise InputError(f"cannot write {path}: it is not a regular file")
        if marks and not _is_marked(target, marks):
            raise InputError(f"cannot write {path}: something of another format has that name")
        if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise InputError(f"cannot write {path}: it is write-protected")
        if sys.platform == "win32" and _is_open(target.resolve()):
            raise InputError(f"cannot write {path}: close the program or dataset that has it open")


def _is_open(path: Path) -> bool:
    """Windows cannot replace what is open, nor even give it its own name."""
    try:
        path.replace(path)
    except PermissionError:
        return True
    return False


def _is_marked(folder: Path, marks: Collection[str]) -> bool:
    marked = any((folder / mark).exists() for mark in marks)
    return marked or (folder.is_dir() and not any(folder.iterdir()))


def netcdf_path(path: Path) -> Path:
    """A name by which netCDF finds an existing file. On Windows that must be in ASCII."""
    if sys.platform == "win32" and not (whole := str(path.absolute())).isascii() and path.exists():
        import ctypes

        short = ctypes.create_unicode_buffer(1 << 15)
        ctypes.windll.kernel32.GetShortPathNameW(whole, short, len(short))
        if not (short.value and short.value.isascii()):
            raise InputError(f"netCDF cannot open {path} on this disk: use a path in plain ASCII")
        return Path(short.value)
    return path


def protect_inputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that is one of the inputs under any name, or a folder that holds one."""
    sources = [source for source in map(Path, expanded([*inputs])) if source.exists()]
    for output in map(Path, outputs):
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"the output {output} is also an input: choose another name")
        if any(output.resolve() in source.resolve().parents for source in sources):
            raise InputError(f"the output {output} holds an input: choose another name")


def names_files(given: object) -> bool:
    """Whether it is a path, or a list of them."""
    listed = given if isinstance(given, list | tuple) and given else [given]
    return all(isinstance(item, str | os.PathLike) for item in listed)


def expanded(paths: Paths) -> list[PathLike]:
    """Each file once, with a pattern's matches in its place. A pattern that has none stays."""
    listed = paths if isinstance(paths, list | tuple) else [paths]
    files = [file for path in listed for file in _matches(Path(path).expanduser()) or [path]]
    first: dict[str, PathLike] = {}
    for file in files:
        first.setdefault(os.path.realpath(file), file)
    return list(first.values())


def _matches(path: Path) -> list[PathLike]:
    """A name that exists is no pattern, whatever its characters."""
    if not {*"*?["} & {*str(path)} or os.path.lexists(path):
        return []
    folder = next((parent for parent in path.parents if parent.is_dir()), Path())
    found = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in sorted(found) if (folder / name).is_file()]
