import hashlib
import re
import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from benchmarks import data, tables
from benchmarks.__main__ import COMMITTED, ROOT, page_of
from benchmarks.accuracy import losses, run_trial
from benchmarks.journal import Journal
from benchmarks.parts import Method, Scene, Score, Suite, Trial, Unavailable
from benchmarks.records import Results, Scored
from benchmarks.suites import NAMES, load_suite
from psi_core.learned.scores import wrong_percent


def test_the_page_is_what_the_results_give():
    assert (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8") == page_of(COMMITTED)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "scaling"])
def test_the_committed_accuracy_still_holds(name):
    suite, committed = load_suite(name), Results.load(COMMITTED / f"{name}.json").scored
    rows = list(run_trial(replace(suite.trials[0], methods=suite.trials[0].methods[:1]), "quick", Journal()))
    assert rows
    assert {(row.table, row.scene, row.method) for row in rows} <= {
        (row.table, row.scene, row.method) for row in committed
    }
    assert list(losses(suite, rows, committed)) == []


@pytest.mark.parametrize(("better", "worse"), [("lower", 1.2), ("higher", 0.8)])
def test_a_loss_of_accuracy_is_flagged(better, worse):
    def rows(*values):
        return [Scored("T", "s", "m", {"Score": list(values)})]

    suite = Suite("x", "X", [Trial("T", "", [], [], [Score("Score", None, ".3f", better)])], [])
    flagged = [len(list(losses(suite, rows(value), rows(1.0, 1.1, 0.9)))) for value in (worse, 1.0, 2 - worse)]
    assert flagged == [1, 0, 0]


def test_an_interrupted_run_resumes(tmp_path):
    def method(given):
        calls.append(given)
        return sys.exit() if len(calls) == 3 else given

    calls, scene = [], Scene("s", lambda rng: (rng.random(), 0))
    trial = Trial("T", "", [scene], [Method("m", method)], [Score("Value", lambda found, _: found)], cases=4)
    with pytest.raises(SystemExit):
        list(run_trial(trial, "full", Journal(tmp_path / "journal")))
    (row,) = run_trial(trial, "full", Journal(tmp_path / "journal"))
    assert (len(calls), row.values["Value"]) == (
        5,
        pytest.approx([scene.case(index)[0] for index in range(4)], abs=1e-6),
    )


def test_the_manuals_own_method_joins_its_table(tmp_path):
    (example,) = re.findall(
        r"^```py\n(.*?)^```", (ROOT / "docs/development.md").read_text(encoding="utf-8"), re.S | re.M
    )
    (tmp_path / "itoh.py").write_text(example)
    options = [
        "unwrap",
        "--quick",
        "--method",
        "Itoh",
        "--table",
        "Against",
        "--add",
        tmp_path / "itoh.py",
        "-o",
        tmp_path,
    ]
    subprocess.run([sys.executable, "-m", "benchmarks", *options], cwd=ROOT, check=True)
    assert "| Wrong pixels (%) | Itoh |\n| --- | --: |\n| clean | 0.000 |" in (tmp_path / "benchmarks.md").read_text(
        "utf-8"
    )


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
    results = Results("x", "quick", "", {}, list(run_trial(trial, "quick", Journal())), [])
    text = tables.section(Suite("x", "X", [trial], []), results, ROOT)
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
