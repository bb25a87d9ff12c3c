"""A sound copper layout: buses, pads, routed tracks, vias, a pour and lettering, each clear of the others."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Array
from metrology_sim.boards.drawing import distance_to, levels_at, polygon, rectangle, stroke
from metrology_sim.grid import Shape

EIGHTH = np.exp(0.25j * np.pi)
LETTERS = list("ABCDEGHIJKLMNOOPQRSTUVX00123456789+-abdeop")


@dataclass(frozen=True)
class Layout:
    """Masks of 0 and 1."""

    copper: Array
    metal: Array
    """Pads, which the solder mask leaves bare."""
    holes: Array
    silkscreen: Array


def lay_out(shape: Shape, rng: Generator, trace_px: float) -> Layout:
    board = _Board(shape, rng, trace_px)
    patches = shape[0] * shape[1] / (36 * trace_px) ** 2
    for _ in range(rng.poisson(rng.uniform(0, 3) * patches)):
        board.bus()
    for _ in range(1 + rng.poisson(rng.uniform(3, 14) * patches)):
        board.footprint()
    for _ in range(rng.poisson(8 * patches)):
        board.branch()
    copper = (board.nets > 0).view(np.uint8)
    if rng.random() < 0.55:
        copper |= board.pour(copper)
    if rng.random() < 0.25:
        board.letter_in_copper(copper)
    silkscreen = print_marks(shape, rng, trace_px, rng.poisson(rng.uniform(2, 16) * patches) * (rng.random() < 0.6))
    return Layout(copper, board.metal, board.holes, silkscreen & ~board.metal)


def print_marks(shape: Shape, rng: Generator, trace_px: float, count: int) -> Array:
    """A mask of silkscreen: lettering, outlines, arcs and dots."""
    board, silkscreen = _Board(shape, rng, trace_px), np.zeros(shape, np.uint8)
    for _ in range(count):
        board.print_on(silkscreen)
    return silkscreen


class _Board:
    def __init__(self, shape: Shape, rng: Generator, unit: float) -> None:
        self.rng, self.unit = rng, unit
        self.nets = np.zeros(shape, np.uint16)
        self.metal, self.holes = np.zeros((2, *shape), np.uint8)
        balance = np.exp(rng.normal(0.08, 0.22))
        self.track, self.gap = unit * balance, unit / balance * rng.uniform(0.8, 1.1)
        self.axis = np.exp(1j * (rng.uniform(0, np.pi) if rng.random() < 0.2 else rng.normal(0, 0.02)))
        self.bend = 2 if rng.random() < 0.15 else 1
        self.teardrops, self.count = rng.random() < 0.35, 0
        self.through: list[tuple[complex, float]] = []
        self.paths: list[tuple[Array, float, int]] = []

    def anywhere(self) -> complex:
        return complex(*self.rng.uniform(0, self.nets.shape[::-1]))

    def heading(self, eighths: int = 2) -> complex:
        return complex(self.axis * EIGHTH ** (eighths * self.rng.integers(8)))

    def new_net(self) -> int:
        self.count += 1
        return self.count

    def free_run(self, start: complex, direction: complex, length: float, width: float, net: int) -> float:
        """How far a track may go before it nears another net."""
        along, reach = np.arange(0, length + width / 2 + self.gap, self.unit / 3), width / 2 + 0.85 * self.gap
        found = levels_at(self.nets, start + direction * (along[:, None] + 1j * np.linspace(-reach, reach, 5)))
        blocked = ((found != 0) & (found != net)).any(1)
        return max(along[blocked.argmax()] - width / 2 - 1.2 * self.gap, 0) if blocked.any() else length

    def is_free(self, centre: complex, radius: float, net: int) -> bool:
        found = levels_at(
            self.nets, centre + np.outer([0, 0.4, 0.7, 1], EIGHTH ** np.arange(0, 8, 0.4)) * (radius + 0.7 * self.gap)
        )
        return not ((found != 0) & (found != net)).any()

    def draw(self, path: Array, width: float, net: int) -> None:
        stroke(self.nets, path, width, net)
        self.paths.append((path, width, net))

    def bus(self) -> None:
        """Parallel tracks that bend together. Each ends where it meets something."""
        rng, pitch = self.rng, self.track + self.gap * self.rng.choice([1, 1, 1.5, 2.5])
        middle, direction = self.anywhere(), self.heading(1 if rng.random() < 0.3 else 2)
        turns = EIGHTH ** (self.bend * rng.choice([-1, 0, 1], 2))
        headings = direction * np.array([1 / turns[0], 1, turns[1]])
        spine = (
            middle + np.cumsum([0, *headings * [40, rng.uniform(6, 20), 40]]) * self.unit - 40 * self.unit * headings[0]
        )
        mitres = np.array([headings[0], *(2 * a * b / (a + b) for a, b in pairwise(headings)), headings[-1]]) * 1j
        for offset in np.arange(rng.integers(2, 7)) - 2:
            corners, net = spine + mitres * offset * pitch, self.new_net()
            if not self.is_free(start := (corners[1] + corners[2]) / 2, self.track / 2, net):
                continue
            for half in corners[2:], corners[1::-1]:
                path = [start]
                for corner in half:
                    length = abs(corner - path[-1])
                    towards = (corner - path[-1]) / max(length, 1e-6)
                    run = self.free_run(path[-1], towards, length, self.track, net)
                    path.append(path[-1] + towards * run)
                    if run < length:
                        break
                if not self.finish(path, self.track, net):
                    self.draw(np.array(path), self.track, net)
                    self.pad(path[-1], 1, self.track * 1.5, self.track * 1.5, net, "via")

    def footprint(self) -> None:
        rng, unit = self.rng, self.unit
        kind = str(rng.choice(["round", "oblong", "square", "chip"], p=[0.45, 0.2, 0.1, 0.25]))
        breadth = unit * (
            rng.uniform(1, 3.5) if kind == "chip" else rng.uniform(2, 4.5) * rng.choice([1, 1.8], p=[0.92, 0.08])
        )
        length = {"chip": unit * rng.uniform(2.5, 6), "oblong": breadth * rng.uniform(1.2, 1.7)}.get(kind, breadth)
        start, outward = self.anywhere(), self.heading()
        pitch = breadth + self.gap * rng.uniform(0.75 if kind == "chip" else 1, 3.5)
        placed = []
        for centre in start + 1j * outward * pitch * np.arange(rng.choice([1, 2, 2, 3, 5, 8])):
            ends = centre + np.array([-1, 0, 1]) * outward * (length - breadth) / 2
            net = self.new_net()
            if all(self.is_free(end, breadth * (0.6 if kind in ("chip", "square") else 0.5), net) for end in ends):
                self.pad(centre, outward, length, breadth, net, kind)
                placed.append((centre, net))
        width = min(self.track * rng.choice([1, 1, 1, 0.7, 1.6, 2.4]), breadth)
        for centre, net in placed:
            routed = [self.route(centre, outward * turn, width, net, length) for turn in (1, -1) if rng.random() < 0.7]
            if not any(routed) and kind != "chip":
                self.through.append((centre, length))

    def pad(self, centre: complex, direction: complex, length: float, breadth: float, net: int, kind: str) -> None:
        bare = kind != "via" or self.rng.random() < 0.4
        layers: list[tuple[Array, int]] = [(self.nets, net), (self.metal, 1)]
        for mask, value in layers[: 1 + bare]:
            if kind in ("chip", "square"):
                polygon(mask, rectangle(centre, direction, length, breadth), value)
            else:
                stroke(mask, centre + np.array([-1, 1]) * direction * (length - breadth) / 2, breadth, value)
        if kind != "chip":
            stroke(self.holes, [centre], breadth * self.rng.uniform(0.35, 0.55))

    def route(self, start: complex, direction: complex, width: float, net: int, pad_size: float = 0) -> bool:
        rng, path, first = self.rng, [start], direction
        for leg in range(rng.integers(2, 7)):
            least = pad_size + width if leg == 0 else 2.5 * width
            run = self.free_run(path[-1], direction, least + rng.exponential(9) * self.unit, width, net)
            if run < least:
                break
            path.append(path[-1] + direction * run)
            turn = EIGHTH ** (self.bend * rng.choice([-1, 1]))
            direction *= turn if (direction * turn / first).real > -0.1 else 1 / turn
        if not self.finish(path, width, net):
            return False
        if self.teardrops and pad_size:
            polygon(self.nets, start + first * pad_size * np.array([0.28j, -0.28j, rng.uniform(1, 1.5)]), net)
        return True

    def finish(self, path: list[complex], width: float, net: int) -> bool:
        """Draw the track, shortened until a via or a pad fits on its end. A track never ends in nothing."""
        size, path = max(width * self.rng.uniform(1.7, 2.4), 2 * self.unit), list(path)
        while len(path) > 1:
            if self.is_free(path[-1], size / 2, net) and abs(path[-1] - path[0]) > 2 * size:
                self.draw(np.array(path), width, net)
                self.pad(path[-1], 1, size, size, net, "via" if self.rng.random() < 0.5 else "round")
                return True
            back = path[-2] - path[-1]
            path[-1:] = [path[-1] + self.unit * back / abs(back)] if abs(back) > 2 * self.unit else []
        return False

    def branch(self) -> None:
        """A junction, or a pad in the course of a track."""
        if not self.paths:
            return
        path, width, net = self.paths[self.rng.integers(len(self.paths))]
        leg = self.rng.integers(len(path) - 1)
        course = path[leg + 1] - path[leg]
        if abs(course) < 6 * width:
            return
        start, size = path[leg] + course * self.rng.uniform(0.3, 0.7), width * self.rng.uniform(1.2, 2.5)
        if self.rng.random() < 0.6:
            self.route(start, course / abs(course) * EIGHTH ** self.rng.choice([-2, 2, 2, 1]), width, net)
        elif size > 1.6 * self.unit and self.is_free(start, size / 2, net):
            self.pad(start, 1, size, size, net, "round")

    def pour(self, copper: Array) -> Array:
        """Ground that keeps its distance, with rounded corners, and spokes to pads that have no track."""
        rng, clearance = self.rng, self.gap * self.rng.uniform(0.8, 1.5)
        rounding = self.unit * rng.uniform(0.3, 0.7)
        core = distance_to(copper) > clearance + rounding
        if rng.random() < 0.25:
            polygon(core.view(np.uint8), rectangle(self.anywhere(), self.axis, *rng.uniform(10, 50, 2) * self.unit), 0)
        _, islands, sizes, _ = cv2.connectedComponentsWithStats(core.view(np.uint8))
        core &= (sizes[:, cv2.CC_STAT_AREA] > rng.choice([0, 12, 50]) * self.unit**2)[islands]
        ground = (distance_to(core) <= rounding).view(np.uint8) * core.any()
        spokes = [
            [centre, end]
            for centre, size in self.through
            for end in centre + self.heading(1) * 1j ** np.arange(4) * (size / 2 + clearance + 2 * rounding)
            if levels_at(core, np.array(end))
        ]
        if rng.random() < 0.2:
            pitch = self.unit * rng.uniform(1.2, 2.5)
            openings = (np.arange(side) % pitch < pitch * 0.4 for side in core.shape)
            ground[np.logical_and.outer(*openings) & (distance_to(~core) > self.unit / 2)] = 0
        for spoke in spokes:
            stroke(ground, spoke, 0.8 * self.track)
        return np.asarray(ground, np.uint8)

    def lettering(self) -> Array:
        rng, size = self.rng, self.unit * self.rng.uniform(0.08, 0.3)
        text, thickness = "".join(rng.choice(LETTERS, rng.integers(2, 6))), max(round(rng.uniform(1.2, 3.2) * size), 1)
        (length, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, thickness)
        margin = round(self.unit)
        letters = np.zeros((height + 2 * margin, length + 2 * margin), np.uint8)
        cv2.putText(letters, text, (margin, height + margin), cv2.FONT_HERSHEY_SIMPLEX, size, 255, thickness)
        return np.rot90(letters[:, :: int(rng.choice([1, -1]))] // 128, int(rng.integers(4)))

    def window_for(self, letters: Array) -> tuple[tuple[slice, slice], Array]:
        corner = self.anywhere()
        window = np.s_[
            int(corner.imag) : int(corner.imag) + letters.shape[0],
            int(corner.real) : int(corner.real) + letters.shape[1],
        ]
        rows, columns = self.nets[window].shape
        return window, letters[:rows, :columns]

    def letter_in_copper(self, copper: Array) -> None:
        text = self.lettering()
        for _ in range(12):
            window, letters = self.window_for(text)
            if not self.nets[window].any() and letters.size > 0.7 * text.size:
                copper[window] = letters if not copper[window].all() or self.rng.random() < 0.5 else 1 - letters
                return

    def print_on(self, silkscreen: Array) -> None:
        kind, width = self.rng.random(), self.unit * self.rng.uniform(0.25, 1.1)
        if kind < 0.5:
            window, letters = self.window_for(self.lettering())
            silkscreen[window] |= letters
        elif kind < 0.65:
            turn, radius = (
                np.linspace(0, self.rng.choice([1, 2, 2]) * np.pi, 24),
                self.unit * 8 * self.rng.random() ** 2,
            )
            stroke(silkscreen, self.anywhere() + self.heading() * radius * np.exp(1j * turn), width)
        else:
            outline = rectangle(self.anywhere(), self.axis, *self.rng.uniform(4, 25, 2) * self.unit)
            stroke(silkscreen, np.append(outline, outline[0])[: self.rng.integers(2, 8)], width)
