"""Finding a hologram's sideband: its place, its chirp and its extent."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import fft, ndimage

from dhm_unwrap.demodulation import Demodulator, Sideband
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from psi_core.phase.sideband import Carrier, rising

CELLS = 129
"""Along each side of the coarse spectrum."""
LEAST_PROMINENCE, LEAST_HEIGHT = 6.0, 25.0
"""Of a sideband's power, over the valley on its way to the middle and over the spectrum's median."""
LEAST_SHARE = 1e-3
"""Of the picture's variance."""
WIDEST, NARROWEST = 0.55, 0.2
"""The bandwidth's limits, against the carrier's distance from the nearest other order."""


def find_sideband(hologram: Array, near: Carrier | None = None, bandwidth: float | None = None) -> Sideband:
    """The one at `near`, or else the one whose phase rises to the right, or upwards if the fringes lie flat."""
    power = coarse_spectrum(hologram)
    start = _strongest_lobe(power, hologram.shape) if near is None else near
    wide = Demodulator(Sideband(start, 0.7 * _room(start)), (len(hologram), len(hologram.T)))
    sideband = _follow_fringes(wide, wide.field(wide.spectrum(hologram), native=True))
    if bandwidth is not None:
        return replace(sideband, bandwidth=bandwidth)
    room = max(_room(sideband.carrier) - float(np.hypot(*sideband.spread(hologram.shape))) / 2, 0.02)
    wide = replace(wide, sideband=replace(sideband, bandwidth=WIDEST * room / 0.85))
    return replace(sideband, bandwidth=float(np.clip(_extent(wide, hologram), NARROWEST * room, WIDEST * room)))


def coarse_spectrum(hologram: Array, cells: int = CELLS) -> Floats:
    """Mean power in `cells` by `cells` parts, with frequency 0 in the middle one."""
    picture = hologram.astype(np.float32)
    picture -= picture.mean()
    for axis, side in enumerate(picture.shape):
        inward = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
        picture *= np.expand_dims(np.sin(np.pi / 2 * np.minimum(inward / (0.1 * side), 1)) ** 2, 1 - axis)
    shape = [fft.next_fast_len(max(side, cells), real=True) for side in picture.shape]
    half = np.abs(fft.fftshift(fft.rfft2(picture, shape, workers=cv2.getNumThreads()), 0)) ** 2
    right = cv2.resize(half, (cells, cells), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(np.hstack([right[::-1, ::-1], right]), (cells, cells), interpolation=cv2.INTER_AREA))


def no_carrier(reason: str) -> MetrologyError:
    return MetrologyError(
        f"the picture has no carrier: {reason}. An off-axis hologram has fine, straight fringes all over; "
        "give the camera's own picture, not resized"
    )


def _strongest_lobe(power: Floats, shape: tuple[int, ...]) -> Carrier:
    smooth = ndimage.uniform_filter(power.astype(np.float64), 3 + 2 * (CELLS // min(shape)), mode="wrap")
    middle = CELLS // 2
    peaks = np.argwhere((smooth == ndimage.maximum_filter(smooth, 5, mode="wrap")) & (smooth > 0))
    for peak in sorted(peaks, key=lambda peak: -smooth[*peak])[:60]:
        way = np.rint(np.linspace(peak, middle, CELLS)).astype(int)
        height, valley = smooth[*peak], smooth[*way.T].min()
        if height < LEAST_HEIGHT * np.median(smooth) or height < LEAST_PROMINENCE * valley:
            continue
        labels = ndimage.label(smooth > max(0.1 * height, 2 * valley))[0]
        lobe = labels == labels[*peak]
        if not lobe[middle, middle] and power[lobe].sum() > LEAST_SHARE * power.sum():
            down, across = (np.array(ndimage.center_of_mass(smooth * lobe)) - middle) / CELLS
            return rising((float(down), float(across)))
    raise no_carrier("its spectrum shows no sideband")


def _room(carrier: Carrier) -> float:
    """The distance to the middle of the spectrum, or to the other sideband where that wraps round nearer."""
    twin = (2 * np.array(carrier) + 0.5) % 1 - 0.5
    room = float(min(np.hypot(*carrier), np.hypot(*twin)))
    if room < 0.02:
        raise no_carrier("its fringes are too coarse, or only two pixels apart, so that the sidebands overlap")
    return room


def _follow_fringes(wide: Demodulator, field: Array) -> Sideband:
    """Fit a carrier that changes evenly to the field's local frequencies. Objects are outliers to it."""
    blocks = [int(np.clip(side // 6, 2, 48)) for side in field.shape[::-1]]
    products = field[1:, :-1] * field[:-1, :-1].conj(), field[:-1, 1:] * field[:-1, :-1].conj()
    down, across = (
        cv2.resize(each.view(np.float32).reshape(*each.shape, 2), blocks, interpolation=cv2.INTER_AREA) @ [1, 1j]
        for each in products
    )
    strength = np.sqrt(np.abs(down * across)).ravel()
    if np.percentile(strength, 60) < 0.01 * np.percentile(strength, 99):
        raise no_carrier("only small parts of it have fringes")
    y, x = (((np.indices(down.shape)[axis] + 0.5) / down.shape[axis] - 0.5).ravel() for axis in (0, 1))
    y, x, one, zero = y * wide.shape[0], x * wide.shape[1], np.ones_like(y), np.zeros_like(y)
    design = np.vstack([np.column_stack([one, zero, y, x, zero]), np.column_stack([zero, one, zero, y, x])])
    frequency = np.angle([down, across]).ravel() / (2 * np.pi * wide.stride)
    trust = weight = np.tile(np.minimum(strength / np.median(strength), 1), 2)
    for _ in range(8):
        fit = np.linalg.lstsq(design * weight[:, None], frequency * weight)[0]
        misfit = np.abs(frequency - design @ fit)
        weight = trust / (1 + (misfit / (3 * np.median(misfit) + 1e-9)) ** 2)
    centre = wide.kept_carrier + fit[:2]
    return Sideband((float(centre[0]), float(centre[1])), wide.sideband.bandwidth, tuple(fit[2:].tolist()))


def _extent(wide: Demodulator, hologram: Array) -> float:
    """The radius beyond which the sideband's power is within twice the floor, in the median over directions."""
    spectrum = wide.spectrum(hologram)
    every = 1 + min(spectrum.shape) // 1500
    power = np.abs(spectrum[::every, ::every]) ** 2
    down, across = (fft.fftfreq(side, wide.stride)[::every] for side in spectrum.shape)
    rings, count = 0.85 * wide.sideband.bandwidth, int(np.clip(min(power.shape) // 4, 4, 32))
    ring = (np.hypot(down[:, None], across) / rings * count).astype(int)
    profile = np.array([np.median(power[ring == number]) for number in range(count)])
    lowest = int(profile.argmin())
    return float((np.flatnonzero(profile[: lowest + 1] >= 2 * profile[lowest]).max(initial=0) + 1.5) / count * rings)
