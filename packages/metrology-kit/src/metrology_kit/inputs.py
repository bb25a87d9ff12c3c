"""From what a user typed to the files that it means."""

import glob
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, pairwise
from pathlib import Path

from natsort import natsorted, ns

from metrology_kit.errors import MetrologyError
from metrology_kit.outputs import is_overview, is_result_folder


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """1, 2, 10 and not 1, 10, 2."""
    return natsorted(paths, alg=ns.PATH | ns.IGNORECASE)


def expand(arguments: Iterable[str | Path]) -> list[Path]:
    """The files and folders that paths and globs name, each once. Windows shells leave globs to the program."""
    found: dict[Path, Path] = {}
    for argument in arguments:
        path = Path(argument).expanduser()
        globbed = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        matches = in_natural_order(map(Path, globbed))
        if not matches:
            raise MetrologyError(f"{argument} matches no file or folder; check the path")
        for match in matches:
            found.setdefault(match.resolve(), match)
    return list(found.values())


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder's own files with these endings in any case, without hidden ones and a batch's summary."""
    named = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != ".")
    return in_natural_order(path for path in named if path.is_file() and not is_overview(path))


def subfolders_of(folder: Path) -> list[Path]:
    """Without hidden ones."""
    return in_natural_order(
        path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__MACOSX"))
    )


def input_folders(folder: Path) -> list[Path]:
    """Its subfolders, but for earlier results and links that lead back."""
    here = folder.resolve()
    return [
        each for each in subfolders_of(folder) if not (is_result_folder(each) or here.is_relative_to(each.resolve()))
    ]


def folders_of_files(folder: Path, suffixes: Collection[str]) -> list[list[Path]]:
    """The folder's own files or, if it has none, those of each folder below it. Earlier results are passed over."""
    groups = _groups(folder, suffixes)
    if not groups:
        raise MetrologyError(f"{folder} holds no {', '.join(suffixes)} files")
    return groups


def file_groups(
    arguments: Iterable[str | Path], suffixes: Collection[str], skip: Collection[Path | None]
) -> list[list[Path]]:
    """Each folder's files. Named files are grouped by their folder, and put in natural order whatever the shell did."""
    paths = expand(arguments)
    groups = [group for path in paths if path.is_dir() for group in folders_of_files(path, suffixes)]
    named = [path for path in paths if not path.is_dir()]
    named = [path for path in named if path.suffix.lower() in suffixes] or named
    for _, group in groupby(sorted(named, key=folder_of), key=folder_of):
        groups.append(in_natural_order(group))
    skipped = {path.resolve() for path in skip if path}
    kept = [[file for file in group if skipped.isdisjoint((file.resolve(), folder_of(file)))] for group in groups]
    return [group for group in kept if group] or groups


def folder_of(file: Path) -> Path:
    return file.parent.resolve()


def _groups(folder: Path, suffixes: Collection[str]) -> list[list[Path]]:
    if own := files_in(folder, suffixes):
        return [own]
    return [group for path in input_folders(folder) for group in _groups(path, suffixes)]


def numbering_gap(paths: Sequence[Path]) -> str | None:
    """Name the first place where files that are numbered at an even pace skip a number."""
    numbers = [re.findall(r"\d+", path.stem) for path in paths]
    if len({len(found) for found in numbers}) != 1:
        return None
    changing = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    paces = [int(later) - int(earlier) for earlier, later in pairwise(changing[0])] if changing else []
    pace = min(paces, default=0)
    if pace <= 0 or 2 * paces.count(pace) < len(paces) or any(each % pace for each in paces):
        return None
    skips = [
        f"between {a.name} and {b.name}" for (a, b), each in zip(pairwise(paths), paces, strict=True) if each > pace
    ]
    return f"the numbering skips {skips[0]}" if skips else None
