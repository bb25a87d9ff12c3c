"""Cutting a large picture into overlapping tiles of one size."""

from typing import NamedTuple


class Tile(NamedTuple):
    window: tuple[slice, slice]
    """What the network sees. It passes the picture's far edge only if the picture is smaller than a tile."""
    core: tuple[slice, slice]
    """What this tile answers for. The cores cover the picture once, and keep `margin` from the inner edges."""

    @property
    def own(self) -> tuple[slice, slice]:
        """The core, counted from the window's corner."""
        rows, columns = (
            slice(c.start - w.start, c.stop - w.start) for c, w in zip(self.core, self.window, strict=True)
        )
        return rows, columns


def tiles(shape: tuple[int, ...], *, side: int, margin: int, multiple: int) -> list[Tile]:
    """As few tiles as sides of at most `side` allow, each as small as it can be while a `multiple`."""
    down, across = (_cuts(length, side, margin, multiple) for length in shape[:2])
    return [
        Tile((rows, columns), (own_rows, own_columns)) for rows, own_rows in down for columns, own_columns in across
    ]


def _cuts(length: int, side: int, margin: int, multiple: int) -> list[tuple[slice, slice]]:
    count = max(-(-(length - 2 * margin) // (side // multiple * multiple - 2 * margin)), 1)
    size = -(-(length + 2 * margin * (count - 1)) // (count * multiple)) * multiple
    starts = [index * (length - size) // max(count - 1, 1) for index in range(count)]
    seams = [0, *((starts[index] + size + starts[index + 1]) // 2 for index in range(count - 1)), length]
    return [(slice(start, start + size), slice(seams[index], seams[index + 1])) for index, start in enumerate(starts)]
