"""What a result came from: content hashes, versions and hardware."""

import ctypes
import dataclasses
import hashlib
import json
import os
import platform
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from nnkit.contracts.validation import is_sparse
from nnkit.host.identity import code_identity, file_hash, library_versions
from nnkit.numerics.threads import CGROUP, thread_count

__all__ = ["code_identity", "digest", "file_hash", "hardware", "library_versions", "memory_bytes"]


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
    if isinstance(value, pd.DataFrame):
        return [[*value], repr(value.attrs), pd.util.hash_pandas_object(value).to_numpy()]
    if isinstance(value, BaseModel):
        return value.model_dump()
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}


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
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):  # cgroup versions 2 and 1
        with suppress(ValueError, OSError):
            sizes.append(int((CGROUP / limit).read_text()))
    if sys.platform == "win32":
        kilobytes = ctypes.c_uint64()
        if ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes)):
            sizes.append(1024 * kilobytes.value)
    return min(sizes, default=None)
