"""What turns pixels and radians into physical units. Nothing is assumed."""

from dataclasses import dataclass, fields

from metrology_kit import MetrologyError
from metrology_kit.arrays import positive


@dataclass(frozen=True)
class Optics:
    wavelength_nm: float | None = None
    sample_pixel_um: float | None = None
    """A pixel's size in the sample. Or give the next two."""
    camera_pixel_um: float | None = None
    magnification: float | None = None
    index_difference: float | None = None
    """The objects' refractive index less the medium's, for thickness and volume."""
    increment_ml_per_g: float = 0.19
    """The rise in refractive index with dry mass."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                positive(field.name, value)
        if self.wavelength_nm is not None and self.wavelength_nm < 100:
            raise MetrologyError(f"wavelength_nm is {self.wavelength_nm}, which is no light; give nanometres")
        if (self.camera_pixel_um is None) != (self.magnification is None):
            raise MetrologyError(
                "the camera's pixel size and the magnification go together; give both, or sample_pixel_um"
            )
        if self.sample_pixel_um and self.magnification:
            raise MetrologyError("give sample_pixel_um, or camera_pixel_um with magnification, but not both")
        if self.pixel_um is not None and self.pixel_um < 1e-3:
            raise MetrologyError(f"a pixel would be {self.pixel_um:.3g} um in the sample; give micrometres")
        if self.index_difference is not None and (self.index_difference >= 1 or not self.wavelength_nm):
            raise MetrologyError(
                "index_difference is the objects' index less the medium's, such as 0.04, and needs wavelength_nm"
            )

    @property
    def pixel_um(self) -> float | None:
        """In the sample."""
        if self.camera_pixel_um and self.magnification:
            return self.camera_pixel_um / self.magnification
        return self.sample_pixel_um

    def needed_for(self, what: str) -> tuple[float, float]:
        """The wavelength and the pixel's size."""
        if self.wavelength_nm is None or self.pixel_um is None:
            raise MetrologyError(
                f"{what} needs wavelength_nm, and sample_pixel_um or camera_pixel_um with magnification"
            )
        return self.wavelength_nm, self.pixel_um
