from typing import Any

from nnkit.numerics.types import Array
from nnkit_ext.neighbors import Sink

class Compressed:
    def __init__(self, array: Any) -> None: ...

def search(
    columns: Compressed, squares: Array, queries: Compressed, start: int, stop: int, sink: Sink
) -> None: ...
