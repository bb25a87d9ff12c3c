"""A package's two networks, the guided one and its paper's, as one way to unwrap."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit.arrays import Floats, Mask
from metrology_kit.models import Shelf
from psi_core.denoising import denoised
from psi_core.learned.guided import unwrap_guided
from psi_core.learned.slopes import Network, predict_slopes
from psi_core.unwrapping import checked

GUIDED = "guided"


@dataclass(frozen=True)
class Family:
    shelf: Shelf
    predict_published: Callable[[Network, Floats, Mask], Floats]
    unwrap_published: Callable[[Network, Floats, Mask], Floats]

    def unwrap(self, wrapped: ArrayLike, valid: ArrayLike | None, denoise: bool, model: str | Path) -> Floats:
        loaded, (phase, usable) = self.shelf.load(model), checked(wrapped, valid)
        if loaded.kind == GUIDED:
            return unwrap_guided(loaded.network, phase, usable, denoise=denoise)
        unwrapped = self.unwrap_published(loaded.network, phase, usable)
        return denoised(phase, usable, unwrapped) if denoise else unwrapped

    def predict(self, wrapped: ArrayLike, valid: ArrayLike | None, model: str | Path) -> Floats:
        loaded, (phase, usable) = self.shelf.load(model), checked(wrapped, valid)
        if loaded.kind == GUIDED:
            return np.where(usable, predict_slopes(loaded.network, phase, usable), np.nan)
        return self.predict_published(loaded.network, phase, usable)
