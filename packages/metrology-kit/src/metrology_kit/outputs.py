"""Result folders. Each holds a `result.json` that lists the files which the tool put there."""

import csv
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from metrology_kit.errors import MetrologyError

RESULT = "result.json"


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


def stored_result(folder: Path) -> dict[str, Any]:
    """The result that a tool of this suite left in `folder`; empty if there is none."""
    try:
        result = json.loads((folder / RESULT).read_bytes())
    except (OSError, ValueError):
        return {}
    return result if isinstance(result, dict) and {"schema", "tool", "source", "files"} <= result.keys() else {}


def is_result_folder(folder: Path) -> bool:
    return bool(stored_result(folder))


def is_free_for(folder: Path, source: Path) -> bool:
    """Whether results of `source` may go there: it is new, empty, or holds earlier results of the same input."""
    if not folder.exists():
        return True
    return folder.is_dir() and (not any(folder.iterdir()) or stored_result(folder).get("source") == str(source))


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder beside `folder`, so that a failed run leaves nothing half written."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".staging-", dir=folder.parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def publish(scratch: Path, folder: Path, result: Mapping[str, object]) -> dict[str, Any]:
    """Move the staged files and `result` into `folder`, replacing only what an earlier run wrote."""
    names = sorted(path.name for path in scratch.iterdir())
    earlier = {Path(name).name for name in stored_result(folder).get("files", [])}
    if foreign := [name for name in names if name not in earlier and (folder / name).exists()]:
        raise MetrologyError(f"{folder / foreign[0]} is not from an earlier run; move it, or choose another -o")
    text = to_json({**result, "files": names})
    (scratch / RESULT).write_text(text + "\n", encoding="utf-8")
    folder.mkdir(exist_ok=True)
    for name in (*names, RESULT):
        (scratch / name).replace(folder / name)
    for name in earlier.difference(names):
        (folder / name).unlink(missing_ok=True)
    return dict(json.loads(text))
