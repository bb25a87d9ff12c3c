"""Units of length, as files spell them."""

NANOMETRES = {
    spelling: size
    for size, spellings in {
        0.1: "a angstrom angstroms",
        1.0: "nm nanometer nanometers",
        1e3: "um μm \\u00b5m micron microns micrometer micrometers",
        1e6: "mm millimeter millimeters",
        1e7: "cm centimeter centimeters",
        2.54e7: "in inch inches",
        1e9: "m meter meters",
    }.items()
    for spelling in spellings.split()
}


def nanometres_in(unit: object) -> float | None:
    """None for pixels, and for whatever else is no length."""
    return NANOMETRES.get(str(unit).strip().casefold())
