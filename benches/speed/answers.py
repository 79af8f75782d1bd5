"""The true answers, from outside both sides."""

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import solve_ivp
from scipy.special import softmax

Array = NDArray[np.float64]

NU = 0.01 / np.pi
K = 4 * np.pi
LORENZ = {"a": 10.0, "b": 15.0, "c": 8 / 3}
LORENZ_START = [-8.0, 7.0, 27.0]


def relative(found: Array, true: Array) -> float:
    return float(np.linalg.norm(found.ravel() - true.ravel()) / np.linalg.norm(true))


def grid(first: Array, second: Array) -> Array:
    return np.stack(np.meshgrid(first, second, indexing="ij"), axis=-1).reshape(-1, 2)


def burgers() -> tuple[Array, Array]:
    """Points (x, t) on the grid of DeepXDE's demo, and u there by the Cole-Hopf integral."""
    points = grid(np.linspace(-1, 1, 256), np.linspace(0, 0.99, 100))
    z = np.linspace(-10, 10, 401)
    y = np.pi * (points[:, :1] - np.sqrt(4 * NU * points[:, 1:]) * z)
    return points, -np.sum(np.sin(y) * softmax(-np.cos(y) / (2 * np.pi * NU) - z**2, axis=1), axis=1)


def helmholtz() -> tuple[Array, Array]:
    """Points (x, y), and u there."""
    points = grid(np.linspace(0, 1, 101), np.linspace(0, 1, 101))
    return points, np.sin(K * points).prod(axis=1)


def lorenz() -> tuple[Array, Array]:
    """25 times, and a row of X, Y and Z for each."""
    a, b, c = LORENZ.values()
    t = np.linspace(0, 3, 26)[1:]

    def rate(_: float, s: Array) -> list[float]:
        return [a * (s[1] - s[0]), s[0] * (b - s[2]) - s[1], s[0] * s[1] - c * s[2]]

    return t, solve_ivp(rate, [0, 3], LORENZ_START, t_eval=t, method="DOP853", rtol=1e-13, atol=1e-13).y.T


def coefficient_error(found: dict[str, float], true: dict[str, float]) -> float:
    """The worst relative error; infinite unless the names are the same."""
    return max(abs(found[name] / true[name] - 1) for name in true) if found.keys() == true.keys() else np.inf
