"""Every finished trial, in one SQLite file. A kill at any moment loses only trials in progress."""

import io
import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from nnkit.contracts.metric import Predictions
from nnkit.errors import InputError
from nnkit.experiment.trials.trial import TrialResult

FORMAT = 2  # of a results folder. Raise it on a change, and keep reading the older ones.
NPY_PREFIX = 10  # bytes before an array's header, which is one line
FILE_NAME = "trials.sqlite"
TABLES = f"""
    create table if not exists trials (key text primary key, status text, facts text);
    create table if not exists arrays (key text, name text, npy blob, primary key (key, name));
    create table if not exists runs (id text primary key, trials text);
    pragma user_version = {FORMAT};
"""


class Store:
    """An open store. It holds the trials of every run that was made in its folder."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def finished(self) -> set[str]:
        """The keys of the trials that need not run again."""
        return {key for (key,) in self.database.execute("select key from trials where status='ok'")}

    def add(self, result: TrialResult) -> None:
        """Keep one trial's result, whole or not at all."""
        key, facts = result.key, result.facts
        arrays = [(key, name, _npy(array)) for name, array in result.arrays.items()]
        with self.database as database:
            database.execute(
                "replace into trials values (?,?,?)", (key, facts["status"], json.dumps(facts))
            )
            database.executemany("replace into arrays values (?,?,?)", arrays)

    def forget(self, keys: Iterable[str]) -> None:
        """Drop these trials' results, so that they run again even after an interruption."""
        listed = [(key,) for key in keys]
        with self.database as database:
            database.executemany("delete from trials where key=?", listed)
            database.executemany("delete from arrays where key=?", listed)

    def add_run(self, run: str, trials: list[dict[str, Any]]) -> None:
        """Keep the list of a run's trials, before they start."""
        with self.database as database:
            database.execute("replace into runs values (?,?)", (run, json.dumps(trials)))

    def run(self, run: str) -> list[dict[str, Any]]:
        """A run's trials, each with its facts if it has any yet."""
        listed = self._one("select trials from runs where id=?", run)
        if listed is None:
            raise InputError(f"{FILE_NAME} does not hold the run {run}")
        return [self._facts(trial["trial"]) | trial for trial in _decoded(json.loads, listed)]

    def array(self, key: str, name: str) -> np.ndarray | None:
        """One of a trial's arrays, or None if it kept none of that name."""
        npy = self._one("select npy from arrays where key=? and name=?", key, name)
        return None if npy is None else _decoded(_array, npy)

    def predictions(self, key: str) -> Predictions:
        """A finished trial's predictions, with the extras that it kept."""
        return Predictions(*(self.array(key, field.name) for field in fields(Predictions)))

    def _facts(self, key: str) -> dict[str, Any]:
        facts = self._one("select facts from trials where key=?", key)
        return _decoded(json.loads, facts) if facts else {"status": "pending"}

    def _one(self, query: str, *values: str) -> Any:
        row = self.database.execute(query, values).fetchone()
        return row[0] if row else None


def _decoded(decode: Callable[[Any], Any], stored: Any) -> Any:
    try:
        return decode(stored)
    except (ValueError, TypeError, EOFError) as error:
        raise sqlite3.DatabaseError("it is damaged") from error


def _array(npy: bytes) -> np.ndarray:
    start = npy.index(b"\n", NPY_PREFIX) + 1
    shape, by_column, kind = _npy_layout(npy[:start])
    flat = np.frombuffer(npy, kind, math.prod(shape), start)  # which refuses Python objects
    return flat.reshape(shape, order="F" if by_column else "C").copy()


@lru_cache
def _npy_layout(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Trials share their headers, and parsing one takes longer than reading a small array."""
    np.lib.format.read_magic(buffer := io.BytesIO(header))
    return np.lib.format.read_array_header_1_0(buffer)


def _npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def check_format(version: Any, path: Path) -> None:
    """Refuse a file from a later release."""
    if not isinstance(version, int) or version > FORMAT:
        raise InputError(f"{path} has results format {version}, which needs a later nnkit")


@contextmanager
def opened(folder: Path, write: bool = False) -> Iterator[Store]:
    """The folder's store. A writer locks out everyone else until it ends, however it ends."""
    path = folder / FILE_NAME
    address = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'rw'}"
    try:
        with closing(sqlite3.connect(address, timeout=1, uri=True)) as database:
            if write:
                database.execute("pragma locking_mode = exclusive")
            check_format(database.execute("pragma user_version").fetchone()[0], path)
            if path.stat().st_size % database.execute("pragma page_size").fetchone()[0]:
                raise sqlite3.DatabaseError("it is cut short")  # SQLite would fill it with zeros
            if write:  # a write-ahead log makes each trial's commit cheap
                database.executescript(
                    "pragma journal_mode=wal; pragma synchronous=normal;" + TABLES
                )
            yield Store(database)
            if write:  # back to one plain file, which also opens on a read-only disk
                database.execute("pragma journal_mode = delete")
    except sqlite3.Error as error:
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Python's own errors have none
        if primary_code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise InputError(f"another run is using {folder}: wait, or choose another") from error
        raise InputError(f"cannot use {path}: {error}") from error
