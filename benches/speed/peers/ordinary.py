"""SciPy's solvers, and a Fourier method in NumPy, on the problems in one coordinate of space or none."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.integrate import solve_bvp, solve_ivp

from . import serve


def allen_cahn(points: Any, rung: tuple[int, int]) -> Any:
    """Integrating-factor Runge-Kutta, to ten times. The points are every few nodes at each of them."""
    nodes, steps = rung
    h, x = 0.1 / steps, np.linspace(-1, 1, nodes, endpoint=False)
    half = np.exp(-1e-4 * h / 2 * (np.pi * np.arange(nodes // 2 + 1)) ** 2)

    def reaction(modes: Any) -> Any:
        u = np.fft.irfft(modes)
        return np.fft.rfft(5 * h * (u - u * u * u))

    modes, answers = np.fft.rfft(x**2 * np.cos(np.pi * x)), []
    for step in range(1, 10 * steps + 1):
        first, middle = reaction(modes), half * modes
        second = reaction(middle + half * first / 2)
        third = reaction(middle + second / 2)
        fourth = reaction(half * (middle + third))
        modes = half * (middle + half * first / 6 + (second + third) / 3) + fourth / 6
        if step % steps == 0:
            answers.append(np.fft.irfft(modes)[:: 10 * nodes // points.shape[1]])
    return [np.concatenate(answers)]


def robertson(points: Any, tolerance: float) -> Any:
    def rates(_: float, y: Any) -> list[float]:
        decay, back, pairing = 0.04 * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] * y[1]
        return [back - decay, decay - back - pairing, pairing]

    return solve_ivp(rates, (0, 1e5), [1, 0, 0], "LSODA", points[0], rtol=tolerance, atol=1e-6 * tolerance).y


def layer(points: Any, tolerance: float) -> Any:
    def slopes(_: Any, y: Any) -> Any:
        return np.stack([y[1], (y[1] - 1) / 1e-4])

    def ends(left: Any, right: Any) -> Any:
        return np.array([left[0], right[0]])

    found = solve_bvp(slopes, ends, np.linspace(0, 1, 11), np.zeros((2, 11)), tol=tolerance, max_nodes=10**5)
    return found.sol(points[0])[:1]


LADDERS: dict[str, tuple[Callable[..., Any], list[Any]]] = {
    "allen-cahn": (
        allen_cahn,
        [(256, 2), (512, 2), (1024, 4), (1024, 8), (2048, 8), (2048, 16), (4096, 16), (8192, 32), (32768, 64)],
    ),
    "robertson": (robertson, [*np.logspace(-2, -9, 15), 1e-12]),
    "layer": (layer, list(np.logspace(0, -6, 13))),
}


def climb(name: str, points: list[list[float]], threads: int, repeats: int) -> list[tuple[float, Any]]:
    """For each rung: the least seconds of some repeats, and the answer. None of these can use more threads."""
    function, rungs = LADDERS[name]
    runs = [partial(function, np.array(points), rung) for rung in rungs]
    return [(min(timeit.repeat(run, number=1, repeat=repeats)), np.array(run()).tolist()) for run in runs]


if __name__ == "__main__":
    serve(climb)
