"""What a suite is made of. Scenes, methods and scores know each other only by their types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from zlib import crc32

import numpy as np
from matplotlib.axes import Axes
from numpy.random import Generator

Given = TypeVar("Given")
Truth = TypeVar("Truth")
Found = TypeVar("Found")

Effort: TypeAlias = Literal["quick", "usual", "full"]

ROOT = Path(__file__).parents[1]
MODELS = ROOT / "build" / "models"
"""Where `nox -s train` writes."""
EQUAL_COMPUTE = (
    "A network marked *20 min* had that long on one core, on the same data. None of those has converged, so their "
    "order shows how fast each learns, and we claim no win over any."
)
TEST_SEED = 20_270_101
"""Training and tuning never use it."""


class Unavailable(Exception):
    """A peer or a data set is missing. Its rows are shown as skipped, with this reason."""


@dataclass(frozen=True)
class Scene(Generic[Given, Truth]):
    name: str
    make: Callable[[Generator], tuple[Given, Truth]]

    def case(self, index: int) -> tuple[Given, Truth]:
        return self.make(np.random.default_rng([TEST_SEED, crc32(self.name.encode()), index]))


@dataclass(frozen=True)
class Method(Generic[Given, Found]):
    name: str
    run: Callable[[Given], Found]
    needs: tuple[str | Path, ...] = ()
    """Modules that it imports, or the folders of those that are installed apart."""
    model: Path | None = None
    """The folder of its network, if it has one."""
    once: bool = False
    """It takes many seconds, so a race times one call, with no warm-up."""

    @property
    def recorded(self) -> bool:
        """Its weights are not in the repository. Where it cannot run, its committed rows are shown."""
        return self.model is not None and self.model.parent == MODELS

    def check(self) -> None:
        found = {Path(each).name: each.exists() if isinstance(each, Path) else find_spec(each) for each in self.needs}
        if missing := [name for name, there in found.items() if not there]:
            raise Unavailable(f"{', '.join(missing)} is not installed")
        if self.model is not None and not (self.model / "model.json").is_file():
            raise Unavailable(f"`nox -s train -- {self.model.name}` has not been run")


@dataclass(frozen=True)
class Score(Generic[Found, Truth]):
    name: str
    """With its unit."""
    of: Callable[[Found, Truth], float]
    style: str = ".3g"
    better: Literal["lower", "higher"] | None = None
    """For `--compare`. None if neither is."""


@dataclass(frozen=True)
class Sweep:
    """A plot of the first score against what changes from each of the first scenes to the next."""

    label: str
    values: Sequence[float]
    scale: str = "linear"
    """Of both axes, as matplotlib names it."""


@dataclass(frozen=True)
class Gallery(Generic[Given, Found, Truth]):
    """The methods' outputs side by side, on one scene's first case."""

    scene: str
    caption: str
    show_given: Callable[[Axes, Given, Truth], object]
    show_found: Callable[[Axes, Given, Found, Truth], object]


@dataclass(frozen=True)
class Trial(Generic[Given, Found, Truth]):
    """Accuracy: every method on the same cases of every scene."""

    title: str
    about: str
    scenes: Sequence[Scene[Given, Truth]]
    methods: Sequence[Method[Given, Found]]
    scores: Sequence[Score[Found, Truth]]
    cases: int = 1
    """At full effort."""
    slow: bool = False
    """A quick run leaves it out."""
    quoted: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """Published figures, by scene and method."""
    sweep: Sweep | None = None
    gallery: Gallery[Given, Found, Truth] | None = None

    def count(self, effort: Effort) -> int:
        return {"quick": 1 - self.slow, "usual": -(-self.cases // 8), "full": self.cases}[effort]


@dataclass(frozen=True)
class Heat(Generic[Given]):
    """One input, timed side by side. The first method is ours."""

    scene: Scene[Given, Any]
    methods: Sequence[Method[Given, Any]]
    larger: Scene[Given, Any] | None = None
    """The same at a size that tests how our time and memory grow."""
    smaller: Scene[Given, Any] | None = None


@dataclass(frozen=True)
class Race:
    title: str
    about: str
    heats: Sequence[Heat[Any]]
    weighed: bool = False
    """Measure every method's peak memory, and not only ours on the larger input."""
    slow: bool = False
    """A quick run leaves it out."""


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    trials: Sequence[Trial[Any, Any, Any]]
    races: Sequence[Race]
