"""Finding a round pupil in a modulation map: a Hough vote for its centre, then a fit to its edge."""

from dataclasses import replace

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask
from psi_core.pupil import Pupil, enclosing_pupil

COARSE_SIDE = 160
CANDIDATES = 3
ROUNDNESS = 0.012
"""Edge points within this share of the radius lie on the circle."""
MIN_OBSTRUCTION = 0.05
DIM_BLUR = 1.5


def find_pupil(modulation: Floats, edge_width_px: float = 0.0) -> Pupil | None:
    """The circle or annulus outside which the fringes end, or None if the field has no such edge.

    `edge_width_px` is the half-width of a blur that the map is known to have.
    """
    modulation = modulation.astype(np.float32, copy=False)
    shrink = -(-max(modulation.shape) // COARSE_SIDE)
    rows, columns = (side // shrink for side in modulation.shape)
    if min(rows, columns) < 12:
        return None
    coarse = cv2.resize(modulation[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA)
    centres = _hough_centres(coarse)
    found = _search(modulation, coarse, coarse, centres, shrink, edge_width_px)
    if found or not centres:
        return found
    # A rim that the light barely reaches drops by a large ratio but a small amount, and needs smoothing.
    ratios = np.log(np.maximum(coarse, 0) + 0.01 * coarse.max())
    smoothed = cv2.GaussianBlur(modulation, (0, 0), DIM_BLUR)
    return _search(smoothed, coarse, ratios, centres, shrink, max(edge_width_px, 2 * DIM_BLUR))


def _search(
    modulation: Floats, coarse: Floats, levels: Floats, centres: list[tuple[float, float]], shrink: int, blur: float
) -> Pupil | None:
    """Try each centre with the radius at which `levels`, on the coarse grid, drop most."""
    for _, start in sorted((_best_radius(levels, *centre) for centre in centres), key=lambda each: -each[0]):
        row, column = ((at + 0.5) * shrink - 0.5 for at in (start.row, start.column))
        guess = Pupil(row, column, start.radius_px * shrink)
        outer = _fit_edge(modulation, guess, 4.0 * shrink, blur, lit_inside=True)
        if outer and _holds_the_fringes(coarse, start):
            return replace(outer, obstruction=_obstruction(modulation, outer, blur), source="found")
    return None


def sharpen_pupil(share: Floats, rough: Pupil, search: float) -> Pupil:
    """Move `rough` onto the edges within `search` pixels in a sharper map, where that map shows them."""
    outer = _fit_edge(share, rough, search, 0.0, lit_inside=True) or rough
    hole = replace(rough, radius_px=rough.obstruction * rough.radius_px) if rough.obstruction else None
    inner = hole and (_fit_edge(share, hole, search, 0.0, lit_inside=False) or hole)
    return replace(outer, obstruction=inner.radius_px / outer.radius_px if inner else 0.0, source="found")


def pupil_of_mask(valid: Mask) -> Pupil:
    """The circle that a round mask was drawn with; for any other shape, the smallest that encloses it."""
    enclosing = enclosing_pupil(valid)
    found = find_pupil(valid.astype(np.float32))
    return found if found and enclosing.radius_px < 1.03 * found.radius_px + 1 else enclosing


def _hough_centres(coarse: Floats) -> list[tuple[float, float]]:
    """Each edge point votes along its gradient. The root keeps a dim rim as visible as a bright one."""
    picture = cv2.GaussianBlur(np.sqrt(np.maximum(coarse, 0) / max(coarse.max(), 1e-30)), (0, 0), 1.5)
    slope_x, slope_y = cv2.Scharr(picture, -1, 1, 0), cv2.Scharr(picture, -1, 0, 1)
    edges = np.flatnonzero(
        cv2.Canny(*((400 * s).astype(np.int16) for s in (slope_x, slope_y)), 60, 120, L2gradient=True)
    )
    edges = edges[:: len(edges) // 800 + 1]
    direction = slope_x.flat[edges] + 1j * slope_y.flat[edges]
    row, column = np.divmod(edges, coarse.shape[1])
    radii = np.arange(4, 0.75 * max(coarse.shape), dtype=np.float32)
    ballots = (column + 1j * row + 0.5 + 0.5j).astype(np.complex64) + np.outer(radii, direction / np.abs(direction))
    x, y = ballots.real.astype(np.int32), ballots.imag.astype(np.int32)
    inside = (x > 0) & (x < coarse.shape[1]) & (y > 0) & (y < coarse.shape[0])
    counts = np.bincount((y * coarse.shape[1] + x)[inside], minlength=coarse.size).reshape(coarse.shape)
    votes = cv2.GaussianBlur(counts.astype(np.float32), (0, 0), 2.0)
    peaks = np.flatnonzero((votes == cv2.dilate(votes, np.ones((5, 5), np.uint8))) & (votes > 0.3 * votes.max()))
    return [divmod(int(peak), coarse.shape[1]) for peak in peaks[np.argsort(-votes.flat[peaks])[:CANDIDATES]]]


def _rays(picture: Floats, row: float, column: float, angles: Floats, radii: Floats) -> Floats:
    """Profiles (angle, radius), NaN beyond the frame."""
    x = (column + np.outer(np.cos(angles), radii)).astype(np.float32)
    y = (row + np.outer(np.sin(angles), radii)).astype(np.float32)
    profiles = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    beyond = (x < -0.5) | (x > picture.shape[1] - 0.5) | (y < -0.5) | (y > picture.shape[0] - 0.5)
    return np.where(beyond, np.nan, profiles)


def _circle_angles(count: int) -> Floats:
    return (np.arange(count) + 0.37) * (2 * np.pi / count)


def _best_radius(coarse: Floats, row: float, column: float) -> tuple[float, Pupil]:
    """The radius at which most directions see the fringes drop, and the size of that drop."""
    radii = np.arange(2, 0.8 * max(coarse.shape))
    profiles = _rays(coarse, row, column, _circle_angles(90), radii)
    drops = np.sort(profiles[:, :-4] - profiles[:, 4:], axis=0)
    visible = np.isfinite(drops).sum(0)
    typical = np.where(visible >= 12, drops[visible // 3, np.arange(len(visible))], 0)
    score = typical * np.sqrt(visible)
    return float(score.max()), Pupil(row, column, float(radii[score.argmax()]) + 2)


def _holds_the_fringes(coarse: Floats, circle: Pupil) -> bool:
    """False for one round patch among others."""
    near = circle.mask(coarse.shape, inset_px=-3)
    strong = coarse > 0.5 * np.percentile(coarse[near], 75)
    return bool((strong & ~near).sum() < 0.15 * near.sum())


def _obstruction(modulation: Floats, outer: Pupil, edge_width_px: float) -> float:
    radii = np.linspace(0, 0.97 * outer.radius_px, 100)
    profiles = np.sort(np.nan_to_num(_rays(modulation, outer.row, outer.column, _circle_angles(60), radii)), axis=0)
    level = profiles[len(profiles) * 2 // 3]
    edge = float(radii[np.argmax(level > 0.5 * level.max())])
    if edge < MIN_OBSTRUCTION * outer.radius_px:
        return 0.0
    search = min(0.03 * outer.radius_px + 2, 0.7 * edge)
    inner = _fit_edge(modulation, replace(outer, radius_px=edge), search, edge_width_px, lit_inside=False)
    if not inner or np.hypot(inner.row - outer.row, inner.column - outer.column) > 0.02 * outer.radius_px + 1:
        return 0.0  # its pixels are left out all the same, for want of modulation
    return inner.radius_px / outer.radius_px


def _fit_edge(modulation: Floats, circle: Pupil, search: float, blur: float, *, lit_inside: bool) -> Pupil | None:
    """Move `circle` onto the nearby edge: to the steepest points first, then by the area under each profile."""
    outwards = 1 if lit_inside else -1
    angles, offsets = _circle_angles(240), np.linspace(-search, search, 33) * outwards
    profiles = _rays(modulation, circle.row, circle.column, angles, circle.radius_px + offsets)
    drops = np.nan_to_num(profiles[:, :-4] - profiles[:, 4:])
    steepest = offsets[2:-2][drops.argmax(1)]
    seen = np.isfinite(profiles[:, 16])
    fitted = _fit_circle(
        circle, angles[seen], np.where(drops.max(1) > 0, steepest, np.nan)[seen], search / 2, 2 * blur + search / 4
    )
    for _ in range(2):
        if fitted is None:
            return None
        angles = _circle_angles(int(np.clip(2 * np.pi * fitted.radius_px, 120, 1500)))
        width = max(2.0, 0.012 * fitted.radius_px, blur)
        offsets = (np.arange(-12, 12) + 0.5) * (width / 8 * outwards)
        profiles = _rays(modulation, fitted.row, fitted.column, angles, fitted.radius_px + offsets)
        seen = np.isfinite(profiles.sum(1))
        if seen.mean() < 0.15:
            return None
        fitted = _fit_circle(
            fitted, angles[seen], _edge_by_area(profiles[seen]) * width / 8 * outwards, width / 2, blur
        )
    return fitted


def _edge_by_area(profiles: Floats) -> Floats:
    """Samples from the middle to a sharp edge of the same area. Profiles have 4 lit, 16 mixed and 4 dark samples."""
    lit, dark = profiles[:, :4].mean(1), profiles[:, -4:].mean(1)
    clear = (lit > 0) & (dark < 0.65 * lit)
    if not clear.any():
        return np.full(len(profiles), np.nan)
    # Light that falls off towards the rim would pass for a smaller pupil.
    fall = np.median((profiles[clear, 2:4].mean(1) - profiles[clear, :2].mean(1)) / lit[clear]) / 2
    expected = lit[:, None] * (1 + np.clip(fall, -0.01, 0.01) * (np.arange(4, 20) - 1.5))
    share = (profiles[:, 4:20] - dark[:, None]) / np.where(clear[:, None], expected - dark[:, None], np.nan)
    return np.asarray(share.sum(1) - 8)


def _fit_circle(circle: Pupil, angles: Floats, offsets: Floats, scale: float, blur: float) -> Pupil | None:
    """Robustly fit edge points that lie `offsets` outside `circle`. None if most are missing or off a circle."""
    found = np.isfinite(offsets)
    if found.sum() < max(0.55 * len(angles), 12):
        return None
    points = (circle.radius_px + offsets[found]) * np.exp(1j * angles[found])
    centre, radius = 0j, circle.radius_px + float(np.median(offsets[found]))
    for _ in range(8):
        distance = np.abs(points - centre)
        error, direction = distance - radius, (points - centre) / np.maximum(distance, 1e-9)
        settled = max(1.5 * float(np.median(np.abs(error))), 0.3)
        scale = max(scale / 2, settled)
        design = np.column_stack([direction.real, direction.imag, np.ones(len(points))])
        weighted = design.T * np.maximum(1 - (error / (4.7 * scale)) ** 2, 0) ** 2
        x, y, growth = np.linalg.lstsq(weighted @ design, weighted @ error)[0]
        centre, radius = centre + x + 1j * y, radius + growth
        if scale == settled and abs(x) + abs(y) + abs(growth) < 0.01:
            break
    on_circle = np.abs(error) < max(ROUNDNESS * radius, 1.0, blur / 2)
    if radius < 2 or on_circle.sum() < 0.55 * len(angles):
        return None
    return Pupil(circle.row + centre.imag, circle.column + centre.real, float(radius))
