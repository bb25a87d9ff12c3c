"""Rendered boards that many tests share."""

from dataclasses import replace
from functools import cache
from html import escape

import numpy as np
from PIL import Image

from metrology_sim.boards import Exposure, render_board
from pcb_detect.boxes import areas, shared_areas


@cache
def photo(seed=3, defects=0, colour="green", shape=(480, 640), trace_px=9):
    board = render_board(shape, np.random.default_rng(seed), trace_px=trace_px, defects=defects, colour=colour)
    return replace(board, image=Exposure(blur_px=0.6, noise=1.5).apply(board.image, np.random.default_rng(defects)))


def covering(found, boxes):
    """(call, defect): whether the call holds most of the defect."""
    return shared_areas(found.boxes, boxes) > 0.5 * areas(boxes)


def voc_text(boxes, labels, size):
    corners = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    objects = "".join(
        f"<object><name>{escape(label)}</name>{corners.format(*box)}</object>"
        for box, label in zip(boxes, labels, strict=True)
    )
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{objects}</annotation>"


def write_voc(folder, count, rename=str):
    folder.mkdir(parents=True)
    for seed in range(count):
        board = photo(seed, 6, shape=(320, 320))
        Image.fromarray(board.image).save(folder / f"{seed}.png")
        text = voc_text(board.boxes + np.array([-7, -7, 7, 7]), map(rename, board.labels), (320, 320))
        (folder / f"{seed}.xml").write_text(text, encoding="utf-8")
