"""Finds the readers that know a file by what it holds."""

import logging
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from nnkit.host.registry import Plugin, claiming, plugins
from nnkit.reader import open_bytes

OPENING_BYTES = 1 << 16
MOST_MEMBERS = 50_000


def recognising(file: Path) -> list[Plugin]:
    """The readers that know the file by its opening. A pipe could not be read twice."""
    if not file.is_file():
        return []
    if members := known_members(file):
        return list({plugin.full_name: plugin for plugin in members.values()}.values())
    return _knowing(lambda: open_bytes(file))


def known_members(file: Path) -> dict[str, Plugin]:
    """In a zip of several files, those that a reader knows. The others describe or serve them."""
    if file.suffix.lower() != ".zip" or not file.is_file():
        return {}
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except Exception:  # reading it whole will name the cause
        return {}
    with archive:
        names = [name for name in archive.namelist() if not re.search(r"^__MACOSX|/$", name)]
        several = sorted(names) if 1 < len(names) <= MOST_MEMBERS else []
        found = {name: _member_readers(archive, name) for name in several}
    return {name: readers[0] for name, readers in found.items() if len(readers) == 1}


def _member_readers(archive: Any, name: str) -> list[Plugin]:
    if PurePosixPath(name).suffix.lower() == ".shp":  # the one format that is several files
        return claiming("reader", "shp")
    return _knowing(lambda: archive.open(name))


def _knowing(opened: Callable[[], AbstractContextManager[IO[bytes]]]) -> list[Plugin]:
    try:
        with opened() as stream:
            opening = stream.read(OPENING_BYTES)
    except Exception:  # reading it whole will name the cause
        return []
    readers, text = plugins("reader"), as_ascii(opening)
    asked = [p for p in readers if p.by_contents and _holds(p, lambda p: p.cls.recognises(opening))]
    return asked or [p for p in readers if p.signature and _holds(p, lambda p: p.signs(text))]


def as_ascii(opening: bytes) -> str:
    """What a signature is sought in: the same in any Unicode or Western encoding."""
    text = opening.decode("ascii", "ignore").replace("\0", "")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _holds(plugin: Plugin, test: Callable[[Plugin], bool]) -> bool:
    try:
        return test(plugin)
    except Exception as error:  # a broken plugin must not keep other readers from their files
        logging.getLogger("nnkit").warning("Passed over reader %r: %s", plugin.full_name, error)
        return False
