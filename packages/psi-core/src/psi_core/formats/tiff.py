"""Heights as plain arrays: calibrated float32 TIFF, and .npy."""

from pathlib import Path
from typing import Any

from metrology_kit import MetrologyError
from metrology_kit.arrays import float_map
from metrology_kit.images import map_writer, read_facts, read_image
from psi_core.formats.units import nanometres
from psi_core.heightmap import HeightMap


def write_tiff(path: str | Path, heights: HeightMap) -> None:
    """Write nanometres, with NaN where nothing was measured. `read_map` gets the calibration back."""
    facts = {
        "wavelength_nm": heights.wavelength_nm,
        "wedge": heights.wedge,
        "pixel_mm": heights.pixel_mm,
        "sign_known": heights.sign_known,
        "origin_row": heights.origin_px[0],
        "origin_column": heights.origin_px[1],
    }
    stated = {name: value for name, value in facts.items() if value is not None}
    with map_writer(Path(path), unit="nm", pixel=(heights.pixel_mm, "mm"), facts=stated) as write:
        write(heights.height_nm)


def read_plain_map(path: Path, unit: str | None, wavelength_nm: float | None) -> HeightMap:
    values = float_map(str(path), read_image(path))
    facts: dict[str, Any] = {} if path.suffix.lower() == ".npy" else read_facts(path)
    if facts.get("vunit", "Gray Value") != "Gray Value":
        unit = facts["vunit"]
        values = facts.get("c0", 0) + facts.get("c1", 1) * values
    if unit is None:
        raise MetrologyError(f"{path} does not say what its values are; give the unit (--unit nm, um, mm, m or waves)")
    return HeightMap(
        values * nanometres(unit, wavelength_nm),
        facts.get("wavelength_nm"),
        facts.get("wedge", 0.5),
        facts.get("pixel_mm"),
        bool(facts.get("sign_known", True)),
        (facts.get("origin_row", 0), facts.get("origin_column", 0)),
    )
