"""ct-quadric."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from matplotlib.axes import Axes
from numpy.random import Generator

from benchmarks.parts import Gallery, Heat, Method, Race, Scene, Score, Suite, Sweep, Trial
from benchmarks.suites import ct_features
from ct_quadric import Interface, measure_interface
from ct_quadric.interface.container import find_container
from ct_quadric.paper.ellipses import fit_ellipses
from ct_quadric.paper.labelled import mean_iou
from ct_quadric.paper.segmenting import SHELF, Levelled, grow_regions, levelled, segment
from ct_quadric.volume import Volume
from metrology_kit.arrays import Mask
from metrology_sim import ct

SMALL = ct.Geometry(512, 200 / 512)
CONTRASTS = (0.25, 0.5, 1, 2, 4)
FORMS: dict[str, dict[str, Any]] = {
    "convex": {},
    "concave": {"bulge": -1},
    "tilted": {"least_tilt_deg": 1, "most_tilt_deg": 3},
}
UNET = SHELF.shipped / "unet"


@dataclass(frozen=True)
class Given:
    """The ablations share one segmentation."""

    volume: Volume

    @cached_property
    def slices(self) -> Levelled:
        return levelled(self.volume, find_container(self.volume))

    @cached_property
    def masks(self) -> list[Mask]:
        return list(segment(self.slices))


def _scene(
    name: str, geometry: ct.Geometry, phantom: Callable[[Generator], ct.Phantom], contrast: float | None = 1
) -> Scene[Given, ct.Scan]:
    """With no `contrast`, it is drawn from the sweep's range."""

    def make(rng: Generator) -> tuple[Given, ct.Scan]:
        scan = ct.scan(phantom(rng), geometry, rng, contrast_to_noise=contrast or 2 ** rng.uniform(-2, 2))
        return Given(Volume(scan.values, scan.spacing_mm)), scan

    return Scene(name, make)


def _any_form(rng: Generator) -> ct.Phantom:
    return ct.random_phantom(rng, **FORMS[rng.choice(list(FORMS))])


def _measure(given: Given, method: str = "grey") -> Interface:
    return measure_interface(given.volume.values, spacing_mm=given.volume.spacing_mm, method=method)


def _pruned(name: str, **keep: bool) -> Method[Given, Interface]:
    return Method(name, lambda given: fit_ellipses(given.slices, given.masks, **keep), model=UNET)


def _grown(threshold: int) -> Method[Given, Interface]:
    return Method(
        f"region growing {threshold}", lambda given: fit_ellipses(given.slices, grow_regions(given.slices, threshold))
    )


def _segmented(
    name: str, masks: Callable[[Given], Iterable[Mask]], **more: Any
) -> Method[Given, tuple[Levelled, list[Mask]]]:
    return Method(name, lambda given: (given.slices, list(masks(given))), **more)


def _miou(found: tuple[Levelled, list[Mask]], truth: ct.Scan) -> float:
    slices, masks = found
    return mean_iou(masks, truth.crystal()[:, *slices.window], slices.inside)


def _error(found: Interface, truth: ct.Scan) -> float:
    return found.height_mm - truth.phantom.height_mm


def _show_slice(axes: Axes, given: Given, _: ct.Scan) -> None:
    axes.imshow(list(given.slices)[10], "gray", vmin=-4, vmax=4)


GREY, PAPER = Method("grey", _measure), _pruned("paper")
ERROR = Score[Interface, ct.Scan](
    "Height error (%)", lambda found, truth: 100 * abs(_error(found, truth) / truth.phantom.height_mm), ".3f", "lower"
)
STATED = Score[Interface, ct.Scan](
    "Stated deviation (%)", lambda found, _: 100 * found.height_uncertainty_mm / abs(found.height_mm), ".3f"
)
PAPERS_SCAN = _scene("2048x2048", ct.Geometry(), lambda _: ct.Phantom())
VARIED = _scene("512x512", SMALL, ct.random_phantom)

SUITE = Suite(
    "ct",
    "ct-quadric",
    [
        Trial(
            "Varied phantoms",
            "Twenty slices, 1 mm apart, that cover 200 mm. A germanium crystal lies under a melt that is 3% less "
            "dense, in 15 mm of alumina and 5 mm of steel. The scan has 360 views at 450 kV. The cap's radius is 180 "
            "to 260 mm, the container's diameter 140 to 150 mm, and its centre up to 4 mm off the axis. "
            "Contrast-to-noise, the step across the interface over one voxel's noise deviation, is 1.",
            [VARIED],
            [GREY, PAPER, *map(_grown, (2, 3, 4))],
            [ERROR, STATED],
            cases=20,
        ),
        Trial(
            "The paper's scan",
            "A cap 150 mm across and 14.6 mm high, with pixels of 0.169 mm, at contrast-to-noise 1. The paper's "
            "slices of repeated size came from its own phantom; this one has none, so that rule drops little.",
            [PAPERS_SCAN],
            [
                GREY,
                PAPER,
                _pruned("paper, repeated slices kept", keep_repeats=True),
                _pruned("paper, base kept", keep_base=True),
            ],
            [ERROR, STATED],
            cases=20,
            slow=True,
            quoted={
                (PAPERS_SCAN.name, "paper"): "0.40",
                (PAPERS_SCAN.name, "paper, repeated slices kept"): "3.01",
                (PAPERS_SCAN.name, "paper, base kept"): "8.29",
            },
        ),
        Trial(
            "Contrast and form",
            "The varied phantoms at each contrast-to-noise. A tilt is 1 to 3 degrees, so the wall cuts some ellipses.",
            [
                _scene(f"{form}, {contrast:g}", SMALL, partial(ct.random_phantom, **options), contrast)
                for form, options in FORMS.items()
                for contrast in CONTRASTS
            ],
            [GREY, PAPER],
            [ERROR],
            cases=8,
            slow=True,
            sweep=Sweep("contrast-to-noise, convex", CONTRASTS, "log"),
        ),
        Trial(
            "The intervals",
            "Each scan has any of those forms, and a contrast-to-noise from 0.25 to 4. An interval is 1.96 stated "
            "deviations either way.",
            [_scene("mixed", SMALL, _any_form, None)],
            [GREY],
            [
                Score(
                    "Holds the truth (%)",
                    lambda found, truth: 100 * (abs(_error(found, truth)) <= 1.96 * found.height_uncertainty_mm),
                    ".0f",
                ),
                ERROR,
                STATED,
            ],
            cases=100,
        ),
        Trial(
            "Segmentation",
            "The mean IoU of crystal and melt, within the container. Both methods see the levelled slices. For region "
            "growing these are blurred by two pixels, and the step is six grey levels.",
            [VARIED],
            [
                _segmented("U-Net", lambda given: given.masks, model=UNET),
                *(
                    _segmented(
                        f"region growing {level}",
                        partial(lambda level, given: grow_regions(given.slices, level), level),
                    )
                    for level in (2, 3, 4)
                ),
            ],
            [Score("mIoU", _miou, ".4f", "higher")],
            cases=10,
            quoted={(VARIED.name, "U-Net"): "0.9439"},
            gallery=Gallery(
                VARIED.name,
                "One levelled slice, and the crystal as each method finds it.",
                _show_slice,
                lambda axes, _, found, __: axes.imshow(found[1][10], "gray"),
            ),
        ),
        *ct_features.TRIALS,
    ],
    [
        Race(
            "Speed of an interface",
            "The paper's scan, whose volume takes 0.34 GB.",
            [Heat(PAPERS_SCAN, [GREY, Method("paper", partial(_measure, method="paper"), model=UNET)])],
            weighed=True,
            slow=True,
        ),
        ct_features.RACE,
    ],
)
