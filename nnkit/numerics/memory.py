"""Spares a run of large temporary arrays the cost of fresh pages."""

import numpy as np

LARGEST = 32 * 2**20 - 2**16  # bytes: glibc adapts to no larger block


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, except up to twice the largest block so far.

    Freeing one large block, untouched, has it keep 64 MB. With other allocators this does nothing.
    """
    np.empty(LARGEST, np.uint8)
