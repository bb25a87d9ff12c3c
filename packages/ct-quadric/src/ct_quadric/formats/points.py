"""Lists of points, as text or .npy."""

import csv
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats
from metrology_kit.errors import reading

SUFFIXES = (".csv", ".txt", ".xyz", ".asc", ".tsv", ".ds", ".npy")
MOST_BYTES = 2**32
NUMBER = re.compile(r"\s*([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan)\s*", re.I)


def read_points(path: str | Path) -> Floats:
    """(n, 3). Columns named x, y and z are taken wherever they stand; without names there must be just three.

    They may be parted by commas, semicolons, tabs or spaces, and have decimal commas unless commas part them.
    """
    path = Path(path).expanduser()
    with reading(path, "a list of points"):
        if path.stat().st_size > MOST_BYTES:
            raise MetrologyError(f"{path} is past the limit of 4 GiB; thin the points out")
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, allow_pickle=False))
        text = unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig", errors="replace"))
        lines = [line.strip() for line in text.splitlines()]
    if any("\0" in line for line in lines[:2]):
        raise MetrologyError(f"{path} is not UTF-8 text; save it as CSV UTF-8")
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip(",; \t") and line[0] != "#"]
    if not rows:
        raise MetrologyError(f"{path} holds no points")
    separator = _separator(rows[-1][1])
    start = next((index for index, (_, line) in enumerate(rows) if _numbers(line, separator) >= 3), len(rows))
    if start == len(rows):
        raise MetrologyError(f"{path} has no line with three numbers; a point is x, y and z")
    width = len(_cells(rows[start][1], separator))
    while start and _numbers(rows[start - 1][1], separator) > 1 and len(_cells(rows[start - 1][1], separator)) <= width:
        start -= 1  # a damaged point is no heading
    heading = next((line.lstrip("# ") for line in reversed(lines[: rows[start][0] - 1]) if re.search("[xX]", line)), "")
    columns = _columns(path, heading, separator, width)
    if start and rows[start - 1][1].isdigit() and int(rows[start - 1][1]) != len(rows) - start:
        raise MetrologyError(f"{path} announces {rows[start - 1][1]} points, but holds {len(rows) - start}")
    return _points(path, rows[start:], separator, width, columns)


def _points(path: Path, rows: list[tuple[int, str]], separator: str | None, width: int, columns: list[int]) -> Floats:
    with suppress(ValueError):  # numpy reads plain numbers many times faster, but names no line of the file
        table = np.loadtxt(
            [line if separator == "," else line.replace(",", ".") for _, line in rows], delimiter=separator, ndmin=2
        )
        if table.shape[1] == width:
            return table[:, columns]
    points = np.empty((len(rows), 3))
    for point, (number, line) in zip(points, rows, strict=True):
        cells = _cells(line, separator)
        try:
            point[:] = [float(cells[column]) for column in columns] if len(cells) == width else []
        except ValueError:
            raise MetrologyError(f"line {number} of {path} is no point like the others: {line[:60]!r}") from None
    return points


def _separator(line: str) -> str | None:
    """None for white space."""
    if ";" in line or "\t" in line:
        return ";" if ";" in line else "\t"
    if '","' in line or re.search(r"\s,|,\s", line) or len(line.split()) < 3:
        return ","
    return None


def _cells(line: str, separator: str | None) -> list[str]:
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if separator and '"' in line
        else line.split(separator)
    )
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") for cell in cells]


def _numbers(line: str, separator: str | None) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in _cells(line, separator))


def _columns(path: Path, heading: str, separator: str | None, width: int) -> list[int]:
    bare = re.sub(r"\s*[(\[].*?[)\]]", "", heading)
    names = [
        re.sub(r"[ _/](mm|um|m|in)$|^(pos|point|coord)\w*?[ _.]|^/+", "", cell.strip().lower())
        for cell in _cells(bare, separator)
    ]
    if len(names) == width and all(names.count(axis) == 1 for axis in "xyz"):
        return [names.index(axis) for axis in "xyz"]
    if width != 3:
        raise MetrologyError(f"{path} has {width} columns; name three of them x, y and z in a heading")
    return [0, 1, 2]
