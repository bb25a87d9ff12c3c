"""Raw voxels, alone or behind a NRRD or MetaImage header."""

import bz2
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nrrd
import numpy as np

from ct_quadric.formats.storage import room_for
from ct_quadric.volume import Spacing, Volume, check_voxels
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from metrology_kit.units import nanometres_in

NRRD_TYPES = {
    "i1": "signed char, int8, int8_t",
    "u1": "uchar, unsigned char, uint8, uint8_t",
    "i2": "short, short int, signed short, signed short int, int16, int16_t",
    "u2": "ushort, unsigned short, unsigned short int, uint16, uint16_t",
    "i4": "int, signed int, int32, int32_t",
    "u4": "uint, unsigned int, uint32, uint32_t",
    "f4": "float",
    "f8": "double",
}
META_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}
PIECE = 2**22


def read_raw(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int) -> Array:
    """The voxels must fill the file from `offset`, which with -1 is wherever that makes them do so."""
    check_voxels(path, shape)
    wanted, held = int(np.prod(shape)) * dtype.itemsize, path.stat().st_size
    offset = max(held - wanted, 0) if offset == -1 else offset
    if not 0 <= held - offset - wanted <= 2 * bool(offset):  # a header's writer may end with a new line
        raise MetrologyError(
            f"{path} holds {held - offset:,} bytes of voxels, but {shape} of {dtype} are {wanted:,}; "
            "check the shape and type"
        )
    return np.memmap(path, dtype, "r", offset, shape)


def read_nrrd(path: Path) -> Volume:
    with path.open("rb") as file:
        header, offset = nrrd.read_header(file), file.tell()
    code = next((code for code, names in NRRD_TYPES.items() if header["type"] in names.split(", ")), None)
    unpackers = {
        "raw": None,
        "gzip": _inflater,
        "gz": _inflater,
        "bzip2": bz2.BZ2Decompressor,
        "bz2": bz2.BZ2Decompressor,
    }
    if code is None or header["encoding"] not in unpackers or header.get("line skip"):
        raise MetrologyError(f"{path} holds {header['type']} as {header['encoding']}; save it as raw or gzip numbers")
    if name := header.get("data file", header.get("datafile")):
        path, offset = _beside(path, name), header.get("byte skip", header.get("byteskip", 0))
    dtype = np.dtype((">" if header.get("endian") == "big" else "<") + code)
    values = _voxels(path, tuple(header["sizes"][::-1].tolist()), dtype, offset, unpackers[header["encoding"]])
    steps = _lengths(path, header["space directions"]) if "space directions" in header else header.get("spacings", [])
    # Scanners' NRRD files state millimetres only by naming a patient's space.
    units = header.get("space units", header.get("units", ["mm" if "space" in header else ""] * 3))
    return Volume(
        values,
        _spacing([step * ((nanometres_in(unit) or np.nan) / 1e6) for step, unit in zip(steps, units, strict=False)]),
    )


def read_metaimage(path: Path) -> Volume:
    """Its spacing is in millimetres by definition."""
    header: dict[str, str] = {}
    with path.open("rb") as file:
        while "ElementDataFile" not in header:
            key, equals, value = (line := file.readline(4096)).decode("utf-8-sig", "replace").partition("=")
            if not line or (key.strip() and not equals):
                raise MetrologyError(f"{path} is no MetaImage header: it names no ElementDataFile")
            header[key.strip()] = value.strip()
        offset = file.tell()
    code = META_TYPES.get(header["ElementType"].removeprefix("MET_"))
    if code is None or header.get("ElementNumberOfChannels", "1") != "1":
        raise MetrologyError(f"{path} holds no plain grey values; save one channel of up to 32-bit integers or floats")
    if header["ElementDataFile"].upper() != "LOCAL":
        path, offset = _beside(path, header["ElementDataFile"]), int(header.get("HeaderSize", 0))
    big, packed = (
        any(header.get(key, "").lower() in ("true", "1") for key in keys)
        for keys in (("BinaryDataByteOrderMSB", "ElementByteOrderMSB"), ("CompressedData",))
    )
    shape = tuple(map(int, header["DimSize"].split()[::-1]))
    values = _voxels(path, shape, np.dtype((">" if big else "<") + code), offset, _inflater if packed else None)
    return Volume(
        values, _spacing(list(map(float, header.get("ElementSpacing", header.get("ElementSize", "")).split())))
    )


def data_files(path: Path) -> tuple[Path, ...]:
    """Those that it names, if it is a header that stands alone."""
    if path.suffix.lower() not in (".nhdr", ".mhd"):
        return ()
    with path.open(encoding="utf-8", errors="replace") as file:
        names = re.findall(r"^(?:ElementDataFile *=|data ?file:) *(.*\S)", file.read(PIECE), re.M)
    return tuple(path.parent / name.replace("\\", "/") for name in names if "\0" not in name)


def _inflater() -> Any:
    return zlib.decompressobj(zlib.MAX_WBITS | 32)


def _voxels(
    path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int, unpacker: Callable[[], Any] | None
) -> Array:
    if unpacker is None:
        return read_raw(path, shape, dtype, offset)
    values, stream, filled = room_for(path, shape, dtype), unpacker(), 0
    room = values.reshape(-1).view(np.uint8)
    with path.open("rb") as file:
        file.seek(max(offset, 0))
        while filled < len(room) and not stream.eof:
            given = getattr(stream, "unconsumed_tail", b"") or (
                file.read(PIECE) if getattr(stream, "needs_input", True) else b""
            )
            piece = stream.decompress(given, min(PIECE, len(room) - filled))
            if not piece and not given:
                break
            room[filled : filled + len(piece)] = np.frombuffer(piece, np.uint8)
            filled += len(piece)
    if filled < len(room):
        raise MetrologyError(f"{path} is cut short after {filled:,} of {len(room):,} bytes; copy it again")
    return values


def _beside(header: Path, name: str) -> Path:
    """A header may name only a file in its own folder or below, so that one from elsewhere cannot read others."""
    path = header.parent / name.replace("\\", "/")
    if Path(name).is_absolute() or ".." in path.parts[len(header.parent.parts) :] or not path.is_file():
        raise MetrologyError(f"{header} names the data file {name}, which is not in its folder; put the two together")
    return path


def _lengths(path: Path, directions: Floats) -> list[float]:
    lengths = np.linalg.norm(directions, axis=1)
    if np.abs(directions @ directions.T / np.outer(lengths, lengths) - np.eye(len(lengths))).max() > 1e-3:
        raise MetrologyError(f"{path} has sheared axes, which would bend every shape; resample it on a square grid")
    return list(lengths)


def _spacing(steps: list[float]) -> Spacing | None:
    """From x, y, z."""
    sizes = np.abs(steps)
    return tuple(sizes[::-1].tolist()) if len(sizes) == 3 and (sizes > 0).all() else None
