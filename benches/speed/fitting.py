"""Fits of unknown numbers beside SciPy and CasADi: the time to the same optimum, and how often poor guesses find it."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import jetpde
import numpy as np

from . import peers
from .answers import Array
from .models import MODELS, Model
from .peers.fits import solution
from .table import heading, number, row

# An optimum is the same within so many standard errors.
SAME = 0.25
# Poor guesses: how many, and by up to what factor each number is off.
POOR = 20, 4
# Tolerances, and for CasADi also counts of explicit steps between two times.
RUNGS = {"SciPy": (1e-3, 1e-4, 1e-5, 1e-6), "CasADi": (1, 2, 4, 16, 1e-4, 1e-6)}
# For each guess: the seconds, the numbers, and the seconds of the search alone.
Results = list[tuple[float, Any, float]]


def finest(model: Model, numbers: Array) -> Array:
    """Richardson's extrapolation from two fine grids."""
    coarse, fine = (solution(model, model.lines(factor * model.grids[-1]), numbers, 1e-10) for factor in (1, 2))
    return (4 * fine - coarse) / 3


def optimum(model: Model, data: Array) -> tuple[Array, Array]:
    """The least-squares numbers and their standard errors, by Gauss-Newton steps from the truth."""
    numbers = np.array(list(model.truth.values()), float)
    for _ in range(4):
        values = finest(model, numbers)
        jacobian = np.array(
            [(finest(model, numbers + step) - values).ravel() / step.sum() for step in 1e-4 * np.diag(numbers)]
        ).T
        numbers = numbers + np.linalg.lstsq(jacobian, (data - values).ravel())[0]
    return numbers, model.noise * np.sqrt(np.diag(np.linalg.inv(jacobian.T @ jacobian)))


def ours(model: Model, data: Array, guesses: Array) -> Results:
    """The whole call from Python, with its search, its intervals and its checks."""
    arrays = {"t": model.times} | {f"y{k}": column for k, column in enumerate(data.T)}
    measured = {
        "file": arrays,
        "columns": {name: f"y{k}" for k, name in enumerate(model.columns)},
        "sigma": model.noise,
    }
    results: Results = []
    for guess in guesses:
        unknowns = {name: {"start": start, "min": 0} for name, start in zip(model.truth, guess, strict=True)}
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            found = jetpde.solve(**model.keys, unknowns=unknowns, data=measured, progress=False)
        seconds = time.perf_counter() - began
        results.append((seconds, [found.unknowns[name].value for name in model.truth], seconds))
    return results


def quickest(
    name: str, peer: str, data: Array, guesses: Array, is_same: Callable[[Any], bool]
) -> tuple[Results, dict[str, Any]]:
    """A peer's runs and its settings: the first rung that gives the optimum, on the coarsest grid that does."""
    for grid in MODELS[name].grids:
        for rung in RUNGS[peer]:
            settings = {"name": name, "peer": peer, "grid": grid, "rung": rung, "data": data.tolist()}
            if is_same(call(settings, guesses[:1])[0][1]):
                return call(settings, guesses), settings
    return [], settings


def call(settings: dict[str, Any], guesses: Array) -> Results:
    results: Results = peers.call("fits", {"OPENBLAS_NUM_THREADS": "1"}, **settings, guesses=guesses.tolist())
    return results


def compare(name: str, model: Model, repeats: int) -> None:
    random, truth = np.random.default_rng(0), np.array(list(model.truth.values()))
    data = finest(model, truth)
    data += model.noise * random.normal(size=data.shape)
    best, errors = optimum(model, data)
    good, poor = (
        np.tile(list(model.guess.values()), (repeats, 1)),
        truth * POOR[1] ** random.uniform(-1, 1, (POOR[0], len(truth))),
    )

    def is_same(numbers: Any, within: float = SAME) -> bool:
        return bool(np.all(abs(np.array(numbers) - best) < within * errors))

    own = min((seconds for seconds, numbers, _ in ours(model, data, good) if is_same(numbers)), default=np.inf)
    cells, tries = [number(1e3 * own)], [ours(model, data, poor)]
    for peer in RUNGS:
        results, settings = quickest(name, peer, data, good, is_same)
        whole, search = (min((result[k] for result in results), default=np.inf) for k in (0, 2))
        cells += [number(1e3 * whole), number(whole / own)] + [number(1e3 * search)] * (peer == "CasADi")
        tries.append(call(settings, poor) if results else [])
    row(model.title, *cells, *(sum(is_same(numbers, 1) for _, numbers, _ in results) for results in tries))


def fits(seeds: range) -> None:
    """Milliseconds to the same optimum, beside SciPy and CasADi; and how often 20 poor guesses find it."""
    heading(
        "Model",
        "jetpde",
        "SciPy",
        "Ratio",
        "CasADi",
        "Ratio",
        "Once built",
        *(f"Found by {side}" for side in ("jetpde", *RUNGS)),
    )
    for name, model in MODELS.items():
        compare(name, model, len(seeds))
