"""Formulas from data, beside PySINDy."""

from dataclasses import dataclass

import numpy as np

from . import answers, peers, product
from .table import heading, row, spread

SCATTERED = 10_000


@dataclass
class System:
    name: str
    example: str
    period: tuple[float, float]
    duration: float
    shape: tuple[int, int]
    order: int
    law: dict[str, float]

    def truth(self, shape: tuple[int, int], start: float, end: float) -> tuple[answers.Array, ...]:
        """x, t and u[x, t] on a grid."""
        x, t = np.linspace(*self.period, shape[0], endpoint=False), np.linspace(start, end, shape[1])
        product.write("points.csv", "x,t", answers.grid(x, t))
        problem, times = product.ROOT / "examples" / self.example / "truth.toml", f"domain.t=[0, {end}]"
        product.jetpde("simulate", problem, "--set", times, "--at", "points.csv", "-o", "truth")
        return x, t, product.read("truth/solution.csv")[-1].reshape(shape)

    def find(self, points: answers.Array, u: answers.Array, *flags: object) -> tuple[product.Run, float]:
        """jetpde's run on these samples, and its worst coefficient error."""
        product.write("samples.csv", "x,t,u", points, u)
        t = points[:, 1]
        arguments = ", ".join(["u", *("u_" + "x" * k for k in range(1, self.order + 1))])
        problem = f"""
            fields = ["u"]
            equations = ["u_t = N({arguments})"]
            domain = {{ t = [{t.min()}, {t.max()}], x = {list(self.period)}, periodic = ["x"] }}
            unknowns = {{ N = "formula" }}
            data = [{{ file = "samples.csv" }}]
        """
        run = product.solve(problem, *flags)
        found = {term["term"]: term["coefficient"] for term in run.summary["laws"]["N"]["terms"]}
        return run, answers.coefficient_error(found, self.law)


BURGERS = System("Burgers", "burgers", (-8, 8), 10, (256, 201), 2, {"u*u_x": -1, "u_xx": 0.1})
KDV = System("KdV", "kdv", (-20, 20), 40, (512, 201), 3, {"u*u_x": -1, "u_xxx": -1})
CHAOS = System("chaotic KS", "chaos", (0, 32 * np.pi), 100, (512, 251), 4, {"u*u_x": -1, "u_xx": -1, "u_xxxx": -1})


def noisy(u: answers.Array, level: float, seed: int) -> answers.Array:
    return np.random.default_rng(seed).normal(u, level * u.std())


def sindy(seeds: range) -> None:
    """Coefficient errors beside PySINDy's weak form."""
    sides = ["PySINDy, grid", "jetpde, grid", f"jetpde, {SCATTERED:,} samples"]
    heading("System", "Noise", *(cell for side in sides for cell in (side, "Seconds")))
    for system in BURGERS, KDV, CHAOS:
        x, t, clean = system.truth(system.shape, 0, system.duration)
        points = answers.grid(x, t)
        for level in 0, 0.1:
            results = []
            for seed in seeds:
                u = noisy(clean, level, seed)
                np.savez("grid.npz", x=x, t=t, u=u)
                seconds, error = peers.call("sindy", file="grid.npz", order=system.order, true=system.law, seed=seed)
                figures = [error, seconds]
                for rows in slice(None), np.random.default_rng(seed).choice(u.size, SCATTERED, replace=False):
                    run, error = system.find(points[rows], u.ravel()[rows], "--seed", seed)
                    figures += [error, run.seconds]
                results.append(figures)
            row(system.name, f"{level:.0%}", *map(spread, zip(*results, strict=True)))
