"""Recognises columns by their usual names."""

import re
import unicodedata
from collections.abc import Iterable

#: Each role's names, the likeliest first, as `plain` spells them.
USUAL_NAMES = {
    "lon": "lon longitude long lng longitud geolaenge laenge stationlongitude",
    "lat": "lat latitude latitud geobreite breite stationlatitude",
    "x": "x easting east xcoord xcoordinate utmx",
    "y": "y northing north ycoord ycoordinate utmy",
    "elevation": "elevation altitude elev alt alti altitud stationelevation stationheight "
    "stationshoehe hoehe height z orography orog topography topo terrain dem",
    "station": "station stationid stationsid stationcode stationnumber stationno numersta "
    "numposte wmostationid wmoid wmo stid stn icao site siteid id code stationname name",
    "name": "stationname stationsname name nom nomusuel",
    "time": "datetime timestamp validtime obstime date messdatum datum fecha time yearmonth",
    "clock": "time",
    "year": "year yr yyyy",
    "month": "month mon mo",
    "day": "day dy",
    "hour": "hour hr hh",
    "minute": "minute",
    "temperature": "temperature temp airtemperature airtemp t2m tas tmean tavg tmin tmax",
    "pressure": "pressure airpressure sealevelpressure slp mslp pmsl pmer qff qnh",
    "rain": "rain rainfall precipitation precip prcp",
    "humidity": "humidity relativehumidity rh relh",
    "speed": "windspeed speed wspd ws ff sknt",
    "direction": "winddirection winddir direction wdir wd dd drct dir",
}
#: Units as headers spell them, and as the CF conventions do.
UNITS = {
    **dict.fromkeys(["c", "degc", "celsius"], "degC"),
    **dict.fromkeys(["f", "degf", "fahrenheit"], "degF"),
    **dict.fromkeys(["k", "kelvin"], "K"),
    **dict.fromkeys(["hpa", "mb", "mbar"], "hPa"),
    **dict.fromkeys(["kt", "kts", "knots"], "knot"),
    **dict.fromkeys(["ms", "mps"], "m s-1"),
    **dict.fromkeys(["kmh", "kph"], "km h-1"),
    **dict.fromkeys(["m", "meters", "metres", "masl"], "m"),
    **dict.fromkeys(["ft", "feet"], "ft"),
    **dict.fromkeys(["in", "inches"], "inch"),
    **dict.fromkeys(["deg", "degrees", "dd"], "degree"),
    **dict.fromkeys(["pct", "percent"], "%"),
    **{"pa": "Pa", "km": "km", "mm": "mm", "mph": "mile h-1"},
}
METRES = {"ft": 0.3048, "km": 1000.0}


def recognise(names: Iterable[str], role: str) -> str | None:
    """The column that usually plays this role, such as "lon" or "time"."""
    spelt = {plain(name): name for name in reversed(list(names))}
    return next((spelt[usual] for usual in USUAL_NAMES[role].split() if usual in spelt), None)


def plain(name: str) -> str:
    """A name without case, accents, punctuation or units: "Elevation (m)" is "elevation"."""
    return _split(name)[0]


def units_in(name: str) -> str | None:
    """The units that a header states, as in "temp_c" or "Wind [m/s]"."""
    return UNITS.get(_split(name)[1])


def _split(name: str) -> tuple[str, str]:
    text = unicodedata.normalize("NFKD", str(name)).lower().replace("%", " pct").strip()
    if bracketed := re.fullmatch(r"(.+?)[(\[](.*)[)\]]", text):
        stem, units = bracketed.groups()
        return re.sub(r"[\W_]", "", stem), re.sub(r"[\W_]", "", units)
    words = re.findall(r"[^\W_]+", text.replace("/", ""))
    units = words.pop() if len(words) > 1 and words[-1] in (*UNITS, "utc", "gmt") else ""
    return "".join(words), units
