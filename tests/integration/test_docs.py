"""The manual's examples, run on simulated files with the names that it uses."""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from typer.testing import CliRunner

import psi_core.unwrapping
from metrology_sim import cells, holograms
from metrology_sim.noise import wrap
from tests.boards import photo, write_voc
from tests.mirrors import disc_map, mirror, write_pairs
from tests.volumes import cap, crucible, save_stack, solid

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("packages/**/README.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
APPS = {
    name: import_module(f"{name.replace('-', '_')}.cli").app
    for name in ("psi-core", "pdi-unwrap", "dhm-unwrap", "pcb-detect", "ct-quadric")
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True)) and words[0] in APPS]


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, folder in enumerate(["frames", "reference", "runs/1", "runs/2"]):
        Path(folder).mkdir(parents=True)
        for number, frame in enumerate(mirror(side=128, seed=seed).frames):
            Image.fromarray(frame).save(f"{folder}/{number}.png")
    Image.fromarray(mirror(frames=1, tilt=(80, 10)).frames[0]).save("tilted.png")
    psi_core.write_zygo_dat("flat.dat", psi_core.HeightMap(disc_map({(2, 2): 9})[0], 632.8))
    np.save("wrapped.npy", wrap(mirror().phase))
    write_pairs(Path("pairs"))
    rng = np.random.default_rng(0)
    hologram = holograms.record(
        cells.specimen((200, 240), rng, count=3, radius_px=(15, 22)).phase, holograms.Microscope(), rng
    )
    tifffile.imwrite("hologram.tif", hologram)
    tifffile.imwrite("series.tif", np.stack([hologram] * 2))
    save_stack("scan.tif", crucible([cap()]))
    save_stack("part.tif", solid(lambda points: np.linalg.norm(points - 11, axis=-1) - 5), (0.5, 0.5, 0.5))
    np.savetxt("points.csv", [(np.cos(turn), np.sin(turn), turn % 3) for turn in range(40)], delimiter=",")
    write_voc(Path("labelled"), 3)
    Path("boards").mkdir()
    for name, defects in ("board.jpg", 3), ("boards/1.jpg", 3), ("good.jpg", 0):
        Image.fromarray(photo(defects=defects).image).save(name)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) or blocks(page, "python")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_examples_run(page, users_files):
    for program, *arguments in commands(page):
        if arguments[0] == "train":
            arguments += ["--steps", "1"]
        result = CliRunner().invoke(APPS[program], arguments, catch_exceptions=False)
        assert result.exit_code == 0, (arguments, result.output)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@every_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstring_examples():
    assert doctest.testmod(psi_core.unwrapping) == (0, 2)
