"""Apache Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

import nnkit
from nnkit.reader import read_bytes
from nnkit.tables import Table
from nnkit_plugins.readers._table import TableReader

MAX_VALUES = 500_000_000


class ParquetReader(TableReader):
    """A Parquet file. An index that pandas saved becomes a column, if it has a name or times."""

    def read(self, path: Path) -> Table:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path)))
        if (size := file.metadata.num_rows * file.metadata.num_columns) > MAX_VALUES:
            raise nnkit.InputError(f"it has {size:,} values, and the limit is {MAX_VALUES:,}")
        table = file.read().to_pandas()
        table.index.names = [_name_of(table, level) for level in range(table.index.nlevels)]
        named = [name for name in table.index.names if name and name not in table.columns]
        return self.finished(
            table.reset_index(named or None, drop=not named).reset_index(drop=True)
        )


def _name_of(table: pd.DataFrame, level: int) -> str | None:
    index = table.index.get_level_values(level)
    timed = index.inferred_type in ("datetime64", "datetime", "date", "period")
    return index.name or ("time" if timed and "time" not in table.index.names else None)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return ParquetReader
