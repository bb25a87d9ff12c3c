"""The geometry of invalid pixels."""

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask


def outside(valid: Mask) -> Mask:
    """The invalid pixels that reach the border, as opposed to holes."""
    if valid.all():
        return np.zeros(valid.shape, bool)
    framed = np.pad(~valid, 1, constant_values=True).view(np.uint8)
    cv2.floodFill(framed, None, (0, 0), (2,), flags=8)
    return np.asarray(framed[1:-1, 1:-1] == 2)


def closed(valid: Mask) -> Mask:
    """With the gaps of up to four pixels filled."""
    if valid.all():
        return valid
    return np.asarray(cv2.morphologyEx(valid.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)).view(bool))


def cells_touching(pixels: Mask) -> Mask:
    """The cells with a corner in `pixels`, and the last row and column, which lie beyond the border."""
    cells = cv2.dilate(pixels.view(np.uint8), np.ones((2, 2), np.uint8), anchor=(0, 0)).view(bool)
    cells[-1] = cells[:, -1] = True
    return np.asarray(cells)


def extend(values: Floats, valid: Mask) -> Floats:
    """Give each invalid pixel the value of the nearest valid one."""
    if valid.all():
        return values
    _, nearest = cv2.distanceTransformWithLabels(
        (~valid).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest -= 1
    return np.asarray(values[valid][nearest])
