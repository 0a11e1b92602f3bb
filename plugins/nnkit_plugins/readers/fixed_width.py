"""Text whose columns stand at fixed positions."""

from pathlib import Path

import nnkit
from nnkit import param
from nnkit.reader import ENCODING_DOC, read_lines
from nnkit.tables import Table
from nnkit_plugins.readers._sheets.reader import SheetReader
from nnkit_plugins.readers._sheets.split import fixed_width
from nnkit_plugins.readers._sheets.text import SPACES, find_layout


class FixedWidthReader(SheetReader):
    """Text in columns of fixed width, which may touch or be left blank, and maybe compressed."""

    widths: list[int] | None = param(
        None, "Characters in each column. By default, columns part where every line is blank.", ge=1
    )
    encoding: str | None = param(None, ENCODING_DOC)

    def read(self, path: Path) -> Table:
        text = read_lines(path, self.encoding).expandtabs().encode()
        layout = find_layout(text, SPACES, self.header, self.skip, self.markers.texts, self.widths)
        count = len(self.widths or self.columns or layout.names or [])
        if layout.names and len(layout.names) != count:
            layout.names = None
        return self.table(fixed_width(layout, count, self.widths), path)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return FixedWidthReader
