"""What a column's name says: its usual role, and its units."""

import re
import unicodedata
from collections.abc import Iterable

from nnkit.tables.units import UNITS

#: Each role's names, the likeliest first, as `plain` spells them.
USUAL_NAMES = {
    "lon": "lon longitude long lng longitud geolaenge laenge lange laengengrad langengrad "
    "stationlongitude",
    "lat": "lat latitude latitud geobreite breite breitengrad stationlatitude",
    "x": "x easting east xcoord xcoordinate utmx",
    "y": "y northing north ycoord ycoordinate utmy",
    "elevation": "elevation altitude elev alt alti altitud stationelevation stationheight "
    "stationshoehe stationshohe hoehe hohe height z orography orog topography topo terrain dem",
    "station": "station stationid stationsid stationcode stationnumber stationno numersta "
    "numposte wmostationid wmoid wmo stid stn icao site siteid id code stationname "
    "poste estacion name",
    "name": "stationname stationsname name nom nomusuel",
    "time": "datetime timestamp validtime obstime date messdatum datum fecha aaaammjjhh "
    "aaaammjj time zeit yearmonth",
    "clock": "time zeit uhrzeit heure hora",
    "year": "year yr yyyy jahr annee",
    "month": "month mon mo monat mois",
    "day": "day dy tag jour",
    "hour": "hour hr hh stunde",
    "minute": "minute",
    "parameter": "parameter parametername variable variablename element datatype measurand "
    "pollutant characteristicname parametre parametro messgroesse thongso yeuto",
    "value": "value datavalue val wert messwert valeur valor result resultmeasurevalue giatri",
    "units": "unit units unitofmeasure unitsofmeasure uom einheit unite unidad donvi",
}
WORD = re.compile(r"[^\W_]+")
IDENTIFIER = re.compile(r"(.*[_ -])?(id|station|code|wmo)", re.I)


def usual_for(role: str, names: Iterable[str]) -> list[str]:
    """Those of the names that usually play this role, such as "lon", the likeliest first."""
    spelt = {plain(name): name for name in reversed(list(names))}
    return [spelt[usual] for usual in USUAL_NAMES[role].split() if usual in spelt]


def recognise(names: Iterable[str], role: str) -> str | None:
    """The likeliest of `usual_for`."""
    return next(iter(usual_for(role, names)), None)


def is_identifier(name: str) -> bool:
    """Whether a column of this name holds ids, among which `NA` is a name and not a gap."""
    return bool(IDENTIFIER.fullmatch(name))


def abbreviates(given: str, name: str) -> bool:
    """Whether `given` is the name, but for case, accents, punctuation and perhaps its units."""
    (given_words, given_units), (words, units) = _split(given), _split(name)
    same_units = not given_units or UNITS.get(given_units, given_units) == UNITS.get(units, units)
    return "".join(given_words) == "".join(words) and same_units


def plain(name: str) -> str:
    """A name without case, accents, punctuation or units: "Elevation (m)" is "elevation"."""
    return "".join(words(name))


def words(name: str) -> list[str]:
    """A name's words, without case, accents or units."""
    return _split(name)[0]


def units_in(name: str) -> str | None:
    """The units that a header states, as in "temp_c" or "Wind [m/s]"."""
    return UNITS.get(_split(name)[1])


def unaccented(text: str) -> str:
    """The text without its combining marks."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def _split(name: str) -> tuple[list[str], str]:
    text = unaccented(str(name)).lower().replace("%", " pct").replace("/", "").strip()
    if bracketed := re.fullmatch(r"(.+?)[(\[](.*)[)\]]", text):
        return WORD.findall(bracketed[1]), "".join(WORD.findall(bracketed[2]))
    found = WORD.findall(text)
    units = found.pop() if len(found) > 1 and found[-1] in (*UNITS, "utc", "gmt") else ""
    return found, units
