"""The station and its place, where the lines above a table give them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from nnkit.tables.names import recognise
from nnkit.tables.table import Table
from nnkit.tables.units import in_metres

PLACE = ("lon", "lat", "elevation")
LONGEST = 1000  # characters of a line that are looked at
NUMBER = r"\d+(?:[.,]\d+)?"
#: A number or an angle, and any side or unit after it.
AMOUNT = re.compile(
    rf"(?P<number>[-+\N{{MINUS SIGN}}]?(?:\d+(?:[°º'\u2032: -]{{1,2}}(?=\d))){{0,2}}{NUMBER})"
    r"(?P<marks>[°º'\"\u2032\u2033 ]*)(?i:deg(?:rees?)?\b[ .]*)?"
    r"(?P<after>(?i:north|south|east|west|feet|foot|ft|[cdk]m|[nsewo])\b(?![=:]))?"
)
#: What precedes it: a name, perhaps with its units or side in brackets.
LABEL = re.compile(r"([^\W\d][\w .]{0,40}?) *(?:[(\[]([^()\[\]]{0,20})[)\]])?[\s:=;,|\"]*$")
SIDE = re.compile(r"(?<![a-z])(north|south|east|west|[nsew])(?![a-z])", re.I)
ABOVE_SEA = re.compile(r" +(above (mean )?sea level|a\.?m?\.?s\.?l\.?)$", re.I)
PAIR = re.compile(r"[#\s\"]*([^:=;,|\t\"]+)[:=;,|\t\"][\s:=;,|\"]*([^;,|\t\"]*)")


def with_title_columns(table: Table) -> Table:
    """With columns for the station and the place that its titles state, unless it has its own."""
    if not table.titles or has_coordinates(table):
        return table
    lines = [line[:LONGEST] for line in table.titles]
    found = _place(lines, table)
    if not recognise(table.names, "station") and (station := _station(lines)):
        found["station"] = station
    return replace(table, frame=table.frame.assign(**found))


def has_coordinates(table: Table) -> bool:
    """Whether columns have the usual names of a pair of coordinates."""
    pairs = ("lon", "lat"), ("x", "y")
    return any(all(recognise(table.names, role) for role in pair) for pair in pairs)


def _place(lines: Sequence[str], table: Table) -> dict[str, object]:
    """Titles that give several longitudes, as of a region or a list, give no place."""
    stated = {*_labelled(lines), *_tabled(lines)}
    texts = {role: [text for other, text in stated if other == role] for role in PLACE}
    single = {role: found[0] for role, found in texts.items() if len(found) == 1}
    if not {"lon", "lat"} <= single.keys():
        return {}
    cells = Table(pd.DataFrame(single, ["of titles"]), table.path, decimal=table.decimal)
    place: dict[str, object] = {role: _degrees(single[role], cells, role) for role in PLACE[:2]}
    if "elevation" in single and not recognise(table.names, "elevation"):
        number, _, units = single["elevation"].partition(" ")
        metres = in_metres(units, f"{table.path}: the elevation in its titles")
        height = replace(cells, frame=cells.frame.assign(elevation=number))
        place["elevation"] = metres * height.measurements("elevation")[0]
    return place


def _degrees(text: str, cells: Table, role: str) -> float:
    """The table's way is thorough, but slow for thousands of files."""
    return float(text) if re.fullmatch(rf"-?{NUMBER}", text) else cells.coordinates(role)[0]


def _labelled(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each role and its text, from lines such as "Latitude: 48.1 N, Longitude: 11.5 E"."""
    for line in lines:
        start = 0
        for amount in AMOUNT.finditer(line):
            label, start = LABEL.search(line[start : amount.start()][-80:]), amount.end()
            if label and (role := _role(label[1])):
                yield role, _text(role, amount, label[2] or "")


def _tabled(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The same, from a line of names with a line of their values under it."""
    for above, below in pairwise(line.lstrip("# ") for line in lines):
        separator = max(",;\t", key=above.count)
        names, cells = above.split(separator), below.split(separator)
        if len(names) == len(cells) and recognise(names, "lon") and recognise(names, "lat"):
            pairs = zip(names, cells, strict=True)
            yield from _labelled([f"{name}: {cell}" for name, cell in pairs])


def _role(label: str) -> str | None:
    """A coordinate's name may follow other words. A height may then be a sensor's."""
    whole, last = ABOVE_SEA.sub("", label), label.split()[-1]
    names = {"lon": [whole, last], "lat": [whole, last], "elevation": [whole]}
    return next((role for role in PLACE if recognise(names[role], role)), None)


def _text(role: str, amount: re.Match[str], bracketed: str) -> str:
    number, after = amount["number"], amount["after"] or ""
    if role == "elevation":
        quoted = amount.string[: amount.start()].endswith("'")
        feet = "ft" if amount["marks"].startswith(("'", "\u2032")) and not quoted else ""
        return f"{number} {after if after[1:] and not SIDE.match(after) else feet or bracketed}"
    side = after or "".join(SIDE.findall(bracketed)[:1])
    return number.replace(",", ".").replace("º", "°") + side[:1].upper()


def _station(lines: Sequence[str]) -> str | None:
    pairs = {found[1]: found[2].strip() for line in lines if (found := PAIR.match(line))}
    label = recognise([name for name, text in pairs.items() if text], "station")
    return label and pairs[label]
