"""One self-contained HTML page of figures, pictures and tables."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from PIL import Image

from metrology_kit.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Picture:
    content: "Figure | Array"
    """A plot, or an 8-bit photo."""
    caption: str

    @property
    def address(self) -> str:
        buffer = io.BytesIO()
        if isinstance(self.content, np.ndarray):
            Image.fromarray(self.content).save(buffer, kind := "jpeg", quality=90, subsampling=0)
        else:
            self.content.savefig(buffer, format=(kind := "png"), dpi=130, pil_kwargs={"compress_level": 3})
        return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str]]
    heading: Sequence[str] = ()
    """With a heading, the columns after the first hold numbers."""
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """Its parts stand side by side."""

    title: str
    parts: Sequence[Picture | Table]
    per_line: int = 2
    tall_first: bool = False
    """The second and third part both stand beside the first."""


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    headlines: Sequence[Headline]
    sections: Sequence[Section]
    footer: str
    notes: Sequence[str] = ()
    failures: Sequence[str] = ()

    def write(self, path: Path) -> None:
        render("report.html", path, report=self, title=self.title)


def render(template: str, path: Path, **content: object) -> None:
    path.write_text(_templates().get_template(template).render(content), encoding="utf-8", errors="replace")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("metrology_kit"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["picture"] = lambda part: isinstance(part, Picture)
    return environment
