"""Maps in HDF5: Zygo Mx .datx, and 4D Technology's 4Sight .h5 and .4D."""

from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, check_size
from metrology_kit.errors import reading
from psi_core.formats.units import nanometres
from psi_core.heightmap import HeightMap


def read_hdf5(path: Path) -> HeightMap:
    import h5py

    with reading(path, "a Zygo .datx or 4D .h5 file"), h5py.File(path) as file:
        if "Data/Surface" in file:
            return _zygo(path, _only(path, list(file["Data/Surface"].values())))
        if "measurement0" in file:
            return _four_sight(
                path, _only(path, [file[key] for key in file if key.startswith("measurement")])["genraw"]
            )
        if "Measurement/SurfaceInWaves" in file:
            wavelength_nm = float(_single(file["Measurement"].attrs["WavelengthInNanometers"]))
            return HeightMap(_values(path, file["Measurement/SurfaceInWaves/Data"]) * wavelength_nm, wavelength_nm)
        raise MetrologyError(f"{path} holds no Zygo or 4D surface, only {', '.join(file) or 'an empty root'}")


def _only(path: Path, surfaces: list[Any]) -> Any:
    if len(surfaces) != 1:
        raise MetrologyError(f"{path} holds {len(surfaces)} measurements; save each in a file of its own")
    return surfaces[0]


def _single(attribute: Any) -> Any:
    value = np.ravel(attribute)[0]
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _values(path: Path, dataset: Any, empty: float = np.nan) -> Floats:
    """Both makers mark empty pixels with the largest float."""
    check_size(path, *dataset.shape)
    values = dataset[()].astype(np.float64)
    return np.where((np.abs(values) < 1e30) & (values != empty), values, np.nan)


def _zygo(path: Path, dataset: Any) -> HeightMap:
    facts = {name: _single(value) for name, value in dataset.attrs.items() if np.size(value)}
    wavelength_nm = round(float(facts["Wavelength"]) * 1e9, 4)
    wedge = float(facts["Interferometric Scale Factor"])
    if facts["Unit"] == "Fringes":
        scale = wedge * float(facts["Obliquity Factor"]) * wavelength_nm
    else:
        scale = nanometres(facts["Unit"], wavelength_nm)
    pixel_m = float(facts["X Converter"][2][1]) if "X Converter" in facts else 0.0
    left, top, *_ = facts.get("Coordinates", (0, 0))
    values = _values(path, dataset, facts.get("No Data", np.nan))
    return HeightMap(values * scale, wavelength_nm, wedge, pixel_m * 1e3 or None, origin_px=(int(top), int(left)))


def _four_sight(path: Path, group: Any) -> HeightMap:
    """The stored heights have the wedge applied."""
    facts = {name: _single(value) for name, value in group.attrs.items()}
    wavelength_nm = _length_nm(facts["wavelength"])
    if wavelength_nm is None:
        raise MetrologyError(f"{path} states no wavelength, only {facts['wavelength']!r}")
    pixel_nm = _length_nm(facts.get("xpix", ""))
    values = _values(path, group["data"]) * nanometres(facts["height_units"], wavelength_nm)
    return HeightMap(values, wavelength_nm, abs(float(facts["wedge"])), pixel_nm / 1e6 if pixel_nm else None)


def _length_nm(text: object) -> float | None:
    """From text such as "635.0 nm". An uncalibrated pixel size has no such unit."""
    match str(text).replace(",", ".").split():
        case [number, unit] if not unit.startswith("pix"):
            return float(number) * nanometres(unit)
    return None
