"""Four models to fit: as jetpde's text, and as rates on a grid for its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .answers import Array

# NumPy or CasADi.
Library = Any


@dataclass
class Lines:
    """y' = rates(library, t, y, numbers), of which `read` gives the measured values."""

    start: Array
    rates: Callable[[Library, Any, Any, Any], Any]
    read: Callable[[Library, Any], Any]
    # How far from its diagonal the Jacobian reaches, on a grid.
    band: int | None = None


@dataclass
class Model:
    title: str
    keys: dict[str, Any]
    truth: dict[str, float]
    guess: dict[str, float]
    times: Array
    # The names of the values at each time, and their noise.
    columns: list[str]
    noise: float
    # For a number of intervals, which an ordinary equation ignores.
    lines: Callable[[int], Lines]
    grids: tuple[int, ...] = (0,)


def stack(library: Library, *parts: Any) -> Any:
    return np.hstack(parts) if library is np else library.vertcat(*parts)


def predators(_: int) -> Lines:
    def rates(library: Library, t: Any, y: Any, k: Any) -> Any:
        return stack(library, (k[0] - k[1] * y[1]) * y[0], (k[3] * y[0] - k[2]) * y[1])

    return Lines(np.array([30.0, 4.0]), rates, lambda _, y: y)


def pathway(_: int) -> Lines:
    """An enzyme binds its substrate 100,000 times faster than the product forms and decays."""

    def rates(library: Library, t: Any, y: Any, k: Any) -> Any:
        binding, turnover = 1e5 * ((1 - y[1]) * y[0] - k[0] * y[1]), k[1] * y[1]
        return stack(library, -binding, binding - turnover, turnover - k[2] * y[2], k[2] * y[2] - k[3] * y[3])

    return Lines(np.array([10.0, 0, 0, 0]), rates, lambda library, y: stack(library, y[0], y[2], y[3]))


def front(count: int) -> Lines:
    def rates(library: Library, t: Any, y: Any, k: Any) -> Any:
        wide = stack(library, y[1], y, y[count - 1])
        return k[0] * count**2 * (wide[2:] - 2 * y + wide[: count + 1]) + k[1] * y * (1 - y)

    sensors = [count * tenths // 10 for tenths in (1, 3, 5, 7, 9)]
    return Lines(0.5 * np.exp(-50 * np.linspace(0, 1, count + 1) ** 2), rates, lambda _, y: y[sensors], 1)


def column(count: int) -> Lines:
    def rates(library: Library, t: Any, y: Any, k: Any) -> Any:
        wide = stack(library, library.exp(-(((t - 0.3) / 0.1) ** 2)), y, y[count - 2])
        left, right = wide[:count], wide[2:]
        return k[0] * count**2 * (right - 2 * y + left) - k[1] * count * (right - left) / 2 - k[2] * y

    sensors = [count * tenths // 10 - 1 for tenths in (2, 5, 8)]
    return Lines(np.zeros(count), rates, lambda _, y: y[sensors], 1)


MODELS = {
    "predators": Model(
        "Lotka-Volterra, 4 numbers",
        {
            "fields": ["H", "L"],
            "equations": ["H_t = (a - b*L)*H", "L_t = (e*H - c)*L"],
            "conditions": ["H = 30 at t = 0", "L = 4 at t = 0"],
            "domain": {"t": (0, 20)},
        },
        {"a": 0.55, "b": 0.028, "c": 0.8, "e": 0.024},
        {"a": 0.6, "b": 0.025, "c": 0.7, "e": 0.028},
        np.linspace(0.5, 20, 40),
        ["H", "L"],
        2,
        predators,
    ),
    "pathway": Model(
        "A stiff pathway, 4 numbers",
        {
            "fields": ["S", "C", "P", "Q"],
            "equations": ["S_t = -bind", "C_t = bind - k*C", "P_t = k*C - a*P", "Q_t = a*P - b*Q"],
            "conditions": ["S = 10 at t = 0", "C = 0 at t = 0", "P = 0 at t = 0", "Q = 0 at t = 0"],
            "domain": {"t": (0, 20)},
            "define": {"bind": "1e5*((1 - C)*S - K*C)"},
        },
        {"K": 2, "k": 1.5, "a": 0.4, "b": 0.15},
        {"K": 1, "k": 1, "a": 1, "b": 0.1},
        np.linspace(0.5, 20, 40),
        ["S", "P", "Q"],
        0.05,
        pathway,
    ),
    "front": Model(
        "Fisher's front, 5 sensors",
        {
            "fields": ["u"],
            "equations": ["u_t = D*u_xx + r*u*(1 - u)"],
            "conditions": ["u = 0.5*exp(-50*x^2) at t = 0", "dn(u) = 0 on boundary"],
            "domain": {"t": (0, 2), "x": (0, 1)},
        },
        {"D": 0.01, "r": 4},
        {"D": 0.03, "r": 2},
        np.linspace(0.05, 2, 40),
        [f"u(x = 0.{tenths})" for tenths in (1, 3, 5, 7, 9)],
        0.01,
        front,
        (20, 40, 80, 160, 320),
    ),
    "column": Model(
        "A tracer in a column, 3 sensors",
        {
            "fields": ["c"],
            "equations": ["c_t = D*c_xx - v*c_x - k*c"],
            "conditions": ["c = 0 at t = 0", "c = exp(-((t - 0.3)/0.1)^2) at x = 0", "c_x = 0 at x = 1"],
            "domain": {"t": (0, 2), "x": (0, 1)},
        },
        {"D": 0.02, "v": 0.8, "k": 0.5},
        {"D": 0.04, "v": 1, "k": 0.3},
        np.linspace(0.05, 2, 40),
        [f"c(x = 0.{tenths})" for tenths in (2, 5, 8)],
        0.005,
        column,
        (20, 40, 80, 160, 320),
    ),
}
