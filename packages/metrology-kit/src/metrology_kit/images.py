"""Reading pictures at their full depth, and writing calibrated maps."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import BmpImagePlugin, ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin

from metrology_kit.arrays import Array, check_size
from metrology_kit.errors import MetrologyError, reading
from metrology_kit.outputs import array_file

SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg", ".npy")
NO_DATA = 1e30


def read_pages(path: Path) -> Iterator[Array]:
    """Each page in turn: (row, column), or (row, column, 3) RGB. The content decides the format, not the name."""
    with reading(path, "an image"):
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"\x93NUM":
            yield from map(_without_markers, _array_pages(path))
        elif start[:2] in (b"II", b"MM"):
            yield from map(_without_markers, _tiff_pages(path))
        elif start[:2] in DECODERS:
            yield _picture(path, DECODERS[start[:2]])
        else:
            raise MetrologyError(f"{path} is {'no PNG, TIFF, BMP, JPEG or .npy file' if start else 'empty'}")


def read_image(path: Path) -> Array:
    """The one page of a file."""
    pages = read_pages(path)
    first = next(pages, None)
    if first is None or next(pages, None) is not None:
        raise MetrologyError(f"{path} must hold one picture, but has {'none' if first is None else 'several pages'}")
    return first


def has_pages(path: Path) -> bool:
    """Whether it holds several. A damaged file does not, and whoever reads it says what is wrong."""
    if path.suffix.lower() not in (".tif", ".tiff", ".npy"):
        return False
    try:
        return len(list(islice(read_pages(path), 2))) > 1
    except MetrologyError:
        return False


def displayed_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` gives, from the header alone where the format allows."""
    with reading(path, "an image"):
        with path.open("rb") as file:
            decoder = DECODERS.get(file.read(2))
        if decoder is None:
            rows, columns = read_image(path).shape[:2]
            return columns, rows
        with decoder(path) as image:  # type: ignore[call-arg]
            turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            return (image.height, image.width) if turned else (image.width, image.height)


DECODERS: dict[bytes, type[Image.Image]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}


def _picture(path: Path, decoder: type[Image.Image]) -> Array:
    with decoder(path) as image:  # type: ignore[call-arg]
        check_size(path, image.height, image.width)
        if image.format == "PNG" and _deep_colour(path):
            import imagecodecs

            return _without_alpha(imagecodecs.png_decode(path.read_bytes()))
        upright = ImageOps.exif_transpose(image)
        plain = upright.mode in ("L", "LA", "1", "RGB") or upright.mode.startswith("I")
        return _without_alpha(np.asarray(upright if plain else upright.convert("RGBA")))


def _deep_colour(path: Path) -> bool:
    """Pillow cuts these PNGs to 8 bits."""
    with path.open("rb") as file:
        depth, colour_type = file.read(26)[24:]
    return depth == 16 and colour_type != 0


def _without_markers(page: Array) -> Array:
    """Programs mark missing pixels with the largest number that they can write."""
    if page.dtype.kind == "f" and page.itemsize > 2:
        page[np.abs(page) > NO_DATA] = np.nan
    return page


def _without_alpha(page: Array) -> Array:
    if page.ndim == 2:
        return page
    return page[..., :3] if page.shape[2] >= 3 else page[..., 0]


def _array_pages(path: Path) -> Iterator[Array]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    coloured = array.ndim in (3, 4) and array.shape[-1] in (3, 4)
    if array.ndim - coloured not in (2, 3) or array.dtype.kind not in "buif":
        raise MetrologyError(
            f"{path} holds {array.dtype} of shape {array.shape}; it must be real (row, column) or (page, row, column)"
        )
    for page in array if array.ndim - coloured == 3 else [array]:
        check_size(path, *page.shape[:2])
        yield _without_alpha(np.array(page))


def _tiff_pages(path: Path) -> Iterator[Array]:
    with tifffile.TiffFile(path) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        pages = [page for page in pages if not page.is_reduced] or pages
        # tifffile stops quietly at a broken link between pages.
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
            raise MetrologyError(f"{path} is cut short after {len(pages)} pages; save or copy it again")
        for page in pages:
            check_size(path, page.imagelength, page.imagewidth, page.samplesperpixel * page.imagedepth)
            if page.photometric == tifffile.PHOTOMETRIC.PALETTE and not tiff.is_imagej:
                yield page.asrgb(uint8=True)
            elif page.axes == "SYX" and not _is_colour(tiff):
                yield from page.asarray()
            else:
                yield _without_alpha(np.moveaxis(page.asarray(), 0, -1) if page.axes == "SYX" else page.asarray())


def _is_colour(tiff: tifffile.TiffFile) -> bool:
    """tifffile saves a plain stack of three or four frames as the planes of one colour page."""
    return not tiff.is_shaped


def write_stack(path: Path, values: Array, **options: Any) -> None:
    """Grey pages as they are. The options are tifffile's."""
    with array_file(path) as file:
        tifffile.imwrite(file, values, photometric="minisblack", **options)


@contextmanager
def map_writer(
    path: Path, *, unit: str, pixel: tuple[float | None, str] = (None, ""), facts: Mapping[str, object] = {}
) -> Iterator[Callable[[Array], object]]:
    """Writes float32 pages that ImageJ opens with their pixel size and value unit. `read_facts` returns `facts`."""
    size, size_unit = pixel
    metadata = {"cf": 0, "c0": 0, "c1": 1, "vunit": unit, **facts} | ({"unit": size_unit} if size else {})
    resolution = (1 / size, 1 / size) if size else None
    with array_file(path) as file, tifffile.TiffWriter(file, imagej=True) as tiff:
        yield lambda page: tiff.write(
            page.astype(np.float32), resolution=resolution, metadata=metadata, contiguous=True
        )


def read_facts(path: Path) -> dict[str, object]:
    """The ImageJ description of a TIFF; `vunit` is the unit of its values."""
    with reading(path, "a TIFF"), tifffile.TiffFile(path) as tiff:
        return dict(tiff.imagej_metadata or {})
