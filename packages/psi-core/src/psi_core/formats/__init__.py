"""Files of frames and of heights."""

from dataclasses import replace
from pathlib import Path

from metrology_kit import MetrologyError
from psi_core.heightmap import HeightMap

MAP_SUFFIXES = (".dat", ".asc", ".datx", ".h5", ".hdf5", ".4d", ".int", ".tif", ".tiff", ".npy")


def read_map(path: str | Path, *, unit: str | None = None, wavelength_nm: float | None = None) -> HeightMap:
    """Read heights from Zygo .dat, .asc or .datx, 4D .h5 or .4D, CODE V .int, TIFF or .npy.

    Args:
        unit: Of the values in a TIFF or .npy file that states none: "nm", "um", "mm", "m" or "waves".
        wavelength_nm: For a file that states none.
    """
    from psi_core.formats import codev, hdf5, tiff, zygo

    path = Path(path)
    match path.suffix.lower():
        case ".dat":
            heights = zygo.read_zygo_dat(path)
        case ".asc":
            heights = zygo.read_zygo_asc(path)
        case ".datx" | ".h5" | ".hdf5" | ".4d":
            heights = hdf5.read_hdf5(path)
        case ".int":
            heights = codev.read_codev_int(path)
        case ".tif" | ".tiff" | ".npy":
            heights = tiff.read_plain_map(path, unit, wavelength_nm)
        case _:
            raise MetrologyError(
                f"{path} is no map of heights that is known here; those end in {', '.join(MAP_SUFFIXES)}"
            )
    stated = heights.wavelength_nm
    if stated and wavelength_nm and abs(stated / wavelength_nm - 1) > 1e-3:
        raise MetrologyError(f"{path} was measured at {stated:g} nm, not {wavelength_nm:g}; leave the wavelength out")
    return replace(heights, wavelength_nm=stated or wavelength_nm)
