"""Zygo MetroPro maps: binary .dat and its text twin, .asc."""

from pathlib import Path

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, check_size
from metrology_kit.errors import reading
from psi_core.formats.units import SIGN_UNKNOWN
from psi_core.heightmap import HeightMap

MAGIC_NUMBERS = (0x881B036F, 0x881B0370, 0x881B0371)
INVALID = 2147483640
COUNTS_PER_FRINGE = {0: 4096, 1: 32768, 2: 131072}
"""By the header's phase resolution."""

_FIELDS = {
    "magic": (0, ">u4"),
    "format": (4, ">u2"),
    "size": (6, ">u4"),
    "intensity_bytes": (60, ">u4"),
    "left": (64, ">u2"),
    "top": (66, ">u2"),
    "width": (68, ">u2"),
    "height": (70, ">u2"),
    "phase_bytes": (72, ">u4"),
    "comment": (80, "S82"),
    "wedge": (164, ">f4"),
    "wavelength_m": (168, ">f4"),
    "obliquity": (176, ">f4"),
    "pixel_m": (184, ">f4"),
    "resolution": (218, ">u2"),
    "camera_width": (234, ">u2"),
    "camera_height": (236, ">u2"),
}
HEADER = np.dtype(
    {
        "names": list(_FIELDS),
        "offsets": [offset for offset, _ in _FIELDS.values()],
        "formats": [kind for _, kind in _FIELDS.values()],
        "itemsize": 834,
    }
)


def read_zygo_dat(path: Path) -> HeightMap:
    with reading(path, "a Zygo .dat file"):
        headers = np.fromfile(path, HEADER, 1)
        if not len(headers) or headers["magic"][0] not in MAGIC_NUMBERS:
            raise MetrologyError(f"{path} does not start like a Zygo .dat file; export it again from MetroPro or Mx")
        header = headers[0]
        check_size(path, int(header["height"]), int(header["width"]))
        start = int(header["size"]) + int(header["intensity_bytes"])
        return _heights(
            path, header, np.fromfile(path, ">i4", int(header["height"]) * int(header["width"]), offset=start)
        )


def read_zygo_asc(path: Path) -> HeightMap:
    with reading(path, "a Zygo .asc file"):
        *lines, rest = path.read_text(encoding="latin-1").split("\n", 14)
        if not lines or "Zygo ASCII Data File" not in lines[0]:
            raise MetrologyError(
                f"{path} does not start with 'Zygo ASCII Data File'; export it again from MetroPro or Mx"
            )
        header = np.zeros(1, HEADER)[0]
        header["left"], header["top"], header["width"], header["height"] = lines[3].split()
        header["comment"] = lines[4].encode("latin-1")
        optics = lines[7].replace(",", ".").split()
        header["wedge"], header["wavelength_m"], header["obliquity"], header["pixel_m"] = (
            optics[i] for i in (1, 2, 4, 6)
        )
        header["resolution"] = lines[10].split()[0]
        _, _, phase, *closed = rest.split("#")
        counts = np.array(phase.split(), np.int64)
        return _heights(path, header, counts if closed or phase.endswith("\n") else counts[:-1])


def _heights(path: Path, header: np.void, counts: Array) -> HeightMap:
    shape = int(header["height"]), int(header["width"])
    if counts.size != shape[0] * shape[1] or not counts.size:
        raise MetrologyError(
            f"{path} holds {counts.size} heights where its header says {shape[1]} x {shape[0]}; "
            "it is cut short, or was saved without phase data"
        )
    # The shortest decimal that gives the stored float32, so that 632.8 stays 632.8.
    wedge, wavelength_m, obliquity, pixel_m = (
        float(str(header[k])) for k in ("wedge", "wavelength_m", "obliquity", "pixel_m")
    )
    wavelength_nm = round(wavelength_m * 1e9, 6)
    if not wedge * obliquity > 0:
        raise MetrologyError(
            f"{path} states a scale factor of {wedge} and an obliquity of {obliquity}; both must be positive"
        )
    scale = wedge * obliquity * wavelength_nm / COUNTS_PER_FRINGE[int(header["resolution"])]
    return HeightMap(
        np.where(counts >= INVALID, np.nan, counts * scale).reshape(shape),
        wavelength_nm,
        wedge,
        pixel_m * 1e3 or None,
        sign_known=SIGN_UNKNOWN.encode() not in header["comment"],
        origin_px=(int(header["top"]), int(header["left"])),
    )


def write_zygo_dat(path: str | Path, heights: HeightMap) -> None:
    """Write header format 1, in steps of 1/32768 fringe."""
    if heights.wavelength_nm is None:
        raise MetrologyError("a Zygo .dat file stores fringes, so it needs the wavelength")
    counts = np.rint(heights.height_nm * (COUNTS_PER_FRINGE[1] / (heights.wedge * heights.wavelength_nm)))
    (rows, columns), (top, left) = counts.shape, heights.origin_px
    if not fits_zygo_dat(heights):
        raise MetrologyError("a Zygo .dat file holds at most 65535 fringes and 65535 pixels a side; use TIFF")
    header = np.zeros(1, HEADER)
    stated = {
        "magic": MAGIC_NUMBERS[0],
        "format": 1,
        "size": HEADER.itemsize,
        "left": left,
        "top": top,
        "width": columns,
        "height": rows,
        "phase_bytes": 4 * counts.size,
        "comment": "psi-core" if heights.sign_known else f"psi-core, {SIGN_UNKNOWN}",
        "wedge": heights.wedge,
        "wavelength_m": heights.wavelength_nm / 1e9,
        "obliquity": 1,
        "pixel_m": (heights.pixel_mm or 0) / 1e3,
        "resolution": 1,
        "camera_width": left + columns,
        "camera_height": top + rows,
    }
    for name, value in stated.items():
        header[name] = value
    Path(path).write_bytes(bytes(header.data) + np.where(np.isfinite(counts), counts, INVALID).astype(">i4").tobytes())


def fits_zygo_dat(heights: HeightMap) -> bool:
    """Whether the format's wavelength, counts and 16-bit sizes can hold the map."""
    if heights.wavelength_nm is None or np.add(heights.height_nm.shape, heights.origin_px).max() > 65535:
        return False
    return not (np.abs(heights.height_nm) > 65535 * heights.wedge * heights.wavelength_nm).any()
