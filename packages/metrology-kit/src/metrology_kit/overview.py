"""All the results in an output folder, as summary.csv and index.html."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from metrology_kit.batch import Outcome
from metrology_kit.inputs import subfolders_of
from metrology_kit.outputs import INDEX, RESULT, SUMMARY, is_overview, staging, stored_result, write_csv

UNLISTED = ("schema", "settings", "summary", "files", "inputs", "fingerprint")
LONGEST_LIST = 6


def write_overview(output: Path, refused: Sequence[Outcome]) -> Path | None:
    """Returns the index page. One result alone needs none."""
    summary, index = (_free(output, name) for name in (SUMMARY, INDEX))
    rows, lines = [], []
    for folder, result in _results(output, refused):
        status = "refused" if "refusal" in result else "outside a limit" if result.get("exceeded") else "measured"
        facts = {key: value for key, value in result.items() if key not in UNLISTED}
        rows.append({"result": folder, "status": status, "source": result["source"], **dict(_flat(facts))})
        page = "report.html" if "report.html" in result.get("files", ()) else RESULT
        link = None if "refusal" in result else f"{quote(folder, errors='surrogateescape')}/{page}"
        lines.append({"row": rows[-1], "link": link, "cells": result.get("summary", {})})
    if len(rows) < 2 and not index.exists():
        return None
    from metrology_kit.report import render

    columns = list(dict.fromkeys(name for row in rows for name in row))
    with staging(index) as scratch:
        write_csv(scratch / SUMMARY, [columns, *([row.get(name) for name in columns] for row in rows)])
        headings = list(dict.fromkeys(name for line in lines for name in line["cells"]))
        render(
            INDEX, scratch / INDEX, title=output.resolve().name, lines=lines, headings=headings, summary=summary.name
        )
        (scratch / SUMMARY).replace(summary)
        (scratch / INDEX).replace(index)
    return index


def _results(output: Path, refused: Sequence[Outcome]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """This run's refusals come first, and hide what an earlier run made of the same inputs."""
    yield from ((each.folder.name, {"source": each.job.source, "refusal": each.refusal}) for each in refused)
    hidden = {each.folder for each in refused}
    for folder in subfolders_of(output) if output.is_dir() else ():
        if folder not in hidden and (result := stored_result(folder)) and not result.get("unfinished"):
            yield folder.name, result


def _flat(facts: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Nested names are joined by points. A list of records becomes their number, and a long one is left out."""
    for name, value in facts.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        elif not isinstance(value, list):
            yield prefix + name, value
        elif name in ("notes", "exceeded", "removed"):
            yield prefix + name, " ".join(map(str, value))
        elif all(isinstance(each, dict) for each in value):
            yield prefix + name, len(value)
        elif len(value) <= LONGEST_LIST:
            yield from _flat({str(number): each for number, each in enumerate(value, 1)}, f"{prefix}{name}.")


def _free(output: Path, name: str) -> Path:
    """A file of the user's own keeps its name."""
    paths = (output / (name.replace(".", f"-{number}.") if number > 1 else name) for number in count(1))
    return next(path for path in paths if not path.exists() or is_overview(path))
