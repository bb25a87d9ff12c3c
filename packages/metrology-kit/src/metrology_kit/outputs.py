"""Result folders. Each holds a `result.json` that lists the files which the tool put there."""

import csv
import io
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from metrology_kit.errors import MetrologyError

RESULT, SUMMARY, INDEX = "result.json", "summary.csv", "index.html"
OVERVIEW_STARTS = b"\xef\xbb\xbfresult,status,source,", b"<!doctype html><!-- Metrology Suite index -->"


def to_json(content: object) -> str:
    """Strict JSON, with arrays as lists and paths as text."""
    return json.dumps(
        content,
        indent=2,
        allow_nan=False,
        default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value),
    )


@contextmanager
def csv_writer(path: Path) -> Iterator[Callable[[Iterable[object]], object]]:
    """Writes a row at a time. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        yield lambda row: csv.writer(file).writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell for cell in row
        )


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with csv_writer(path) as write:
        for row in rows:
            write(row)


class _Undescribed(io.BufferedWriter):
    def fileno(self) -> int:
        raise io.UnsupportedOperation


def array_file(path: Path) -> io.BufferedWriter:
    """Given a descriptor, numpy writes past Python, and does not notice if the disk fills during its last block."""
    return _Undescribed(path.open("wb", buffering=0))


def stored_result(folder: Path) -> dict[str, Any]:
    """The result that a tool of this suite left in `folder`; empty if there is none."""
    try:
        result = json.loads((folder / RESULT).read_bytes())
    except (OSError, ValueError):
        return {}
    return result if isinstance(result, dict) and {"schema", "tool", "source", "files"} <= result.keys() else {}


def is_result_folder(folder: Path) -> bool:
    return bool(stored_result(folder))


def is_overview(path: Path) -> bool:
    """Whether it is a summary or an index page that a batch wrote."""
    if not (path.name.startswith(("summary", "index")) and path.is_file()):
        return False
    with path.open("rb") as file:
        return file.read(80).startswith(OVERVIEW_STARTS)


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """A scratch folder beside `target`, so that a failed run leaves nothing half written."""
    scratch = target.with_name(f"{_staging_name(target)}-{uuid4().hex[:12]}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def clear_staging(output: Path, targets: Iterable[Path]) -> None:
    """Remove what a killed run left for these targets, but not what another run is writing."""
    names = {_staging_name(target) for target in (*targets, output / INDEX)}
    for path in output.glob(".staging-*"):
        if path.name.rpartition("-")[0] in names:
            shutil.rmtree(path, ignore_errors=True)


def _staging_name(target: Path) -> str:
    return f".staging-{zlib.crc32(os.fsencode(target.name)):08x}"


def publish(
    scratch: Path, folder: Path, result: Mapping[str, object], summary: Callable[[Any], Mapping[str, str]]
) -> dict[str, Any]:
    """Move the staged files and `result` into `folder`, replacing only what an earlier run wrote.

    A new folder appears whole. In an old one, result.json says `unfinished` while the files are exchanged.
    """
    names = sorted(path.name for path in scratch.iterdir())
    earlier = {Path(name).name for name in stored_result(folder).get("files", [])}
    if foreign := [name for name in names if name not in earlier and (folder / name).exists()]:
        raise MetrologyError(f"{folder / foreign[0]} is not from an earlier run; move it, or choose another -o")
    stored: dict[str, Any] = json.loads(to_json({**result, "files": names}))
    stored["summary"] = summary(stored)
    (scratch / RESULT).write_text(to_json(stored) + "\n", encoding="utf-8")
    if not folder.exists():
        scratch.rename(folder)
        return stored
    mark = {key: stored[key] for key in ("schema", "tool", "source")} | {"unfinished": True}
    (scratch / ".mark").write_text(to_json(mark | {"files": sorted(earlier.union(names))}), encoding="utf-8")
    (scratch / ".mark").replace(folder / RESULT)
    for name in earlier.difference(names):
        (folder / name).unlink(missing_ok=True)
    for name in (*names, RESULT):
        (scratch / name).replace(folder / name)
    return stored
