"""Training and exporting networks. This needs the `train` extra; measuring never imports it."""

from importlib.util import find_spec

from metrology_kit.errors import MetrologyError


def require(package: str, *modules: str) -> None:
    """Refuse, with the way to install them, if torch, mmengine or `modules` are missing."""
    if missing := [name for name in ("torch", "mmengine", "onnx", *modules) if find_spec(name) is None]:
        raise MetrologyError(
            f"training needs {', '.join(missing)}; install {package} with its [train] extra, as its README shows"
        )
