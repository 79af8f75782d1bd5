"""Forward problems beside NGSolve, SciPy and a Fourier method, as the time to a true error."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import peers, product
from .answers import Array
from .table import heading, number, row

GOALS = 1e-3, 1e-6
# jetpde's ladder, and the tolerance of the answer that stands in for a closed form of a steady problem.
TOLERANCES = np.logspace(-1, -7, 13)
FINEST = 1e-9


@dataclass
class Case:
    title: str
    peer: str
    problem: str
    coordinates: str
    points: Array
    quantities: tuple[str, ...]
    exact: Callable[..., Array] | None = None

    def read(self) -> Array:
        product.write("points.csv", self.coordinates, self.points.T)
        words = (word for quantity in self.quantities for word in ("--expr", f"1*{quantity}"))
        product.jetpde("predict", "run/model.jetpde", "points.csv", "-o", "values.csv", *words)
        return np.reshape(product.read("values.csv")[-len(self.quantities) :], (len(self.quantities), -1))


def example(name: str) -> str:
    return (product.ROOT / "examples" / f"{name}.toml").read_text()


def single(equation: str, conditions: list[str], domain: str, more: str = "") -> str:
    return f"fields = 'u'\nequations = '{equation}'\nconditions = {conditions}\ndomain = {{ {domain} }}\n{more}"


def scattered(low: list[float], high: list[float], keep: Callable[..., NDArray[np.bool_]]) -> Array:
    points = np.random.default_rng(1).uniform(low, high, (1500, len(low))).T
    return np.asarray(points[:, keep(*points)])


def during(times: Array, points: Array) -> Array:
    return np.hstack([np.vstack([np.full(points.shape[1], time), points]) for time in times])


def around_a_ball(x: Array, y: Array, z: Array) -> Array:
    r = np.sqrt(x * x + y * y + z * z)
    return np.array([x * (1 + 1 / (16 * r**3)) - r * r / 6 - 1 / (24 * r)])


def cases() -> dict[str, Case]:
    ell = "space = ['x', 'y'], shape = 'polygon([0, 0], [1, 0], [1, 1], [-1, 1], [-1, -1], [0, -1])'"
    block = "space = ['x', 'y', 'z'], shape = 'block - ball'"
    solids = "shapes = { block = 'cuboid([-1.5, -1, -1], [1.5, 1, 1])', ball = 'sphere([0, 0, 0], 0.5)' }"
    walls = ["u = x*(1 + 1/(16*r^3)) - r^2/6 - 1/(24*r) on block", "dn(u) = 0 on ball"]
    solid = single("-laplace(u) = 1", walls, block, solids + "\ndefine.r = 'sqrt(x^2 + y^2 + z^2)'")
    kinetics = """fields = ['A', 'B', 'C']
        equations = ['A_t = 1e4*B*C - 0.04*A', 'B_t = 0.04*A - 1e4*B*C - 3e7*B^2', 'C_t = 3e7*B^2']
        conditions = ['A = 1 at t = 0', 'B = 0 at t = 0', 'C = 0 at t = 0']
        domain.t = [0, 1e5]"""
    phases = single(
        "u_t = 1e-4*u_xx + 5*(u - u^3)", ["u = x^2*cos(pi*x) at t = 0"], "t = [0, 1], x = [-1, 1], periodic = ['x']"
    )
    line = np.linspace(0.05, 0.95, 19)
    cross = np.hstack([[line, 0.5 + 0 * line], [0.5 + 0 * line, line]])
    ring = scattered([-0.5, -0.5], [0.5, 0.5], lambda x, y: abs(np.hypot(x, y) - 0.325) < 0.173)
    plate = scattered([0, 0], [2, 1], lambda x, y: np.hypot(x - 0.6, y - 0.5) > 0.202)
    return {
        "lshape": Case(
            "Poisson on an L",
            "elements",
            single("-laplace(u) = 1", ["u = 0 on boundary"], ell),
            "x,y",
            scattered([-1, -1], [1, 1], lambda x, y: (x < 0) | (y > 0)),
            ("u",),
        ),
        "plate": Case(
            "`stressed-plate`, peak stress",
            "elements",
            example("stressed-plate"),
            "x,y",
            np.array([[10.0], [0]]),
            ("syy",),
        ),
        "cavity100": Case(
            "`cavity`, Re 100", "elements", example("cavity").replace("Re = 1000", "Re = 100"), "x,y", cross, ("u", "v")
        ),
        "cavity1000": Case("`cavity`, Re 1000", "elements", example("cavity"), "x,y", cross, ("u", "v")),
        "cylinder": Case(
            "`cylinder`, drag",
            "elements",
            example("cylinder"),
            "x,y",
            np.array([[1], [0.2]]),
            ("drag",),
            # John and Matthies (2001).
            lambda *_: np.array([[5.57953523384]]),
        ),
        "scattering": Case("`scattering`", "elements", example("scattering"), "x,y", ring, ("a", "b")),
        "bore": Case("`bore`", "elements", example("bore"), "t,x,y", during(np.array([0.02, 0.1, 0.5]), plate), ("T",)),
        "solid": Case(
            "Poisson around a ball, 3D",
            "elements",
            solid,
            "x,y,z",
            scattered([-1.5, -1, -1], [1.5, 1, 1], lambda x, y, z: x * x + y * y + z * z > 0.51**2),
            ("u",),
            around_a_ball,
        ),
        "allen-cahn": Case(
            "Allen-Cahn",
            "ordinary",
            phases,
            "t,x",
            during(np.arange(1, 11) / 10, np.arange(-128, 128)[None] / 128),
            ("u",),
        ),
        "robertson": Case(
            "Robertson's kinetics", "ordinary", kinetics, "t", np.logspace(-4, 5, 100)[None], ("A", "B", "C")
        ),
        "layer": Case(
            "A boundary layer of 1e-4",
            "ordinary",
            single("u_x - 1e-4*u_xx = 1", ["u = 0 on boundary"], "x = [0, 1]"),
            "x",
            1 - np.logspace(-6, 0, 200)[None],
            ("u",),
            lambda x: np.array([x - np.exp((x - 1) / 1e-4)]),
        ),
    }


def error(found: Array, truth: Array) -> float:
    """The relative L2 error of the worst quantity."""
    return float(np.max(np.linalg.norm(found - truth, axis=1) / np.linalg.norm(truth, axis=1)))


def quickest(runs: list[tuple[float, float]], goal: float) -> float:
    return min((seconds for seconds, own in runs if own <= goal), default=np.inf)


def peer_runs(name: str, case: Case, threads: list[int], repeats: int) -> tuple[Array, list[tuple[float, float]]]:
    """The truth, and the peer's seconds and errors. Where one side gives the truth, the other must converge to it."""
    arguments = {"name": name, "points": case.points.tolist(), "repeats": repeats}
    ladders = [peers.call(case.peer, {"OPENBLAS_NUM_THREADS": "1"}, threads=count, **arguments) for count in threads]
    if case.exact:
        truth = case.exact(*case.points)
    elif "t" in case.coordinates:
        truth, ladders = np.array(ladders[0][-1][1]), [ladder[:-1] for ladder in ladders]
    else:
        product.solve(case.problem, "--tolerance", FINEST)
        truth = case.read()
    return truth, [(seconds, error(np.array(answer), truth)) for ladder in ladders for seconds, answer in ladder]


def own_runs(case: Case, truth: Array, threads: int, repeats: int) -> list[tuple[float, float]]:
    runs: list[tuple[float, float]] = []
    for tolerance in TOLERANCES:
        flags = "--tolerance", tolerance, "--threads", threads
        seconds = min(product.solve(case.problem, *flags).summary["seconds"] for _ in range(repeats))
        runs.append((seconds, error(case.read(), truth)))
        if runs[-1][1] <= min(GOALS):
            break
    return runs


def classical(seeds: range) -> None:
    """Seconds to a true error of 1e-3 and 1e-6, beside NGSolve, SciPy and a Fourier method."""
    cores, ratios = len(os.sched_getaffinity(0)), []
    heading("Problem", *(f"{side} {number(goal)}" for goal in GOALS for side in ("Peer to", "jetpde to", "Ratio at")))
    for name, case in cases().items():
        truth, theirs = peer_runs(name, case, sorted({1, cores}), len(seeds))
        ours = own_runs(case, truth, cores, len(seeds))
        pairs = [(quickest(theirs, goal), quickest(ours, goal)) for goal in GOALS]
        ratios.append([own / peer for peer, own in pairs])
        row(case.title, *(number(figure) for peer, own in pairs for figure in (peer, own, own / peer)))
    means = np.exp(np.ma.masked_invalid(np.ma.log(ratios)).mean(axis=0))
    row("Geometric mean", *(cell for mean in means for cell in ("", "", number(mean))))
