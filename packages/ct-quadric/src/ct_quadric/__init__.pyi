from .feature.measuring import measure_feature
from .formats import read_volume
from .formats.points import read_points
from .interface.measuring import measure_interface
from .interface.result import Interface
from .points.fit import Fit
from .points.fitting import fit_points
from .points.quadric import Quadric
from .points.surfaces import Cone, Cylinder, Ellipsoid, Paraboloid, Plane, Sphere, Surface
from .volume import Volume

__all__ = [
    "Cone",
    "Cylinder",
    "Ellipsoid",
    "Fit",
    "Interface",
    "Paraboloid",
    "Plane",
    "Quadric",
    "Sphere",
    "Surface",
    "Volume",
    "fit_points",
    "measure_feature",
    "measure_interface",
    "read_points",
    "read_volume",
]
