"""Units of height, and the mark that carries an unknown sign through them."""

from metrology_kit import MetrologyError
from metrology_kit.units import nanometres_in

SIGN_UNKNOWN = "sign unknown"


def nanometres(unit: str, wavelength_nm: float | None = None) -> float:
    """The size of one `unit`."""
    if unit.strip().casefold() in ("wv", "wave", "waves"):
        if wavelength_nm is None:
            raise MetrologyError("heights in waves need the wavelength")
        return wavelength_nm
    if (size := nanometres_in(unit)) is None:
        raise MetrologyError(f"the unit {unit!r} is no length that is known here; use nm, um, mm, m or waves")
    return size
