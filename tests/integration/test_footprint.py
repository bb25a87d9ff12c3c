"""What measuring leaves outside its results."""

import os
import subprocess
import sys


def test_a_network_runs_without_onnxruntimes_telemetry(tmp_path):
    """With telemetry on, it stores an identifier for the machine below the home folder."""
    script = "import os, pcb_detect; pcb_detect.Detector.load(); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    bare = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ} | {"HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=bare, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("1\n", "", [])
