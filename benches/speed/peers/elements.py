"""NGSolve on the problems in shapes. Each mesh is chosen by hand, and graded at singular corners."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import ngsolve as ng
import numpy as np
from netgen import csg, geom2d

from . import serve

# A rung gives a function that reads the answer at some points, so that reading is not timed.
Reader = Callable[[Any], Any]


def polygon(sides: dict[tuple[float, float], str], graded: Any = ()) -> Any:
    """From each corner, counterclockwise, with the name of the side that starts there."""
    geometry = geom2d.SplineGeometry()
    corners = [geometry.AppendPoint(*corner, hpref=corner in graded) for corner in sides]
    for k, name in enumerate(sides.values()):
        geometry.Append(["line", corners[k], corners[(k + 1) % len(corners)]], bc=name)
    return geometry


def triangulate(geometry: Any, size: float, order: int = 1, layers: int = 0) -> Any:
    mesh = ng.Mesh(geometry.GenerateMesh(maxh=size, parallel_meshing=False))
    if layers:
        mesh.RefineHP(layers, factor=0.2)
    if order > 1:
        mesh.Curve(order)
    return mesh


class System:
    """A matrix with the inner unknowns of each element condensed, and its factors."""

    def __init__(self, space: Any, form: Any, solver: str = "sparsecholesky") -> None:
        self.space, self.solver = space, solver
        self.form = ng.BilinearForm(form, condense=True, symmetric=solver == "sparsecholesky")
        self.factorise()

    def factorise(self) -> None:
        self.form.Assemble()
        self.inverse = self.form.mat.Inverse(self.space.FreeDofs(coupling=True), inverse=self.solver)

    def solve(self, load: Any, field: Any) -> None:
        """`field` comes with its boundary values."""
        field.vec[self.space.FreeDofs()] = 0
        reduced = load.CreateVector()
        reduced.data = load + self.form.harmonic_extension_trans * load - self.form.mat * field.vec
        field.vec.data += self.inverse * reduced
        reduced.data = self.form.harmonic_extension * field.vec + self.form.inner_solve * load
        field.vec.data += reduced


def solved(space: Any, form: Any, load: Any = None, given: Any = None, on: str = "") -> Any:
    field = ng.GridFunction(space)
    if given is not None:
        field.Set(given, definedon=space.mesh.Boundaries(on))
    vector = ng.LinearForm(space) if load is None else ng.LinearForm(load)
    System(space, form).solve(vector.Assemble().vec, field)
    return field


def reader(mesh: Any, *quantities: Any) -> Reader:
    return lambda points: [quantity(mesh(*points)).ravel() for quantity in quantities]


def lshape(order: int) -> Reader:
    corners = [(0, 0), (1, 0), (1, 1), (-1, 1), (-1, -1), (0, -1)]
    mesh = triangulate(polygon(dict.fromkeys(corners, "side"), corners[: 1 if order < 5 else 6]), 0.5, layers=order)
    space = ng.H1(mesh, order=order, dirichlet="side")
    u, v = space.TnT()
    return reader(mesh, solved(space, ng.grad(u) * ng.grad(v) * ng.dx, v * ng.dx))


def plate(order: int) -> Reader:
    geometry = geom2d.SplineGeometry()
    places = [(0, 10), (10, 10), (10, 0), (100, 0), (100, 100), (0, 100)]
    top, control, right, *others = (geometry.AppendPoint(*place) for place in places)
    geometry.Append(["spline3", top, control, right], bc="hole", maxh=3)
    for start, end, name in zip([right, *others], [*others, top], ["below", "free", "pulled", "left"], strict=True):
        geometry.Append(["line", start, end], bc=name)
    mesh = triangulate(geometry, 30, order)
    space = ng.VectorH1(mesh, order=order, dirichletx="left", dirichlety="below")
    shear = 206900 / 2.58

    def stress(w: Any) -> Any:
        return shear * (ng.grad(w) + ng.grad(w).trans + 0.58 / 0.42 * ng.div(w) * ng.Id(2))

    u, v = space.TnT()
    form = ng.InnerProduct(stress(u), ng.grad(v)).Compile() * ng.dx
    return reader(mesh, stress(solved(space, form, 450 * v[1] * ng.ds("pulled")))[1, 1])


def flow(mesh: Any, order: int, inflow: Any, viscosities: list[float], is_closed: bool) -> Any:
    """Taylor-Hood elements. Newton's method takes two steps at each viscosity on the way, and converges at the last."""
    space = ng.VectorH1(mesh, order=order, dirichlet="wall|rod|driven") * ng.H1(mesh, order=order - 1)
    state, viscosity = ng.GridFunction(space), ng.Parameter(viscosities[0])
    old = state.components[0]
    old.Set(inflow, definedon=mesh.Boundaries("driven"))
    state.vec.data = ng.Projector(space.GetDofs(mesh.Boundaries("wall")), False) * state.vec
    (u, p), (v, q) = space.TnT()
    stokes = viscosity * ng.InnerProduct(ng.grad(u), ng.grad(v)) - p * ng.div(v) - q * ng.div(u)
    inertia = (ng.grad(u) * old + ng.grad(old) * u) * v
    system = System(space, (stokes + inertia - 1e-10 * is_closed * p * q).Compile() * ng.dx, "umfpack")
    load = ng.LinearForm((ng.grad(old) * old * v).Compile() * ng.dx)
    for step, value in enumerate([*np.repeat(viscosities[:-1], 2).tolist(), *viscosities[-1:] * 12]):
        viscosity.Set(value)
        if step:
            system.factorise()
        before = old.vec.FV().NumPy().copy()
        system.solve(load.Assemble().vec, state)
        change = np.linalg.norm(old.vec.FV().NumPy() - before) / np.linalg.norm(before)
        if value == viscosities[-1] and change**2 < 0.1**order:
            break
    return state.components


def cavity(rung: int, reynolds: list[int], size: float) -> Reader:
    sides: dict[tuple[float, float], str] = {(0, 1): "wall", (0, 0): "wall", (1, 0): "wall", (1, 1): "driven"}
    mesh = triangulate(polygon(sides, [(0, 1), (1, 1)]), size * 0.85 ** (rung - 4), layers=rung - 1)
    velocity, _ = flow(mesh, rung, ng.CF((1, 0)), [1 / value for value in reynolds], is_closed=True)
    return reader(mesh, velocity[0], velocity[1])


def cylinder(order: int) -> Reader:
    geometry = polygon({(0, 0): "wall", (2.2, 0): "open", (2.2, 0.41): "wall", (0, 0.41): "driven"})
    geometry.AddCircle((0.2, 0.2), 0.05, leftdomain=0, rightdomain=1, bc="rod", maxh=0.025)
    mesh = triangulate(geometry, 0.12, order)
    u, p = flow(mesh, order, ng.CF((1.2 * ng.y * (0.41 - ng.y) / 0.41**2, 0)), [1e-3], is_closed=False)
    # The drag is the weak residual of a function that is 1 on the rod, which converges at twice the rate.
    v = ng.GridFunction(u.space)
    v.Set(ng.CF((1, 0)), definedon=mesh.Boundaries("rod"))
    residual = 1e-3 * ng.InnerProduct(ng.grad(u), ng.grad(v)) + ng.grad(u) * u * v - p * ng.div(v)
    drag = -500 * ng.Integrate(residual, mesh, order=2 * order + 2)
    return lambda _: [np.array([drag])]


def scattering(order: int) -> Reader:
    geometry = geom2d.SplineGeometry()
    geometry.AddCircle((0, 0), 0.5, bc="far")
    geometry.AddCircle((0, 0), 0.15, leftdomain=0, rightdomain=1, bc="rod")
    mesh = triangulate(geometry, 0.1, order)
    space = ng.H1(mesh, order=order, dirichlet="rod", complex=True)
    u, v = space.TnT()
    form = (ng.grad(u) * ng.grad(v) - 40**2 * u * v) * ng.dx - 40j * u * v * ng.ds("far")
    wave = solved(space, form, given=-ng.exp(40j * ng.x), on="rod")
    return reader(mesh, wave.real, wave.imag)


# Hairer and Wanner's L-stable SDIRK of order 4, below its diagonal of 1/4.
TABLEAU = [
    (),
    (1 / 2,),
    (17 / 50, -1 / 25),
    (371 / 1360, -137 / 2720, 15 / 544),
    (25 / 24, -49 / 48, 125 / 16, -85 / 12),
]


def bore(order: int) -> Reader:
    """At the times 0.02, 0.1 and 0.5, with equal steps from each to the next."""
    geometry = polygon(dict.fromkeys([(0, 0), (2, 0), (2, 1), (0, 1)], "plate"))
    geometry.AddCircle((0.6, 0.5), 0.2, leftdomain=0, rightdomain=1, bc="bore", maxh=0.12)
    mesh = triangulate(geometry, 0.25, order)
    space = ng.H1(mesh, order=order, dirichlet="bore")
    u, v = space.TnT()
    mass = ng.BilinearForm(u * v * ng.dx).Assemble().mat
    stiffness = ng.BilinearForm(ng.grad(u) * ng.grad(v) * ng.dx).Assemble().mat
    # 1 - T is zero on the bore, and starts as the projection of 1.
    cold, results, steps = ng.GridFunction(space), [], round(2 * 1.8 ** (order - 3))
    cold.vec.data = mass.Inverse(space.FreeDofs(), inverse="sparsecholesky") * ng.LinearForm(v * ng.dx).Assemble().vec
    for step in (span / steps for span in (0.02, 0.08, 0.4)):
        matrix = mass.CreateMatrix()
        matrix.AsVector().data = mass.AsVector() + step / 4 * stiffness.AsVector()
        inverse = matrix.Inverse(space.FreeDofs(), inverse="sparsecholesky")
        for _ in range(steps):
            rates: list[Any] = []
            for weights in TABLEAU:
                stage = cold.vec.CreateVector()
                stage.data = cold.vec
                for weight, rate in zip(weights, rates, strict=True):
                    stage.data += step * weight * rate
                rates.append((-(inverse @ stiffness) * stage).Evaluate())
            cold.vec.data = stage + step / 4 * rates[-1]
        results.append(ng.GridFunction(space))
        results[-1].vec.data = cold.vec

    def read(points: Any) -> Any:
        parts = np.split(points[1:], 3, axis=1)
        return [np.concatenate([1 - own(mesh(*part)).ravel() for own, part in zip(results, parts, strict=True)])]

    return read


def solid(order: int) -> Reader:
    geometry = csg.CSGeometry()
    block = csg.OrthoBrick(csg.Pnt(-1.5, -1, -1), csg.Pnt(1.5, 1, 1)).bc("block")
    geometry.Add(block - csg.Sphere(csg.Pnt(0, 0, 0), 0.5).bc("ball"))
    mesh = triangulate(geometry, 0.5, order)
    space = ng.H1(mesh, order=order, dirichlet="block")
    u, v = space.TnT()
    r = ng.sqrt(ng.x**2 + ng.y**2 + ng.z**2)
    exact = ng.x * (1 + 1 / (16 * r**3)) - r**2 / 6 - 1 / (24 * r)
    return reader(mesh, solved(space, ng.grad(u) * ng.grad(v) * ng.dx, v * ng.dx, exact, "block"))


LADDERS: dict[str, tuple[Callable[[int], Reader], range]] = {
    "lshape": (lshape, range(2, 11)),
    "plate": (plate, range(2, 12)),
    "cavity100": (lambda rung: cavity(rung, [100], 0.25), range(3, 10)),
    "cavity1000": (lambda rung: cavity(rung, [100, 400, 1000], 0.13), range(3, 10)),
    "cylinder": (cylinder, range(2, 9)),
    "scattering": (scattering, range(3, 12)),
    "bore": (bore, range(2, 9)),
    "solid": (solid, range(2, 9)),
}


def climb(name: str, points: list[list[float]], threads: int, repeats: int) -> list[tuple[float, Any]]:
    """For each rung: the least seconds of some repeats, and the answer."""
    ng.ngsglobals.msg_level = 0
    ng.SetNumThreads(threads)
    function, rungs = LADDERS[name]

    def timed(rung: int) -> Iterator[tuple[float, Reader]]:
        for _ in range(repeats):
            began = time.perf_counter()
            with ng.TaskManager():
                read = function(rung)
            seconds = time.perf_counter() - began
            yield seconds, read
            if seconds > 1:
                return

    best = (min(timed(rung), key=lambda run: run[0]) for rung in rungs)
    return [(seconds, np.array(read(np.array(points))).tolist()) for seconds, read in best]


if __name__ == "__main__":
    serve(climb)
