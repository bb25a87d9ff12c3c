"""Public data sets, found through the manifests in `datasets/` and checked by SHA-256."""

import os
import tomllib
from pathlib import Path

import pooch

from benchmarks.parts import Unavailable

MANIFESTS = Path(__file__).parents[1] / "datasets"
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
