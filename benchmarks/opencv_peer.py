"""OpenCV's histogram unwrapping. Its contrib build cannot share a process with ours, so this file runs as a server."""

import atexit
import io
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np

FOLDER = Path(__file__).parents[1] / "build" / "peers" / "opencv"
"""`nox -s benchmark` installs it there."""


def unwrap(wrapped: Any, valid: Any) -> Any:
    server = _server()
    _send(server.stdin, np.stack([np.where(valid, wrapped, 0), valid]).astype(np.float32))
    return np.where(valid, _receive(server.stdout), np.nan)


@cache
def _server() -> Any:
    environment = os.environ | {"PYTHONPATH": str(FOLDER)}
    server = subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    )
    atexit.register(server.communicate)
    return server


def _send(pipe: IO[bytes], values: Any) -> None:
    np.save(content := io.BytesIO(), values)
    pipe.write(content.tell().to_bytes(8) + content.getvalue())
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    size = int.from_bytes(pipe.read(8))
    return np.load(io.BytesIO(pipe.read(size))) if size else None


if __name__ == "__main__":
    import cv2

    while (given := _receive(sys.stdin.buffer)) is not None:
        options = cv2.phase_unwrapping.HistogramPhaseUnwrapping.Params()
        options.height, options.width = given.shape[1:]
        unwrapper = cv2.phase_unwrapping.HistogramPhaseUnwrapping.create(options)
        _send(sys.stdout.buffer, unwrapper.unwrapPhaseMap(given[0], shadowMask=255 * given[1].astype(np.uint8)))
