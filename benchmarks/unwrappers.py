"""Classical unwrappers as methods, ours and the peers', and the scores of a phase."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft

import psi_core
from benchmarks import opencv_peer
from benchmarks.parts import MODELS, Gallery, Method, Scene, Score
from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.models import Shelf
from psi_core.denoising import denoised
from psi_core.learned.scores import errors, rmse, wrong_percent
from psi_core.learned.slopes import Network

COHERENCE = 0.7


class Wrapped(NamedTuple):
    phase: Floats
    valid: Mask | None = None


def spoiled(
    name: str, surface: Callable[[Generator], Floats], spoil: Callable[[Floats, Generator], Floats]
) -> Scene[Wrapped, Floats]:
    def make(rng: Generator) -> tuple[Wrapped, Floats]:
        truth = surface(rng)
        return Wrapped(spoil(truth, rng)), truth

    return Scene(name, make)


def ssim(found: Floats, truth: Floats) -> float:
    """scikit-image's, on the truth's range."""
    from skimage.metrics import structural_similarity

    level = truth + errors(found, truth).reshape(truth.shape)
    return float(structural_similarity(truth, level, data_range=np.ptp(truth)))


def error_gallery(scene: str, limit: float) -> Gallery[Wrapped, Floats, Floats]:
    def show(axes: Axes, _: Wrapped, found: Floats, truth: Floats) -> None:
        axes.imshow(found - truth - np.nanmedian(found - truth), "coolwarm", vmin=-limit, vmax=limit)

    caption = f"The first case of *{scene}*, and each method's error, from -{limit:g} rad (blue) to {limit:g} (red)."
    return Gallery(scene, caption, lambda axes, given, _: axes.imshow(given.phase, "twilight"), show)


def baseline(name: str, folder: str, run: Callable[[Network, Floats, Mask], Floats]) -> Method[Wrapped, Floats]:
    return Method(
        name,
        lambda given: run(BASELINES.load(MODELS / folder).network, given.phase, np.isfinite(given.phase)),
        model=MODELS / folder,
    )


def ours(method: str) -> Method[Wrapped, Floats]:
    name = "psi-core" if method == "auto" else method
    return Method(name, lambda given: psi_core.unwrap(given.phase, valid=given.valid, method=method))


def scikit_image(given: Wrapped) -> Floats:
    from skimage.restoration import unwrap_phase

    masked = given.phase if given.valid is None else np.ma.array(given.phase, mask=~given.valid)
    return np.asarray(np.ma.filled(unwrap_phase(masked, rng=0), np.nan))


def _median_filtered(given: Wrapped) -> Floats:
    cosine, sine = (cv2.medianBlur(part(given.phase).astype(np.float32), 5) for part in (np.cos, np.sin))
    return scikit_image(Wrapped(np.arctan2(sine, cosine)))


def _fourier_filtered(given: Wrapped) -> Floats:
    """Windowed Fourier filtering (Kemao, Applied Optics 43, 2004), with a threshold from the noise floor."""
    side, hop = 24, 3
    taper = np.outer(*[np.exp(-((np.arange(side) - side / 2 + 0.5) ** 2) / (2 * 4.0**2))] * 2).astype(np.float32)
    field = np.pad(np.exp(1j * given.phase).astype(np.complex64), side)
    spectra = fft.fft2(sliding_window_view(field, (side, side))[::hop, ::hop] * taper)
    power = np.abs(spectra) ** 2
    patches, total = fft.ifft2(spectra * (power > 7 * np.median(power[::5, ::5]))) * taper, np.zeros_like(field)
    for row, column in np.ndindex(side, side):
        total[row::hop, column::hop][: patches.shape[0], : patches.shape[1]] += patches[:, :, row, column]
    return psi_core.unwrap(np.angle(total[side:-side, side:-side]))


def _flow_denoised(given: Wrapped) -> Floats:
    return denoised(given.phase, np.isfinite(given.phase), psi_core.unwrap(given.phase))


def _opencv(given: Wrapped) -> Floats:
    return np.asarray(opencv_peer.unwrap(given.phase, np.isfinite(given.phase) if given.valid is None else given.valid))


def _interferogram(given: Wrapped) -> tuple[Array, Floats]:
    return np.exp(1j * given.phase.astype(np.float32)), np.full(given.phase.shape, COHERENCE, np.float32)


def _whirlwind(given: Wrapped) -> Floats:
    import whirlwind

    return np.asarray(whirlwind.unwrap(*_interferogram(given), 1.0, given.valid)[0])


def _snaphu(given: Wrapped) -> Floats:
    import snaphu

    with _silenced():
        return np.asarray(snaphu.unwrap(*_interferogram(given), 1.0, mask=given.valid)[0])


@contextmanager
def _silenced() -> Iterator[None]:
    """SNAPHU is a program of its own, which logs to our standard output."""
    sys.stdout.flush()
    kept, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
        os.close(nowhere)


SCIKIT_IMAGE = Method("scikit-image", scikit_image, ("skimage",))
OPENCV = Method("OpenCV", _opencv, (opencv_peer.FOLDER,))
WHIRLWIND = Method("whirlwind", _whirlwind, ("whirlwind",))
SNAPHU = Method("SNAPHU", _snaphu, ("snaphu",), once=True)
MEDIAN_FILTERED = Method("median filter + scikit-image", _median_filtered, ("skimage",))
FOURIER_FILTERED = Method("windowed Fourier filter + psi-core", _fourier_filtered)
FLOW_DENOISED = Method("psi-core + denoising, no network", _flow_denoised)

BASELINES = Shelf("benchmarks", ("unet", "deeplab", "dlpu"), MODELS)

WRONG = Score("Wrong pixels (%)", wrong_percent, ".3f", "lower")
RMSE = Score("RMSE (rad)", rmse, ".4f", "lower")
SSIM = Score("SSIM", ssim, ".4f", "higher")
