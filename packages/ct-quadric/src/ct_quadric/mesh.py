"""Surfaces as triangles, and STL files."""

from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull, Delaunay, KDTree

from ct_quadric.interface.graphs import DISC, RIM, Graph
from ct_quadric.points.fit import Fit
from ct_quadric.points.fitting import sample_of
from ct_quadric.points.sampling import spiral
from ct_quadric.points.surfaces import Cone, Cylinder, Ellipsoid, Sphere
from metrology_kit.arrays import Floats

CELLS = 30


def mesh_of_graph(graph: Graph) -> Floats:
    """(triangle, corner, 3), facing +z."""
    places = np.append(0.98 * DISC, np.append(RIM, RIM * np.exp(1j * np.pi / len(RIM))))
    return np.asarray(graph.points(places)[Delaunay(np.column_stack([places.real, places.imag])).simplices])


def mesh_of_fit(fit: Fit) -> Floats:
    """(triangle, corner, 3), facing outwards. A closed shape is whole, and any other ends where its points do."""
    surface, points = fit.surface, sample_of(fit.points[fit.inliers], 5000)
    if isinstance(surface, Sphere | Ellipsoid):
        ball = spiral(np.linspace(-1, 1, len(DISC)))
        triangles: Floats = (surface.origin + ball * surface.sizes @ surface.frame)[ConvexHull(ball).simplices]
    elif isinstance(surface, Cylinder | Cone):
        along, flare = (points - surface.origin) @ surface.axis, np.tan(surface.sizes[1:].sum())
        ends = np.array([along.min(), max(along.max(), along.min() + surface.radius / 50)])[:, None]
        rings = (surface.radius + flare * ends) * RIM
        low, high = surface.origin + np.stack([rings.real, rings.imag, ends + 0 * RIM.real], 2) @ surface.frame
        triangles = _halved(np.stack([low, np.roll(low, 1, 0), np.roll(high, 1, 0), high], 1))
    else:
        triangles = _net(fit, points)
    inward = (_normals(triangles) * surface.project(triangles.mean(1))[1]).sum(1) < 0
    triangles[inward] = triangles[inward, ::-1]
    return np.asarray(triangles)


def write_stl(path: Path, triangles: Floats) -> None:
    """Binary STL."""
    records = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["normal"], records["corners"] = _normals(triangles), triangles
    path.write_bytes(b"ct-quadric".ljust(80) + len(records).to_bytes(4, "little") + records.tobytes())


def _net(fit: Fit, points: Floats) -> Floats:
    """A face across each edge of a grid that the surface cuts, from the feet of the four cells round that edge."""
    cell = np.ptp(points, axis=0).max() / CELLS
    nodes = points.min(0) + cell * (np.moveaxis(np.indices([CELLS + 6] * 3), 0, -1) - 2.3)
    outside = (fit.surface.distances(nodes.reshape(-1, 3)) > 0).reshape(nodes.shape[:3])
    faces = []
    for axis, (first, second) in enumerate(np.eye(3)[[[1, 2], [2, 0], [0, 1]]]):
        middles = nodes[np.nonzero(np.diff(outside, axis=axis))] + cell / 2 * np.eye(3)[axis]
        faces.append(
            middles[:, None] + cell / 2 * np.array([first + second, first - second, -first - second, second - first])
        )
    feet = fit.surface.project(np.vstack(faces).reshape(-1, 3))[0].reshape(-1, 4, 3)
    tree = KDTree(points)
    reach = max(cell, 2 * np.median(tree.query(points, [min(4, len(points))])[0]))
    return _halved(feet[tree.query(feet.mean(1))[0] <= reach])


def _halved(quads: Floats) -> Floats:
    return np.vstack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def _normals(triangles: Floats) -> Floats:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300))
