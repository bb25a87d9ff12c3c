"""From a hologram to the complex field that one sideband carries."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import fft

from metrology_kit.arrays import Array, Floats
from psi_core.bands import banded, over_bands
from psi_core.phase.angles import exp_i

SOFT_EDGE = 0.12
"""The window falls from 1 to 0 within this share of its radius, either side of it."""
LEAST_SPREAD = 0.004
"""A carrier that changes by less across the picture counts as even."""


@dataclass(frozen=True)
class Sideband:
    """Where it lies in the spectrum, in cycles per pixel."""

    carrier: tuple[float, float]
    """Down the rows and along the columns, in the middle of the picture."""
    bandwidth: float
    """The radius that is kept round the carrier."""
    chirp: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The carrier's change per pixel: of its first part downwards, of either part the other way, and of its second
    part to the right. It is 0 in a telecentric microscope."""

    def spread(self, shape: tuple[int, ...]) -> Floats:
        """How far the carrier strays along each axis."""
        return np.asarray(np.abs([self.chirp[:2], self.chirp[1:]]) @ np.array(shape) / 2)

    def mirrored(self) -> "Sideband":
        """The other one, which carries the same field with the opposite phase."""
        (down, across), (first, second, third) = self.carrier, self.chirp
        return replace(self, carrier=(-down, -across), chirp=(-first, -second, -third))


@dataclass(frozen=True)
class Demodulator:
    """For holograms of one shape. The native grid has one sample for each `stride` by `stride` of their pixels."""

    sideband: Sideband
    shape: tuple[int, int]

    @cached_property
    def stride(self) -> int:
        return max(int(0.5 / (self.sideband.bandwidth * (1 + SOFT_EDGE))), 1)

    @cached_property
    def native_shape(self) -> tuple[int, int]:
        return -(-self.shape[0] // self.stride), -(-self.shape[1] // self.stride)

    @property
    def kept_carrier(self) -> Floats:
        """The nearest whole bin's frequency, which is what is taken off."""
        return np.asarray(np.rint(np.multiply(self.sideband.carrier, self._padded)) / self._padded)

    def spectrum(self, hologram: Array) -> Array:
        """The windowed sideband, with the carrier at index 0."""
        (rows, columns), (height, width) = self._bins, self._padded
        level, flattener = np.float32(hologram[::7, ::5].mean()), self._flattener
        kept = np.zeros((height, len(columns)), np.complex64)
        folded, mirrored = (
            np.minimum(columns, width - columns),
            np.where(columns > width // 2, -1, 1).astype(np.float32),
        )

        def transform_rows(band: slice) -> None:
            picture = np.zeros((band.stop - band.start, width), np.float32)
            np.subtract(hologram[band], level, out=picture[:, : self.shape[1]])
            if flattener is None:
                # A real row's negative frequencies mirror its positive ones.
                fft.rfft(picture).take(folded, 1, kept[band], "clip").imag *= mirrored
            else:
                fft.fft(picture * flattener[band], overwrite_x=True).take(columns, 1, kept[band], "clip")

        over_bands(transform_rows, self.shape, 64, heavy=True)
        return np.asarray(fft.fft(kept, axis=0, workers=cv2.getNumThreads(), overwrite_x=True)[rows] * self._window)

    def field(self, spectrum: Array, *, native: bool) -> Array:
        """On the native grid or the hologram's own. Its modulus is the fringes' amplitude."""
        stride, shape = (self.stride, self.native_shape) if native else (1, self.shape)
        if native:
            placed = spectrum * self._centring
        else:
            placed = np.zeros(self._padded, np.complex64)
            placed[np.ix_(*self._offsets)] = spectrum
        field = fft.ifft2(placed, norm="forward", workers=cv2.getNumThreads(), overwrite_x=True)
        down, across = (self._edge_gain(length, stride, count) for length, count in zip(self.shape, shape, strict=True))
        return banded(lambda band: field[band, : shape[1]] * (down[band, None] * across), shape, np.complex64)

    def enlarged(self, native: Floats) -> Floats:
        """A map on the native grid, interpolated to the hologram's."""
        larger = cv2.resize(native, None, fx=self.stride, fy=self.stride, interpolation=cv2.INTER_CUBIC)
        return np.asarray(larger[: self.shape[0], : self.shape[1]])

    def _edge_gain(self, length: int, stride: int, count: int) -> Floats:
        """Near the border, a part of the window's footprint lies beyond the picture."""
        place = stride * np.arange(count) + stride / 2
        inward = np.maximum(np.minimum(place, length - place), 0)
        return np.asarray(1 / np.minimum(0.5 + 1.5 * self.sideband.bandwidth * inward, 1), np.float32)

    @cached_property
    def _offsets(self) -> list[Array]:
        """Of the kept bins from the carrier's. The grid has a margin, so that opposite borders do not mix."""
        sides = (fft.next_fast_len(side + 8, real=True) for side in self.native_shape)
        return [np.rint(fft.fftfreq(side, 1 / side)).astype(int) for side in sides]

    @cached_property
    def _padded(self) -> tuple[int, int]:
        return self.stride * len(self._offsets[0]), self.stride * len(self._offsets[1])

    @cached_property
    def _bins(self) -> list[Array]:
        parts = zip(self._offsets, self.sideband.carrier, self._padded, strict=True)
        return [(offsets + round(carrier * side)) % side for offsets, carrier, side in parts]

    @cached_property
    def _window(self) -> Floats:
        parts = zip(self._offsets, self._padded, strict=True)
        down, across = ((offsets / side / self.sideband.bandwidth).astype(np.float32) ** 2 for offsets, side in parts)

        def rows(band: slice) -> Floats:
            beyond = (np.sqrt(np.add.outer(down[band], across)) - 1) / SOFT_EDGE
            return np.asarray((1 - np.sin(np.pi / 2 * beyond.clip(-1, 1))) / float(np.prod(self._padded)))

        return banded(rows, (len(down), len(across)))

    @cached_property
    def _centring(self) -> Array:
        """Puts each native sample in the middle of its pixels."""
        parts = zip(self._offsets, self._padded, strict=True)
        down, across = (np.exp(1j * np.pi * (self.stride - 1) * offsets / side) for offsets, side in parts)
        return np.outer(down.astype(np.complex64), across.astype(np.complex64))

    @cached_property
    def _flattener(self) -> Array | None:
        """Takes the chirp out, which gathers a spread sideband into one place."""
        if self.sideband.spread(self.shape).max() < LEAST_SPREAD:
            return None
        y, x = np.arange(self.shape[0])[:, None] - self.shape[0] / 2, np.arange(self._padded[1]) - self.shape[1] / 2
        first, second, third = self.sideband.chirp

        def rows(band: slice) -> Array:
            cycles = first / 2 * y[band] ** 2 + (third / 2 * x + second * y[band]) * x
            return exp_i((2 * np.pi * (np.rint(cycles) - cycles)).astype(np.float32))

        return banded(rows, (len(y), len(x)), np.complex64)
