"""Recognises columns by their usual names."""

import re
import unicodedata
from collections.abc import Iterable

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
}
#: Units as headers spell them, and as the CF conventions do.
UNITS = {
    **dict.fromkeys(["c", "degc", "celsius", "gradc"], "degC"),
    **dict.fromkeys(["f", "degf", "fahrenheit"], "degF"),
    **dict.fromkeys(["k", "kelvin"], "K"),
    **dict.fromkeys(["hpa", "mb", "mbar"], "hPa"),
    **dict.fromkeys(["kt", "kts", "kn", "knot", "knots"], "knot"),
    **dict.fromkeys(["ms", "mps"], "m s-1"),
    **dict.fromkeys(["kmh", "kph"], "km h-1"),
    **dict.fromkeys(["m", "meters", "metres", "masl"], "m"),
    **dict.fromkeys(["ft", "feet"], "ft"),
    **dict.fromkeys(["in", "inch", "inches"], "inch"),
    **dict.fromkeys(["deg", "degrees", "dd"], "degree"),
    **dict.fromkeys(["pct", "percent"], "%"),
    **{"pa": "Pa", "km": "km", "cm": "cm", "mm": "mm", "mph": "mile h-1"},
}
WORD = re.compile(r"[^\W_]+")
METRES = {"ft": 0.3048, "km": 1000.0}


def recognise(names: Iterable[str], role: str) -> str | None:
    """The column that usually plays this role, such as "lon" or "time"."""
    spelt = {plain(name): name for name in reversed(list(names))}
    return next((spelt[usual] for usual in USUAL_NAMES[role].split() if usual in spelt), None)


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
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def _split(name: str) -> tuple[list[str], str]:
    text = unaccented(str(name)).lower().replace("%", " pct").replace("/", "").strip()
    if bracketed := re.fullmatch(r"(.+?)[(\[](.*)[)\]]", text):
        return WORD.findall(bracketed[1]), "".join(WORD.findall(bracketed[2]))
    found = WORD.findall(text)
    units = found.pop() if len(found) > 1 and found[-1] in (*UNITS, "utc", "gmt") else ""
    return found, units
