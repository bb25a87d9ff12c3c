"""What a suite is made of. Scenes, methods and scores know each other only by their types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from zlib import crc32

import numpy as np
from numpy.random import Generator

Given = TypeVar("Given")
Truth = TypeVar("Truth")
Found = TypeVar("Found")

Effort: TypeAlias = Literal["quick", "usual", "full"]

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
    needs: tuple[str, ...] = ()
    """Modules that it imports."""
    recorded: bool = False
    """Its weights are not in the repository. Where it cannot run, its committed rows are shown."""

    def check(self) -> None:
        if missing := [module for module in self.needs if find_spec(module) is None]:
            raise Unavailable(f"{', '.join(missing)} is not installed")


@dataclass(frozen=True)
class Score(Generic[Found, Truth]):
    name: str
    """With its unit."""
    of: Callable[[Found, Truth], float]
    style: str = ".3g"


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

    def count(self, effort: Effort) -> int:
        return {"quick": 1, "usual": -(-self.cases // 4), "full": self.cases}[effort]


@dataclass(frozen=True)
class Heat(Generic[Given]):
    """One input, timed side by side. The first method is ours."""

    scene: Scene[Given, Any]
    methods: Sequence[Method[Given, Any]]
    larger: Scene[Given, Any] | None = None
    """The same at a size that tests how our time and memory grow."""


@dataclass(frozen=True)
class Race:
    title: str
    about: str
    heats: Sequence[Heat[Any]]


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    trials: Sequence[Trial[Any, Any, Any]]
    races: Sequence[Race]
