"""CODE V grid interferograms (.int): 16-bit integers as text, top row first."""

import re
from pathlib import Path

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.errors import reading
from psi_core.formats.units import SIGN_UNKNOWN
from psi_core.heightmap import HeightMap
from psi_core.pupil import Pupil

NO_DATA = -32768
PER_LINE = 10


def read_codev_int(path: Path) -> HeightMap:
    with reading(path, "a CODE V .int file"):
        lines = [line for line in path.read_text(encoding="latin-1").split("\n") if "!" not in line[:4]]
        at = next((i for i, line in enumerate(lines[:20]) if re.search(r"\bGRD\s+\d+\s+\d+", line, re.I)), None)
        words = [] if at is None else lines[at].upper().split()
        if at is None or not {"WVL", "SSZ"} <= set(words) or not {"SUR", "WFR"} & set(words):
            raise MetrologyError(f"{path} has no line 'GRD nx ny SUR WVL w SSZ s'; only grids of heights are read")
        columns, rows = (int(word) for word in words[words.index("GRD") + 1 :][:2])
        number = {key: float(words[words.index(key) + 1]) for key in ("WVL", "SSZ", "NDA") if key in words}
        counts = np.array(" ".join(lines[at + 1 :]).split(), np.int64)
        if counts.size != rows * columns:
            raise MetrologyError(f"{path} holds {counts.size} values where its header says {columns} x {rows}")
        wavelength_nm = round(number["WVL"] * 1e3, 6)
        heights = np.where(counts == number.get("NDA"), np.nan, counts * (wavelength_nm / number["SSZ"]))
        known = SIGN_UNKNOWN not in " ".join(lines[:at])
        return HeightMap(
            heights.reshape(rows, columns), wavelength_nm, 0.5 if "SUR" in words else 1.0, sign_known=known
        )


def write_codev_int(path: str | Path, heights: HeightMap, pupil: Pupil) -> None:
    """Write the square round `pupil`, since CODE V stretches the grid over the aperture that it is put on."""
    if heights.wavelength_nm is None:
        raise MetrologyError("a CODE V .int file stores waves, so it needs the wavelength")
    side = grid_side(pupil)
    rows, columns = (round(centre - (side - 1) / 2) + np.arange(side) for centre in (pupil.row, pupil.column))
    within = [(at >= 0) & (at < size) for at, size in zip((rows, columns), heights.height_nm.shape, strict=True)]
    waves = heights.height_nm[np.ix_(rows[within[0]], columns[within[1]])] / heights.wavelength_nm
    scale = float(f"{32000 / max(np.nanmax(np.abs(waves), initial=0), 1e-4):.6g}")
    counts = np.full((side, side), NO_DATA, np.int32)
    counts[np.ix_(*within)] = np.nan_to_num(np.rint(waves * scale), nan=NO_DATA)

    title = "psi-core surface" + ("" if heights.sign_known else f", {SIGN_UNKNOWN}")
    header = f"{title}\nGRD {side} {side} SUR WVL {heights.wavelength_nm / 1e3:.9g} SSZ {scale:.6f} NDA {NO_DATA}\n"
    # Looking each value's text up is several times faster than formatting it.
    words = np.array([b"%6d " % value for value in range(NO_DATA, -NO_DATA)], "S7")[counts.ravel() - NO_DATA]
    text = words.view(np.uint8).reshape(-1, 7)
    text[PER_LINE - 1 :: PER_LINE, -1] = text[-1, -1] = ord("\n")
    Path(path).write_bytes(header.encode() + text.tobytes())


def grid_side(pupil: Pupil) -> int:
    return int(np.ceil(2 * pupil.radius_px))
