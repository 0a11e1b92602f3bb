"""GHCN-Daily's elements and quality flags, as its readme.txt defines them."""

from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    HUMIDITY,
    PRESSURE,
    RAIN,
    SEA_PRESSURE,
    SPEED,
    Quantity,
    tenths,
)

MISSING = -9999
ELEMENTS = {
    "TMAX|TMIN|TAVG|TOBS|TAXN|MDT[NX]": tenths(CELSIUS),
    r"S[NX]\d\d|M[NX]PN|AWBT": Quantity("degC", scale=0.1),
    "ADPT": tenths(DEW_POINT),
    "PRCP": tenths(RAIN),
    "MDPR|EVAP|MDEV|THIC|WES[DF]": Quantity("mm", "amount", 0.1),
    "SNOW|SNWD|MDSF": Quantity("mm", "amount"),
    "AWND|WSF[125GIM]": tenths(SPEED),
    "AWDR|WDF[125GIM]": DIRECTION,
    "ASLP": tenths(SEA_PRESSURE),
    "ASTP": tenths(PRESSURE),
    "RH(AV|MN|MX)": HUMIDITY,
    "AC[MS][CH]|PSUN": Quantity("%"),
    "TSUN": Quantity("min", "amount"),
    "FRG[BT]|FRTH|GAHT": Quantity("cm"),
    "WDMV|MDWM": Quantity("km"),
    r"W[TV]\d\d|DA(EV|PR|SF|TN|TX|WM)|DWPR|FMTM|PGTM": Quantity(None),
}
#: Climate Data Online's US units. It does not document the units of these other elements.
US_UNITS = {"degC": "degF", "mm": "inch", "cm": "inch", "m s-1": "mile h-1", "km": "mile"}
UNDOCUMENTED = ("ADPT", "AWBT", "ASLP", "ASTP")
CHECKS = {
    "D": "duplicate",
    "G": "gap",
    "I": "internal consistency",
    "K": "streak",
    "L": "multiday period",
    "M": "megaconsistency",
    "N": "naught",
    "O": "climatological outlier",
    "R": "lagged range",
    "S": "spatial consistency",
    "T": "temporal consistency",
    "W": "too warm for snow",
    "X": "bounds",
    "Z": "Datzilla",
}


def as_ordered(name: str, quantity: Quantity, system: str) -> Quantity:
    """An element in an order of "metric" or "us" units, which has no tenths."""
    units = US_UNITS.get(quantity.units or "", quantity.units) if system == "us" else quantity.units
    return Quantity(None if name.upper() in UNDOCUMENTED else units, quantity.kind)


def failure(flag: str) -> str:
    """What a quality flag says."""
    return f"flagged {flag} by GHCN's {CHECKS.get(flag, 'quality')} check"
