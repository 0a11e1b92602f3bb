"""Apache Parquet files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

import nnkit
from nnkit.reader import read_bytes
from nnkit.tables import Table
from nnkit_plugins.readers._table import TableReader


class ParquetReader(TableReader):
    """A Parquet file. An index that pandas saved under a name becomes a column."""

    def read(self, path: Path) -> Table:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read().to_pandas()
        named = [name for name in table.index.names if name and name not in table.columns]
        return self.finished(
            table.reset_index(named or None, drop=not named).reset_index(drop=True)
        )


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return ParquetReader
