"""The same board, photographed again."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Array, Floats


@dataclass(frozen=True)
class Exposure:
    """How a second photo differs from the first. The defaults change nothing."""

    shift_px: tuple[float, float] = (0.0, 0.0)
    """To the right and down."""
    rotation_deg: float = 0.0
    perspective: tuple[float, float] = (0.0, 0.0)
    """How much the magnification changes from the centre to the right and bottom edge."""
    gains: tuple[float, float, float] = (1.0, 1.0, 1.0)
    shading: tuple[float, float] = (0.0, 0.0)
    """How much the light changes, likewise."""
    blur_px: float = 0.0
    noise: float = 0.0
    """Standard deviation, in grey levels."""
    jpeg_quality: int | None = None

    @classmethod
    def random(cls, rng: Generator) -> "Exposure":
        """Up to: 30 px of shift, 2 degrees, gains of 0.6 to 1.5, 1.5 px of blur, 5 levels of noise, JPEG quality 80."""

        def pair(limit: float) -> tuple[float, float]:
            return rng.uniform(-limit, limit), rng.uniform(-limit, limit)

        red, green, blue = rng.uniform(0.6, 1.5, 3).tolist()
        return cls(
            pair(30), rng.uniform(-2, 2), pair(0.004), (red, green, blue), pair(0.1),
            rng.uniform(0, 1.5), rng.uniform(0, 5), int(rng.integers(80, 96)),
        )  # fmt: skip

    def homography(self, shape: tuple[int, ...]) -> Floats:
        """From (column, row) in the first photo to the second."""
        centre, angle = np.array([shape[1] - 1, shape[0] - 1]) / 2, np.radians(self.rotation_deg)
        turn, before, after = np.eye(3), np.eye(3), np.eye(3)
        turn[:2, :2] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        turn[2, :2] = -np.array(self.perspective) / centre
        before[:2, 2], after[:2, 2] = -centre, centre + self.shift_px
        return np.asarray(after @ turn @ before)

    def apply(self, image: Array, rng: Generator) -> Array:
        """Of an 8-bit RGB picture."""
        if any((*self.shift_px, self.rotation_deg, *self.perspective)):
            image = cv2.warpPerspective(
                image, self.homography(image.shape), image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
            )
        light = cv2.transform(image.astype(np.float32), np.diag(self.gains))
        if any(self.shading):
            down, across = (
                np.linspace(-slope, slope, side, dtype=np.float32)
                for slope, side in zip(self.shading[::-1], image.shape, strict=False)
            )
            light *= (1 + down[:, None] + across)[..., None]
        if self.blur_px:
            light = cv2.GaussianBlur(light, (0, 0), self.blur_px)
        if self.noise:
            light += np.float32(self.noise) * rng.standard_normal(light.shape, np.float32)
        image = cv2.convertScaleAbs(np.maximum(light, 0))
        if self.jpeg_quality is None:
            return image
        encoded = cv2.imencode(
            ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality]
        )[1]
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))

    def move(self, boxes: Floats, shape: tuple[int, ...]) -> Floats:
        """Where boxes (x0, y0, x1, y1) of the first photo lie in the second, keeping their size."""
        centres = np.column_stack([(boxes[:, :2] + boxes[:, 2:] - 1) / 2, np.ones(len(boxes))])
        moved = centres @ self.homography(shape).T
        return np.asarray(boxes + np.tile(moved[:, :2] / moved[:, 2:] - centres[:, :2], 2))


def recolour(image: Array, hue_deg: float, brightness: float = 1.0) -> Array:
    """Give the solder mask another hue and brightness. Pads and silkscreen, which have little colour, stay."""
    hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL))
    turned = cv2.cvtColor(
        cv2.merge([hue + np.uint8(round(hue_deg * 256 / 360) % 256), saturation, value]), cv2.COLOR_HSV2RGB_FULL
    )
    share = np.clip((saturation.astype(np.float32) - 60) / 80, 0, 1)
    return np.asarray(cv2.blendLinear(cv2.convertScaleAbs(turned, alpha=brightness), image, share, 1 - share))
