"""Real commands in real processes, under the accidents of a long batch. METROLOGY_BATCH sets the number of files."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from distributed import LocalCluster

from metrology_sim import noise, surfaces

FILES = int(os.environ.get("METROLOGY_BATCH", "60"))
PROGRAMS = Path(sys.executable).parent


def unwrap(output, *options):
    return [PROGRAMS / "psi-core", "unwrap", "maps", "--no-report", "-o", output, *options]


def contents(output):
    return {path.relative_to(output): path.read_bytes() for path in Path(output).rglob("*") if path.is_file()}


def finished(output):
    return len(list(Path(output).glob("[!.]*/result.json")))


def wait_for(output, count, process):
    while finished(output) < count and process.poll() is None:
        time.sleep(0.003)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """Maps of several sizes and formats under repeated names, one in twenty broken."""
    folder, rng = tmp_path_factory.mktemp("night"), np.random.default_rng(0)
    for number in range(FILES):
        path = folder / "maps" / f"批次 {number % 3}" / f"map {number // 3}.{('npy', 'TIF')[number % 2]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        wrapped = noise.gaussian(surfaces.terrain(tuple(rng.integers(300, 500, 2)), rng), rng, snr_db=0)
        (tifffile.imwrite if number % 2 else np.save)(path, wrapped.astype(np.float32))
        if number % 20 == 7:
            path.write_bytes(path.read_bytes()[: number % 3 * 900])
    done = subprocess.run(unwrap("calm"), cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("Refused: "), finished(folder / "calm")) == (
        2,
        FILES // 20,
        FILES * 0.95,
    )
    return folder


@pytest.fixture(autouse=True)
def inside(night, monkeypatch):
    monkeypatch.chdir(night)


def assert_as_if_undisturbed(output):
    ours, calm = contents(output), contents("calm")
    ours[Path("index.html")] = ours[Path("index.html")].replace(f">{output}<".encode(), b">calm<")
    assert ours.keys() == calm.keys()
    assert [name for name in calm if ours[name] != calm[name]] == []


def test_a_batch_that_is_killed_three_times_ends_the_same():
    for share, processes in (0.1, "1"), (0.3, "2"), (0.6, "1"):
        with subprocess.Popen(unwrap("killed", "-j", processes), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
            wait_for("killed", share * FILES, run)
            run.kill()
            run.communicate(timeout=60)  # which its workers would keep open, had they outlived it
    assert finished("killed") < finished("calm")
    last = subprocess.run(unwrap("killed"), capture_output=True, text=True)
    assert (last.returncode, "kept from an earlier run" in last.stdout) == (2, True)
    assert_as_if_undisturbed("killed")


def test_a_batch_on_dask_that_loses_a_worker_ends_the_same(night, monkeypatch):
    monkeypatch.chdir(night.parent)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        monkeypatch.chdir(night)
        with subprocess.Popen(unwrap("dask", "--scheduler", cluster.scheduler_address)) as run:
            wait_for("dask", 0.2 * FILES, run)
            cluster.workers[0].process.process.kill()
            assert finished("dask") < finished("calm")
        assert run.returncode == 2
    assert_as_if_undisturbed("dask")


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_leaves_no_half_written_result():
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    sizes = sorted(path.stat().st_size for path in Path("calm").glob("*/unwrapped.tif"))
    room = sizes[len(sizes) // 2] - 1  # so that one map lacks only its last byte

    done = subprocess.run(unwrap("full"), capture_output=True, text=True, preexec_fn=limit)
    assert (done.returncode, "Traceback" in done.stderr, 0 < finished("full") < finished("calm")) == (2, False, True)
    calm = contents("calm")
    assert all(content == calm[name] for name, content in contents("full").items() if name.parent.name)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_reader_that_leaves_is_no_refusal(options):
    np.save("flat.npy", np.zeros((8, 8)))
    words = [PROGRAMS / "psi-core", "unwrap", "flat.npy", "--no-report", "-o", "piped", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait(), finished("piped")) == (b"", 0, 1)


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    np.save(given := tmp_path / "flat.npy", np.zeros((8, 8)))
    words = [PROGRAMS / "psi-core", "unwrap", given, "--no-report", "--redo", "-o", tmp_path / "results"]
    fresh = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "code")}
    said = [subprocess.run(words, env=fresh, capture_output=True, check=True).stderr for _ in range(2)]
    assert [each.count(b"Compiling") for each in said] == [1, 0]


def test_training_under_torchrun():
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    launch = [PROGRAMS / "torchrun", "--nproc-per-node=2", *meeting, "--no-python"]
    subprocess.run([*launch, PROGRAMS / "pdi-unwrap", "train", "-o", "model", "--steps=2", "--batch=2"], check=True)
    training = json.loads(Path("model/model.json").read_text())["training"]
    assert (training["processes"], training["steps"]) == (2, 2)
