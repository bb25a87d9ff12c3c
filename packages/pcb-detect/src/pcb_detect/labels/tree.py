"""The files of a data set, and which of them belong together."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath

from metrology_kit import MetrologyError
from metrology_kit.inputs import in_natural_order
from metrology_kit.outputs import is_result_folder
from metrology_kit.training.runs import RUN

SPLITS = {"train": r"train(ing|val)?", "val": r"val(id|idation)?", "test": r"test(ing)?"}


def split_of(name: str) -> str | None:
    """The split that a folder's or list's name stands for, such as "train2017" or "instances_val"."""
    return next(
        (split for split, word in SPLITS.items() if re.search(rf"(^|[_.-]){word}(\d*$|[_.-])", name, re.I)), None
    )


class Tree:
    """Every file below `root`, but for hidden ones and what this tool wrote."""

    def __init__(self, root: Path) -> None:
        self.root, self.files = root, _files_below(root)
        self._by_stem = defaultdict(list)
        for file in self.files:
            self._by_stem[file.stem.casefold()].append(file)

    def ending_in(self, suffixes: Collection[str]) -> list[Path]:
        return [file for file in self.files if file.suffix.lower() in suffixes]

    def nearest(self, stem: str, suffixes: Collection[str], hint: PurePosixPath | Path) -> Path | None:
        """Of the files with this stem, the one whose folders have most in common with `hint`'s."""
        found = [file for file in self._by_stem[stem.casefold()] if file.suffix.lower() in suffixes]
        likeness = [(len(set(file.parent.parts) & set(hint.parent.parts)), file.name == hint.name) for file in found]
        best = [file for file, each in zip(found, likeness, strict=True) if each == max(likeness)]
        if len(best) > 1:
            raise MetrologyError(f"{hint} might go with {best[0]} or with {best[1]}; rename or remove one")
        return best[0] if best else None

    def split_of(self, *files: Path | None) -> str | None:
        """By the first of `files` whose folders, or whose name if it is JSON, tell."""
        for file in filter(None, files):
            parts: Sequence[str] = file.relative_to(self.root).parts[: None if file.suffix.lower() == ".json" else -1]
            if split := next(filter(None, map(split_of, reversed(parts))), None):
                return split
        return None


def _files_below(folder: Path) -> list[Path]:
    entries = in_natural_order(path for path in folder.iterdir() if path.name[0] != "." and path.name != "__MACOSX")
    below = [path for path in entries if path.is_dir() and not is_result_folder(path) and not (path / RUN).exists()]
    return [path for path in entries if path.is_file()] + [file for path in below for file in _files_below(path)]
