"""A map of heights, with what is known about how it was taken."""

from dataclasses import dataclass

from metrology_kit.arrays import Floats, float_map, positive


@dataclass(frozen=True)
class HeightMap:
    height_nm: Floats
    """(row, column), positive towards the interferometer, NaN where nothing was measured."""
    wavelength_nm: float | None = None
    wedge: float = 0.5
    """Waves of height per fringe."""
    pixel_mm: float | None = None
    sign_known: bool = True
    """False if hills may be holes."""
    origin_px: tuple[int, int] = (0, 0)
    """The camera's row and column of the first pixel, where a file holds a cropped map."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "height_nm", float_map("height_nm", self.height_nm))
        for name in "wavelength_nm", "wedge", "pixel_mm":
            if getattr(self, name) is not None:
                positive(name, getattr(self, name))
