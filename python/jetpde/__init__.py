"""Finds and solves the differential equations behind data.

>>> model = solve(fields=["y"], equations=["y_t = -y"], conditions=["y = 1 at t = 0"], domain={"t": (0, 2)})
>>> round(float(model.predict(t=1)["y"]), 3)
0.368
"""

from . import _native
from ._arrays import Clock
from ._errors import InputError, InternalError, Interrupted, JetpdeError, JetpdeWarning, UntrustedWarning
from ._fields import Fields, Simulation
from ._jobs import discover, simulate, solve
from ._law import Law, Term
from ._model import Estimate, Model, compare, load
from ._shapes import Shape, cuboid, disk, ellipse, interval, polygon, rectangle, sphere, triangle
from ._watch import Review

__version__ = _native.VERSION

__all__ = [
    "Clock",
    "Estimate",
    "Fields",
    "InputError",
    "InternalError",
    "Interrupted",
    "JetpdeError",
    "JetpdeWarning",
    "Law",
    "Model",
    "Review",
    "Shape",
    "Simulation",
    "Term",
    "UntrustedWarning",
    "compare",
    "cuboid",
    "discover",
    "disk",
    "ellipse",
    "interval",
    "load",
    "polygon",
    "rectangle",
    "simulate",
    "solve",
    "sphere",
    "triangle",
]
