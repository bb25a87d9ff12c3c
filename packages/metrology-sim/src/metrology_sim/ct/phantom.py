"""A crystal and its melt, in a wall and a shell. Lengths are from the scanner's axis and the first slice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metrology_kit.arrays import Floats


@dataclass(frozen=True)
class Phantom:
    """The defaults are the paper's spherical cap."""

    radius_mm: float = 200.0
    """Of curvature at the apex. A positive one bulges towards +z, a negative one away, and infinity is flat."""
    conic: float = 0.0
    """0 is a sphere, -1 a paraboloid, and others are spheroids."""
    ellipticity: float = 0.0
    """The curvature along x is larger by this share, and along y smaller."""
    tilt_deg: tuple[float, float] = (0.0, 0.0)
    """Turns the interface's axis towards x and y."""
    apex_mm: tuple[float, float, float] = (0.0, 0.0, 16.8)
    """x and y are from the container's axis."""
    center_mm: tuple[float, float] = (0.0, 0.0)
    """Of the container."""
    diameter_mm: float = 150.0
    wall_mm: float = 15.0
    shell_mm: float = 5.0
    crystal: tuple[str, float] = ("Ge", 5.32)
    """Formula and g/cm³, like the next two."""
    wall: tuple[str, float] = ("Al2O3", 3.95)
    shell: tuple[str, float] = ("Fe", 7.87)
    melt_density: float = 0.97
    """Against the crystal's."""

    @cached_property
    def quadric(self) -> Floats:
        """Q, where (x, y, z, 1) Q (x, y, z, 1) is negative in the crystal, near the interface."""
        axis = np.array([*np.tan(np.radians(self.tilt_deg)), 1])
        axis /= np.linalg.norm(axis)
        second = np.cross(axis, [1, 0, 0]) / np.hypot(axis[1], axis[2])
        turn = np.array([np.cross(second, axis), second, axis])
        frame = np.eye(4)
        frame[:3, :3], frame[:3, 3] = turn, -turn @ np.add(self.apex_mm, [*self.center_mm, 0])
        local = np.diag([1 + self.ellipticity, 1 - self.ellipticity, 1 + self.conic, 0]) / (2 * self.radius_mm)
        local[2, 3] = local[3, 2] = 0.5
        return np.asarray(frame.T @ local @ frame)

    def level_mm(self, x: Floats, y: Floats) -> Floats:
        """The interface's z."""
        q, z = self.quadric, self.apex_mm[2]
        points = np.stack(np.broadcast_arrays(x, y, z, 1.0), -1)
        value, slope = np.einsum("...i,ij,...j", points, q, points), 2 * points @ q[2]
        return np.asarray(z - 2 * value / (slope + np.sqrt(slope**2 - 4 * q[2, 2] * value)))

    @cached_property
    def height_mm(self) -> float:
        """Along z, from the rim's least-squares plane to the point that is farthest from it."""
        turn, radius = np.linspace(0, 2 * np.pi, 360, endpoint=False), self.diameter_mm / 2
        x, y = radius * np.cos(turn), radius * np.sin(turn)
        rim = self.level_mm(x + self.center_mm[0], y + self.center_mm[1])
        plane = np.linalg.lstsq(np.column_stack([np.ones(360), x, y]), rim)[0]
        x, y = np.meshgrid(*[np.linspace(-0.3, 0.3, 401) * radius] * 2)
        rise = self.level_mm(x + self.center_mm[0], y + self.center_mm[1]) - plane[0] - plane[1] * x - plane[2] * y
        return float(rise.flat[np.abs(rise).argmax()])


def random_phantom(
    rng: np.random.Generator,
    *,
    bulge: int = 1,
    least_tilt_deg: float = 0.0,
    most_tilt_deg: float = 0.0,
    melt_density: tuple[float, float] | None = None,
) -> Phantom:
    """A spherical cap of radius 180 to 260 mm, in a container of 140 to 150 mm that is up to 4 mm off the axis.

    It is flattened if need be, to lie within z of 1 to 18 mm. It bulges towards +z, or with -1 away. A tilt
    moves its apex off the container's axis. `melt_density` is a range, from which densities within 1.5% of the
    crystal's are left out.
    """
    radius, diameter, turn = rng.uniform(180, 260), rng.uniform(140, 150), rng.uniform(0, 2 * np.pi)
    tilt = rng.uniform(least_tilt_deg, most_tilt_deg)
    lean = diameter / 2 * np.tan(np.radians(tilt))
    radius = max(radius, diameter**2 / 8 / (15.5 - 1.3 * lean))
    span = diameter**2 / 8 / radius * 1.04 + 1.3 * lean
    apex = 9.5 + bulge * (span / 2 - 0.3 * lean + rng.uniform(-1, 1) * max(8.5 - span / 2, 0))
    density = Phantom.melt_density if melt_density is None else rng.uniform(*melt_density)
    return Phantom(
        radius_mm=bulge * radius,
        tilt_deg=(tilt * np.cos(turn), tilt * np.sin(turn)),
        apex_mm=(0.0, 0.0, apex),
        center_mm=(rng.uniform(-2.8, 2.8), rng.uniform(-2.8, 2.8)),
        diameter_mm=diameter,
        melt_density=1 + float(np.copysign(max(abs(density - 1), 0.015), density - 1)),
    )
