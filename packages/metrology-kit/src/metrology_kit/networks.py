"""Running ONNX models. This needs the `onnx` extra."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import cv2
import onnxruntime

from metrology_kit.arrays import Array
from metrology_kit.errors import reading

Given = TypeVar("Given")
Found = TypeVar("Found")

PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")

onnxruntime.disable_telemetry_events()  # for a program that loaded it before this package


def has_cuda() -> bool:
    return PROVIDERS[0] in onnxruntime.get_available_providers()


def two_at_once(run: Callable[[Given], Found], inputs: Iterable[Given]) -> Iterator[Found]:
    """In order. A network, like OpenCV, has serial parts, and a second call fills the cores meanwhile."""
    with ThreadPoolExecutor(min(cv2.getNumThreads(), 2)) as pool:
        yield from pool.map(run, inputs)


class Network:
    """A model with one input, on CUDA where onnxruntime has it. Several threads may call it at once."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cv2.getNumThreads()  # which a batch lowers
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        available = [name for name in PROVIDERS if name in onnxruntime.get_available_providers()]
        with reading(path, "an ONNX model"):
            content = path.read_bytes()
            self._session = onnxruntime.InferenceSession(content, options, available)
        self.sha256 = hashlib.sha256(content).hexdigest()

    def __call__(self, given: Array) -> list[Array]:
        return list(self._session.run(None, {self._session.get_inputs()[0].name: given}))
