"""Figures and their uncertainties, as JSON and as text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ct_quadric.points.fit import Fit
from ct_quadric.points.surfaces import Figures

VECTORS = ("center", "apex", "axis", "axes", "normal")


def known(figures: Figures) -> dict[str, Any]:
    """With None for what is not finite."""
    return {name: np.where(np.isfinite(value), value, None).tolist() for name, value in figures.items()}  # type: ignore[call-overload]


def fit_record(fit: Fit) -> dict[str, Any]:
    return {
        "shape": fit.kind,
        **known(fit.surface.figures()),
        "uncertainty": known(fit.uncertainty),
        "form_error": fit.form_error,
        "rms": fit.rms,
        "points": len(fit.points),
        "outliers": int(np.count_nonzero(~fit.inliers)),
    }


def with_uncertainty(values: ArrayLike, deviations: ArrayLike, *, alike: bool = False) -> str:
    """Each rounded to two digits of its standard deviation or, if they are `alike` in unit, of the largest."""
    parts, least = [], np.nan_to_num(np.array(deviations, float)).max() * alike
    for value, deviation in zip(*(np.ravel(np.array(each, float)) for each in (values, deviations)), strict=True):
        if (unit := max(deviation, least)) > 1e-10 * max(abs(value), 1e-3):
            digits = max(1 - int(np.floor(np.log10(unit))), 0)
            parts.append(f"{value:z.{digits}f} ± {deviation:.{digits}f}")
        else:
            parts.append(f"{value:z.10g}")
    return ", ".join(parts)


def fit_lines(record: Mapping[str, Any]) -> dict[str, str]:
    lines = {
        name.replace("_deg", " (degrees)").replace("_", " ").capitalize(): with_uncertainty(
            record[name], deviation, alike=name in VECTORS
        )
        for name, deviation in record["uncertainty"].items()
    }
    count = f"{record['points']:,}" + f", {record['outliers']:,} left out" * bool(record["outliers"])
    form = {"Form error": f"{record['form_error']:.3g}", "RMS": f"{record['rms']:.3g}", "Points": count}
    return {"Shape": record["shape"], **lines, **form}
