"""Public data sets, found through the manifests in `datasets/` and checked by SHA-256."""

import os
import shutil
import tomllib
from pathlib import Path

import pooch

from benchmarks.parts import ROOT, Unavailable
from metrology_kit.outputs import staging

MANIFESTS = ROOT / "datasets"
PKU_SPLITS = tomllib.loads((MANIFESTS / "pku.toml").read_text(encoding="utf-8"))["splits"]
VARIABLE = "METROLOGY_DATA"


def fetch(name: str, manifests: Path = MANIFESTS) -> Path:
    """The data set's folder: below the one that METROLOGY_DATA names, or else downloaded to the user's cache."""
    manifest = tomllib.loads((manifests / f"{name}.toml").read_text(encoding="utf-8"))
    given = os.environ.get(VARIABLE)
    folder = Path(given or pooch.os_cache("metrology-suite"), manifest["folder"])
    for file in manifest["files"]:
        path = folder / file["name"]
        if given and not (path.is_file() and pooch.file_hash(path) == file["sha256"]):
            raise Unavailable(f"{name}: {file['name']} is missing or changed in {VARIABLE}")
        try:
            pooch.retrieve(file["url"], file["sha256"], path.name, path.parent)
        except (OSError, ValueError) as error:
            raise Unavailable(f"{name} could not be downloaded ({type(error).__name__})") from error
    return folder


def pku() -> Path:
    return _own_copy("METROLOGY_PKU", "pku")


def deeppcb() -> Path:
    return _own_copy("METROLOGY_DEEPPCB", "deeppcb")


def pku_split(name: str) -> set[str]:
    """The stems of the pictures in test_seen or test_unseen."""
    return {f"{group}_{number:02}" for group, numbers in PKU_SPLITS[name].items() for number in numbers}


def pku_list(without: tuple[str, ...] = ()) -> Path:
    """A list of the training pictures but for these boards', beside a copy of the set."""
    folder, boards, tested = (
        ROOT / "build" / "pku",
        set(PKU_SPLITS["train_boards"]) - set(without),
        pku_split("test_seen"),
    )
    stems = sorted(path.stem for path in (pku() / "Annotations").rglob("*.xml"))
    if not folder.exists():
        with staging(folder) as scratch:
            for part in "images", "Annotations":
                shutil.copytree(pku() / part, scratch / part, copy_function=shutil.copyfile)
            scratch.rename(folder)
    listing = folder / f"{'-'.join(['train', *without])}.txt"
    listing.write_text(
        "".join(f"{stem}\n" for stem in stems if stem[:2] in boards and stem not in tested), encoding="utf-8"
    )
    return listing


def _own_copy(variable: str, name: str) -> Path:
    if not os.environ.get(variable):
        raise Unavailable(f"{variable} does not name your copy of the data set (see datasets/{name}.toml)")
    return Path(os.environ[variable])
