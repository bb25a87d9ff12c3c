"""What every Metrology Suite tool needs once: errors, images, batch runs and reports."""

import os

from metrology_kit.errors import MetrologyError

__all__ = ["MetrologyError"]

# onnxruntime reads this as it loads, and otherwise reports on its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
