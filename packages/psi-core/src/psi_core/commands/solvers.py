"""An unwrapper as the commands hold it: small enough to send to a worker, and able to say what it is."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from metrology_kit.arrays import Floats, Mask
from metrology_kit.console import result_header
from psi_core.unwrapping import unwrap

SCHEMA = 1


class Solver(Protocol):
    def __call__(self, wrapped: Floats, /, *, valid: Mask | None) -> Floats: ...

    def header(self, command: str) -> dict[str, Any]:
        """The keys that open result.json."""

    @property
    def settings(self) -> Mapping[str, object]: ...


@dataclass(frozen=True)
class Classical:
    method: str = "auto"

    def __call__(self, wrapped: Floats, /, *, valid: Mask | None) -> Floats:
        return unwrap(wrapped, valid=valid, method=self.method)

    def header(self, command: str) -> dict[str, Any]:
        return result_header("psi-core", command, SCHEMA)

    @property
    def settings(self) -> Mapping[str, object]:
        return asdict(self)


@dataclass
class Learned:
    """By a network of `package`. A model that cannot be loaded is refused at once."""

    package: str
    model: str = "guided"
    denoise: bool = False
    folder: Path = field(init=False)
    """The model's, so that a batch is measured anew when it changes."""

    def __post_init__(self) -> None:
        self.folder = self._family.shelf.load(self.model).folder

    def __call__(self, wrapped: Floats, /, *, valid: Mask | None) -> Floats:
        return self._family.unwrap(wrapped, valid, self.denoise, self.model)  # type: ignore[no-any-return]

    def header(self, command: str) -> dict[str, Any]:
        shelf = self._family.shelf
        return result_header(shelf.tool, command, SCHEMA) | {"model_sha256": shelf.load(self.model).network.sha256}

    @property
    def settings(self) -> Mapping[str, object]:
        return {"model": self.model, "denoise": self.denoise}

    @property
    def kind(self) -> str:
        return str(self._family.shelf.load(self.model).kind)

    @property
    def _family(self) -> Any:
        return import_module(f"{self.package}.unwrapping").FAMILY


def describe(settings: Mapping[str, object]) -> str:
    """A solver's settings in words."""
    if "method" in settings:
        return f"method {settings['method']}"
    return f"model {settings['model']}" + ", denoised" * bool(settings["denoise"])
