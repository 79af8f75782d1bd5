"""How jetpde's own cost changes with threads, samples and the time range."""

from collections.abc import Callable
from statistics import fmean

import numpy as np

from . import answers, problems, product
from .discovery import BURGERS, KDV, System, noisy
from .table import heading, number, ratios, row, spread
from .training import TRAININGS

WAVE = """
fields = ["u"]
equations = ["u_tt = u_xx"]
conditions = ["u = sin(pi*x) at t = 0", "u_t = 0 at t = 0", "u = 0 on boundary"]
domain = {{ t = [0, {}], x = [0, 1] }}
"""
Job = Callable[[int], product.Run]
Samples = tuple[answers.Array, answers.Array]


def sampler(system: System, span: tuple[float, float], count: int, noise: float) -> Callable[[int], Samples]:
    """For a seed, so many random nodes of a fine grid, and the values there."""
    x, t, u = system.truth((1000, 1001), *span)

    def draw(seed: int) -> Samples:
        rows = np.random.default_rng(seed).choice(u.size, count, replace=False)
        return answers.grid(x, t)[rows], noisy(u.ravel()[rows], noise, seed)

    return draw


def found(system: System, points: answers.Array, u: answers.Array, *flags: object) -> product.Run:
    run, error = system.find(points, u, *flags)
    assert error < 0.05, f"{system.name} is not found in {len(u)} samples"
    return run


def discovery(system: System, span: tuple[float, float], count: int, noise: float, *flags: object) -> Job:
    draw = sampler(system, span, count, noise)
    return lambda seed: found(system, *draw(seed), "--seed", seed, *flags)


def threads(seeds: range) -> None:
    """Two threads against one."""
    heading("Work", "One thread, seconds", "Two threads", "Times faster")

    def burgers(count: int, seed: int) -> float:
        return problems.burgers().solve("--tolerance", 1e-6, "--threads", count, "--seed", seed)[0]

    jobs = {count: discovery(KDV, (0, 26.8), 10_000, 0, "--threads", count) for count in (1, 2)}
    works: dict[str, Callable[[int, int], float]] = {
        "Adam step, Sivashinsky, float64": lambda count, _: TRAININGS["sivashinsky"].step(
            "float64", "--threads", count
        ),
        "`solve`, Burgers to 1e-6 by networks": burgers,
        "`solve`, the KdV formula": lambda count, seed: jobs[count](seed).seconds,
    }
    for name, work in works.items():
        one, two = zip(*((work(1, seed), work(2, seed)) for seed in seeds), strict=True)
        row(name, spread(one), spread(two), ratios(one, two))


def scale(seeds: range) -> None:
    """Ten times the samples, the time range or the points; and start-up."""
    heading("Work", "Sizes", "Seconds", "Factor", "Peak MB", "Factor")

    def compare(name: str, sizes: list[int], job: Callable[[int], Job]) -> None:
        runs = [list(map(job(size), seeds)) for size in sizes]
        cells = []
        for figures in [[run.seconds for run in own] for own in runs], [[run.megabytes for run in own] for own in runs]:
            factors = (ratios(large, small) for small, large in zip(figures, figures[1:], strict=False))
            cells += ["; ".join(number(float(np.median(own))) for own in figures), "; ".join(factors)]
        row(name, "; ".join(f"{size:,}" for size in sizes), *cells)

    def predict_file(count: int) -> Job:
        product.write("points.csv", "t,x", np.random.default_rng(0).random((count, 2)))
        return lambda _: product.jetpde("predict", "run/model.jetpde", "points.csv", "-o", "values.csv")

    def predict_grid(count: int) -> Job:
        grid = f"t=0:1:1000,x=0:1:{count // 1000}"
        return lambda _: product.jetpde("predict", "run/model.jetpde", "--grid", grid, "-o", "values.csv")

    def samples(count: int) -> Job:
        return discovery(BURGERS, (0, 6.7), count, 0.05)

    def duration(length: int) -> Job:
        """The mean cost of the stretches that make up the same samples: one may take three times as long as another."""
        draw = sampler(KDV, (10, 210), 100_000, 0)

        def mean(seed: int) -> product.Run:
            points, u = draw(seed)
            stretches = ((start <= points[:, 1]) & (points[:, 1] <= start + length) for start in range(10, 210, length))
            runs = [found(KDV, points[rows], u[rows], "--seed", seed) for rows in stretches]
            return product.Run(fmean(run.seconds for run in runs), fmean(run.megabytes for run in runs), "")

        return mean

    def string(length: int) -> Job:
        return lambda seed: product.solve(
            WAVE.format(length), "--method", "network", "--tolerance", 1e-4, "--seed", seed
        )

    compare("Burgers' formula, 5% noise: samples", [10**4, 10**5, 10**6], samples)
    compare("The KdV formula, 500 samples per unit: time range", [20, 200], duration)
    compare("A vibrating string, to 1e-4 by networks: time range", [8, 80, 800], string)
    compare("`predict` from a file: points", [10**5, 10**6], predict_file)
    compare("`predict` on a grid: points", [10**6, 10**7], predict_grid)

    heading("Start-up", "ms")
    product.write("points.csv", "t,x", np.array([[0.5, 0.5]]))
    for words in ["--version"], ["predict", "run/model.jetpde", "points.csv"]:
        row(f"`jetpde {' '.join(words)}`", spread(1e3 * product.jetpde(*words).seconds for _ in range(21)))
