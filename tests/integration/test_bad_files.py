"""Every command on files that are damaged, or that hold nothing to measure."""

import struct
import zlib
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from tests.commands import invoke

COMMANDS = [
    "psi_core measure -w 633 --carrier",
    "psi_core analyze --unit nm",
    "psi_core unwrap",
    "pdi_unwrap unwrap --denoise",
    "dhm_unwrap reconstruct --separate",
    "pcb_detect detect",
    "ct_quadric interface --spacing-mm 1",
    "ct_quadric feature --spacing-mm 1 --shape cylinder --near-mm 0,0,0",
    "ct_quadric fit --shape sphere",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each file is alone in its folder, and so is one input. Those below `broken` cannot be read."""
    root, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)

    def path(group, name):
        (place := root / group / name.replace(".", " ")).mkdir(parents=True)
        return place / name

    picture = rng.integers(0, 255, (64, 80), np.uint8)
    for ending in "png", "jpg", "bmp", "tif", "npy":
        whole = path("odd", f"noise.{ending}")
        np.save(whole, picture) if ending == "npy" else Image.fromarray(picture).save(whole)
        for name, content in {
            "empty": b"",
            "cut": whole.read_bytes()[:900],
            "stub": whole.read_bytes()[:12],
            "text": b"<html>",
        }.items():
            path("broken", f"{name}.{ending.upper()}").write_bytes(content)
    for ending in "dat", "datx", "h5", "int", "asc", "npz", "zip", "dcm", "nrrd", "mhd", "csv":
        path("broken", f"empty.{ending}").touch()
        path("broken", f"junk.{ending}").write_bytes(rng.bytes(2000))
    np.save(path("broken", "pickle.npy"), np.array([{}], object))
    np.save(path("broken", "complex.npy"), np.ones((40, 40), complex))
    header = b"IHDR" + struct.pack(">IIBBBBB", 10**6, 10**6, 8, 0, 0, 0, 0)
    chunks = b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in (header, b"IDAT")
    )
    path("broken", "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    for shape in (1, 1), (1, 90), (3, 3), (0, 3), (40, 40), (6, 40, 40):
        for value in 0, np.nan, np.inf, 1e300:
            np.save(path("odd", f"{value} {shape}.npy"), np.full(shape, value, float))
    tifffile.imwrite(path("odd", "四维.tif"), rng.random((2, 5, 20, 20), np.float32), photometric="minisblack")
    return root


@pytest.mark.parametrize("command", COMMANDS)
def test_each_file_is_measured_or_refused_with_its_cause(command, folder, monkeypatch, tmp_path):
    monkeypatch.chdir(folder)
    package, verb, *options = command.split()
    line = f"{verb} . {' '.join(options)} -o {tmp_path} --no-report --json"
    results = invoke(import_module(f"{package}.cli").app, line, 2)
    assert [(each["name"], each["refusal"]) for each in results if "a fault in" in each.get("refusal", "")] == []
    measured = [each for each in results if "refusal" not in each]
    assert [each["name"] for each in measured if "broken" in Path(each["source"]).parts] == []
    if verb not in ("unwrap", "analyze"):  # for which a flat map is a fair input
        assert [each["name"] for each in measured] == []
