import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from benchmarks import data, tables
from benchmarks.__main__ import COMMITTED, ROOT, page_of
from benchmarks.accuracy import run_trial
from benchmarks.parts import Method, Scene, Score, Suite, Trial, Unavailable
from benchmarks.records import Results
from benchmarks.suites import load_suite
from psi_core.learned.scores import wrong_percent


def test_the_page_is_what_the_results_give():
    assert (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8") == page_of(COMMITTED)


@pytest.mark.parametrize("name", ["unwrap", "surface", "pdi", "dhm"])
def test_the_committed_accuracy_still_holds(name):
    trial = load_suite(name).trials[0]
    ours = Trial(trial.title, "", trial.scenes, trial.methods[:1], trial.scores)
    committed = {(row.table, row.scene, row.method): row for row in Results.load(COMMITTED / f"{name}.json").scored}
    for row in run_trial(ours, "quick"):
        for score, values in row.values.items():
            assert values[0] <= 1.2 * committed[row.table, row.scene, row.method].values[score][0] + 1e-4


def test_wrong_pixels_forgive_one_constant_and_no_gap():
    truth = np.zeros((10, 10))
    truth[0] = np.nan
    found = np.full((10, 10), 40.0)
    found[1, :6], found[2, :3] = 43.2, np.nan
    assert wrong_percent(found, truth) == pytest.approx(10)


def test_a_missing_peer_is_a_visible_skip():
    methods = [Method("ours", abs), Method("peer", abs, ("no_such_peer",))]
    trial = Trial(
        "T", "", [Scene("s", lambda _: (-3, 1))], methods, [Score("Error", lambda found, truth: found - truth)]
    )
    results = Results("x", "quick", "", {}, list(run_trial(trial, "quick")), [])
    text = tables.section(Suite("x", "X", [trial], []), results)
    assert "| s | 2 | skipped |" in text
    assert "no_such_peer is not installed" in text


@pytest.fixture
def server(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"frames")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/a.bin"
        http.shutdown()


def test_a_download_is_checked_against_its_manifest(server, tmp_path, monkeypatch):
    monkeypatch.delenv(data.VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(data.pooch, "os_cache", lambda _: tmp_path / "cache")
    for name, content in ("good", b"frames"), ("changed", b"other"):
        checksum = hashlib.sha256(content).hexdigest()
        (tmp_path / f"{name}.toml").write_text(
            f'folder = "{name}"\n[[files]]\nname = "a.bin"\nurl = "{server}"\nsha256 = "{checksum}"'
        )
    assert (data.fetch("good", tmp_path) / "a.bin").read_bytes() == b"frames"
    with pytest.raises(Unavailable, match="could not be downloaded"):
        data.fetch("changed", tmp_path)
