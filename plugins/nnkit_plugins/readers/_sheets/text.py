"""The opening lines of a text table: its separator, its names and where its data starts."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

import nnkit
from nnkit.tables import looks_like_time
from nnkit.tables.cells import ANY_NUMBER
from nnkit_plugins.readers._sheets.header import HeaderRows, choose_header, usual_width
from nnkit_plugins.readers._table import check_width

SPACES = " "  # as a separator, any run of spaces and tabs
#: A comment, a rule under the names, or a code fence; but not a spreadsheet's error.
REMARK = r"^\s*(#|```|[-=+|: ]*(---|===)[-=+|: ]*$)"
CELL_ERROR = r"^\s*#(N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)"
LINE = re.compile(rb".*")
#: A line, or several if a quoted cell runs over them.
RECORD = re.compile(rb'[ \t]*#.*|(?:[^"\n]++|(?<![^,;|\t \n])"(?:[^"]++|"")*+"(?![^,;|\t \n])|")*+')
HASHED = re.compile(r"\s*#[^\s#]")  # a comment, or a row whose first cell is like #12
LONGEST_RULE = 1000  # characters that are looked at
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 50_000


@dataclass
class TextLayout:
    separator: str
    names: list[str] | None
    subheadings: dict[str, str]
    width: int
    sample: list[list[str]]  # the first rows of data
    line: int  # the number of the first line of data, from 1
    text: bytes  # the whole file, in UTF-8
    offset: int  # where in it that line starts
    comments: bool | Literal["auto"] = "auto"  # the reader's option

    @property
    def body(self) -> memoryview:
        return memoryview(self.text)[self.offset :]

    @property
    def titles(self) -> tuple[str, ...]:
        """The lines above the data, unless they are only its names."""
        lines = self.text[: self.offset].decode().split("\n")[:-1]
        return tuple(lines) if len(lines) > bool(self.names) else ()

    def holds(self, characters: str) -> bool:
        """Whether they occur in the body, or start at the line end just before it."""
        return self.text.find(characters.encode(), max(self.offset - 1, 0)) >= 0


def find_layout(
    text: bytes,
    separator: str | None,
    header: bool | Literal["auto"],
    skip: int,
    markers: Collection[str],
    widths: Sequence[int] | None = None,
) -> TextLayout:
    """The arguments are the reader's options. With `widths`, cells are cut at those positions."""
    opening = _opening(text, skip)
    lines = [record.strip("\0\x1a").replace("\n", " ") for record in opening]
    lines[:skip] = [""] * min(skip, len(lines))
    if declared := re.fullmatch(r'"?sep=([^"\0])"?', next(filter(None, lines), ""), re.I):
        separator, lines[lines.index(declared[0])] = separator or declared[1], ""
    listed = _listed_names(lines)
    shown = ["" if _is_remark(line) else line for line in lines]
    if listed:
        shown[: len(listed) + 2] = [""] * (len(listed) + 2)
    if not any(line.strip() for line in shown):
        raise nnkit.InputError("it has no rows of data")
    separator = separator or _separator([line for line in shown if line.strip()])
    rows = [_cut(line, widths) if widths else split(line, separator) for line in shown]
    if not any(map(any, rows)):
        raise nnkit.InputError("it has no rows of data")
    found = choose_header(rows, False if listed else header, markers)
    width = usual_width(rows[found.start :])
    below = found.subheadings(rows)
    found = found._replace(start=_with_hashed_rows(lines, found, separator))
    names = list(rows[found.row]) if found.row is not None else listed
    if found.row is not None and widths and len(shown[found.row].split()) == len(widths):
        names = shown[found.row].split()  # names need not keep to the columns
    if names is None and header is not False:
        names = _commented_names(lines[: found.start], width)
    offset = sum(len(line.encode()) + 1 for line in opening[: found.start])
    sample, line = rows[found.start :], text.count(b"\n", 0, offset) + 1
    return TextLayout(separator, names, below, width, sample, line, text, offset)


def split(line: str, separator: str) -> list[str]:
    """One line's trimmed cells."""
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    row = next(parsed([line], separator), [])
    check_width(len(row))
    return [cell.strip() for cell in row]


def parsed(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The rows of some lines, with quoted cells of any length."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def has_values(row: Sequence[str]) -> bool:
    """Whether any cell is a number or a date."""
    return any(ANY_NUMBER.fullmatch(cell) or looks_like_time(cell) for cell in row)


def _with_hashed_rows(lines: list[str], found: HeaderRows, separator: str) -> int:
    """Where the data starts, counting any lines such as `#12,4.5` just above it."""
    start = found.start
    for index in reversed(range(0 if found.row is None else found.row + 1, start)):
        if HASHED.match(lines[index]) and has_values(split(lines[index], separator)):
            start = index
        elif lines[index].strip():
            break
    return start


def _is_remark(line: str) -> bool:
    return bool(re.match(REMARK, line[:LONGEST_RULE])) and not re.match(CELL_ERROR, line)


def _cut(line: str, widths: Sequence[int]) -> list[str]:
    return [line[start:stop].strip() for start, stop in pairwise([0, *accumulate(widths)])]


def _opening(text: bytes, skip: int) -> list[str]:
    """Enough records to tell the layout by, not counting remarks and blank lines."""
    lines: list[str] = []
    count = size = start = 0
    while start <= len(text):
        found = (LINE if len(lines) < skip else RECORD).match(text, start)
        assert found
        lines.append(line := found[0].decode())
        start = found.end() + 1
        if len(lines) > skip and line.strip() and not _is_remark(line):
            count, size = count + 1, size + len(line)
            if count >= SAMPLE_LINES or (count >= 20 and size > SAMPLE_CHARACTERS):
                break
    return lines


def _separator(lines: list[str]) -> str:
    """Of the separators that most lines hold, the one that leaves the most digits in numbers."""
    bare = [re.sub(r'"[^"]*"', '""', line) for line in lines]
    later = bare[len(bare) // 2 :]
    held = [mark for mark in "\t;|," if 2 * sum(mark in line for line in later) >= len(later)]
    check_width(min((later[-1].count(mark) + 1 for mark in held), default=0))
    if "," in held and _has_only_decimal_commas(bare):
        held.remove(",")
    if held == ["\t"] and _aligned_with_tabs(bare[-len(later) - 1 :]):
        return SPACES

    def digits(separator: str) -> int:
        cells = [cell for line in lines[-20:] for cell in split(line, separator)]
        return sum(sum(map(str.isdigit, cell)) for cell in cells if ANY_NUMBER.fullmatch(cell))

    return max(held, key=digits, default=SPACES if _several_columns(bare) else ";")


def _has_only_decimal_commas(lines: list[str]) -> bool:
    words = [word for line in lines for word in line.split() if "," in word]
    two_columns = all(re.fullmatch(r"\S+,\S+", line.strip()) for line in lines)
    return not two_columns and all(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", w) for w in words)


def _aligned_with_tabs(lines: list[str]) -> bool:
    """Whether tabs only pad the columns: their number varies, or spaces part numbers too."""
    if len({len(line.split()) for line in lines}) > 1:
        return False
    cells = [cell.strip() for line in lines for cell in line.split("\t")]
    several = (c for c in cells if " " in c and not ANY_NUMBER.fullmatch(c))
    varying = len({line.count("\t") for line in lines}) > 1
    return varying or any(all(map(ANY_NUMBER.fullmatch, cell.split())) for cell in several)


def _several_columns(lines: list[str]) -> bool:
    """False for one named column of text with spaces, such as dates with their times."""
    words = [line.split() for line in lines]
    return len(words[0]) > 1 or any(ANY_NUMBER.fullmatch(row[-1]) for row in words[1:])


def _listed_names(lines: list[str]) -> list[str] | None:
    """The names in a GeoEAS header: a title, the number of columns, then a line for each."""
    if len(lines) < 4 or not re.fullmatch(r"\s*[1-9][0-9]{0,2}\s*", lines[1]):
        return None
    count = int(lines[1])
    names = [line.strip().split("\t")[0] for line in lines[2 : 2 + count]]
    data = re.split(r"[\s,;]+", "".join(lines[2 + count : 3 + count]).strip())
    named = all(name and not ANY_NUMBER.fullmatch(name) for name in names)
    return names if named and len(data) == count else None


def _commented_names(lines: list[str], width: int) -> list[str] | None:
    """The names in the last comment above the data, if it has one for each column."""
    comments = [line.strip().lstrip("#") for line in lines if line.strip().startswith("#")]
    for separator in (",", ";", "\t", "|", SPACES) if comments else ():
        names = split(comments[-1], separator)
        if len(names) == width and not any(map(ANY_NUMBER.fullmatch, names)):
            return names
    return None
