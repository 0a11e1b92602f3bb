"""Units as tables spell them."""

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
METRES = {"ft": 0.3048, "km": 1000.0}


def in_metres(units: str | None) -> float:
    """The length of one of these units of height. Without any, heights are in metres."""
    return METRES.get(UNITS.get(str(units).lower(), "m"), 1.0)
