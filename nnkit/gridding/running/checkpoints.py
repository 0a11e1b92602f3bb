"""Keeps a long job's finished batches beside its output, for the same job to resume from."""

import hashlib
import logging
import secrets
import shutil
import sys
import time
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Self

import cloudpickle

import nnkit
from nnkit import host
from nnkit.files import KEPT
from nnkit.gridding.batches import Batch, BatchMaker
from nnkit.gridding.running.records import read_record, write_record
from nnkit.gridding.settings import GridSettings
from nnkit.host.identity import code_identity, library_versions

log = logging.getLogger("nnkit")
SHORT_SECONDS = 1.0  # of gridding, which is as well repeated as kept
# Keeping a large cube takes time itself, so it waits that long again for each so many values.
WAITED_VALUES, MOST_WAITS = 25_000_000, 30


@dataclass(frozen=True)
class Checkpoints:
    """A file for each batch, in a folder that is named for the job."""

    folder: Path
    #: The time on the clock from which batches are kept.
    due: float

    @classmethod
    @contextmanager
    def opened(cls, claimed: Path, make: BatchMaker, settings: GridSettings) -> Iterator[Self]:
        """In an output's hidden folder, from which those of any other job are removed."""
        folder = claimed / KEPT / _fingerprint(make, settings)
        if not folder.exists() and folder.parent.exists():
            log.info("The unfinished job here had other inputs, settings or versions.")
            shutil.rmtree(folder.parent)
        values = sum(make.layer_counts) * make.tasks[-1].stop * len(make.coverage.distance)
        wait = SHORT_SECONDS * min(max(values / WAITED_VALUES, 1), MOST_WAITS)
        try:
            yield cls(folder, time.time() + (0 if folder.exists() else wait))
        except BaseException:
            if folder.exists():
                log.warning("The same command will resume from %s.", claimed)
            raise

    def has(self, steps: range) -> bool:
        return self._path(steps).exists()

    def save(self, steps: range, batch: Batch) -> None:
        if time.time() >= self.due:
            write_record(batch, scratch := self.folder.parents[1] / secrets.token_hex(8))
            self.folder.mkdir(parents=True, exist_ok=True)
            scratch.replace(self._path(steps))

    def load(self, steps: range) -> Batch | None:
        """None if it is damaged, as after a power cut."""
        try:
            return read_record(self._path(steps))
        except (zipfile.BadZipFile, OSError, EOFError, KeyError):
            return None

    def _path(self, steps: range) -> Path:
        return self.folder / f"{steps.start}-{steps.stop}.zip"


class _ByValue(cloudpickle.Pickler):
    """Pickles equal texts alike. Which of them are one object varies from process to process."""

    def persistent_id(self, value: object) -> str | None:
        return sys.intern(value) if type(value) is str else None


def _fingerprint(make: BatchMaker, settings: GridSettings) -> str:
    """Of all that a batch depends on: what workers are sent, the files they may read, and code."""
    model = settings.model and code_identity(host.find(settings.model, "model"))
    others = [path for name, path in settings.named_inputs if name != "file"]
    code = sorted(Path(nnkit.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256()
    parts = make, library_versions(), model, _stamps([*others, *code])
    _ByValue(SimpleNamespace(write=digest.update)).dump(parts)
    return digest.hexdigest()[:32]


def _stamps(paths: Iterable[Path]) -> list[tuple[int, int]]:
    """The size and time of change of each file, and of those in each folder."""
    files = [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    return [(found.st_size, found.st_mtime_ns) for found in map(Path.stat, files)]
