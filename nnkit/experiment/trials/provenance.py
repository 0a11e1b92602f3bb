"""What a result came from: content hashes, versions and hardware."""

import dataclasses
import hashlib
import json
import os
import platform
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from pydantic import BaseModel

from nnkit.contracts.validation import is_sparse
from nnkit.host import Plugin
from nnkit.numerics.threads import thread_count

LIBRARIES = ("nnkit", "numpy", "scipy", "scikit-learn")  # a change in one reruns the trials


def digest(*parts: Any) -> str:
    """A hash of plain values, arrays, sections, and the fields that dataclasses compare."""
    text = json.dumps(parts, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _content(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        content = hashlib.sha256(np.ascontiguousarray(value).tobytes()).hexdigest()
        return [value.dtype.str, value.shape, content]
    if is_sparse(value):
        return [value.shape, value.data, value.indices, value.indptr]
    if isinstance(value, BaseModel):
        return value.model_dump()
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_identity(plugin: Plugin) -> list[str]:
    """Changes with the plugin's version, and when its author edits it between versions."""
    cls = plugin.cls
    source = Path(getattr(sys.modules.get(cls.__module__), "__file__", None) or "")
    # A class from a notebook has no file.
    code = (
        file_hash(source)
        if source.is_file()
        else hashlib.sha256(cloudpickle.dumps(cls)).hexdigest()
    )
    return [plugin.full_name, plugin.version, cls.__qualname__, code]


def library_versions() -> dict[str, str]:
    """The version of each of `LIBRARIES` that is installed."""
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def hardware() -> dict[str, Any]:
    """The machine, for a reader of the times."""
    return {
        "system": platform.platform(),
        "python": platform.python_version(),
        "processor": _processor(),
        "cores": os.cpu_count(),
        "threads": thread_count(),
        "memory_bytes": memory_bytes(),
    }


def _processor() -> str:
    with suppress(OSError, StopIteration), Path("/proc/cpuinfo").open() as lines:
        return (
            next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
        )
    return platform.processor() or platform.machine()


def memory_bytes() -> int | None:
    """The machine's memory, or the container's limit if that is less. None where it is unknown."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        sizes.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(sizes, default=None)
