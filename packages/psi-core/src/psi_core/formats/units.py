"""Units of length as files spell them, and the mark that carries an unknown sign through them."""

from metrology_kit import MetrologyError

SIGN_UNKNOWN = "sign unknown"

NANOMETRES = {
    spelling: size
    for size, spellings in {
        0.1: "a angstrom angstroms",
        1.0: "nm nanometer nanometers",
        1e3: "um μm micron microns micrometer micrometers",
        1e6: "mm millimeter millimeters",
        1e7: "cm centimeter centimeters",
        2.54e7: "in inch inches",
        1e9: "m meter meters",
    }.items()
    for spelling in spellings.split()
}


def nanometres(unit: str, wavelength_nm: float | None = None) -> float:
    """The size of one `unit`."""
    spelling = unit.strip().casefold()
    if spelling in ("wv", "wave", "waves"):
        if wavelength_nm is None:
            raise MetrologyError("heights in waves need the wavelength")
        return wavelength_nm
    if spelling not in NANOMETRES:
        raise MetrologyError(f"the unit {unit!r} is no length that is known here; use nm, um, mm, m or waves")
    return NANOMETRES[spelling]
