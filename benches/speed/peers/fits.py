"""SciPy's least squares over `solve_ivp`, and CasADi's multiple shooting, on the models to fit."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import casadi
import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from ..answers import Array
from ..models import MODELS, Lines, Model
from . import serve

# From a guess to the numbers.
Fit = Callable[[Array], Array]
# A fit from a poor guess is given up after so many seconds.
PATIENCE = 10


def solution(model: Model, lines: Lines, numbers: Array, tolerance: float) -> Array:
    """A row of values for each time."""
    banded = {"lband": lines.band, "uband": lines.band} if lines.band else {}
    found = solve_ivp(
        lambda t, y: lines.rates(np, t, y, numbers),
        (0, model.times[-1]),
        lines.start,
        "LSODA",
        model.times,
        rtol=tolerance,
        atol=tolerance * model.noise,
        max_step=model.times[-1] / 20,
        **banded,
    )
    values = np.full((len(model.times), len(model.columns)), 1e6)
    values[: len(found.t)] = np.reshape([lines.read(np, y) for y in np.transpose(found.y)], (-1, values.shape[1]))
    return np.where(np.isfinite(values), values, 1e6)


def shooting(model: Model, lines: Lines, data: Array, tolerance: float) -> Fit:
    def fit(guess: Array) -> Array:
        began = time.perf_counter()

        def misfit(logarithms: Array) -> Array:
            if time.perf_counter() - began > PATIENCE:
                raise TimeoutError
            return (solution(model, lines, guess * np.exp(logarithms - 1), tolerance) - data).ravel()

        step = np.sqrt(tolerance)
        found = least_squares(misfit, np.ones(len(guess)), diff_step=step, ftol=1e-5, xtol=0.1 * step)
        return np.asarray(guess * np.exp(found.x - 1))

    return fit


def multiple_shooting(model: Model, lines: Lines, data: Array, rung: float) -> Fit:
    """A node at each time, and IPOPT on a Gauss-Newton Hessian. A rung counts RK4 steps, or is CVODES's tolerance."""
    size, count, length = len(lines.start), len(model.times), model.times[0]
    y, k = casadi.SX.sym("y", size), casadi.SX.sym("k", len(model.truth))
    start, t = casadi.SX.sym("start"), casadi.SX.sym("t")
    rates = lines.rates(casadi, start + t, y, casadi.exp(k))
    options = (
        {"simplify": True, "number_of_finite_elements": int(rung)}
        if rung >= 1
        else {"reltol": rung, "abstol": rung * model.noise}
    )
    system = {"x": y, "p": casadi.vertcat(k, start), "t": t, "ode": rates}
    step = casadi.integrator("step", "rk" if rung >= 1 else "cvodes", system, 0, length, options)
    step = step.expand() if rung >= 1 else step

    logarithms, nodes = casadi.MX.sym("k", k.numel()), casadi.MX.sym("y", size, count)
    parameters = casadi.vertcat(casadi.repmat(logarithms, 1, count), casadi.DM(model.times - length).T)
    gaps = step.map(count)(x0=casadi.horzcat(lines.start, nodes[:, :-1]), p=parameters)["xf"] - nodes
    read = casadi.Function("read", [y], [lines.read(casadi, y)])
    misfit, unknowns = casadi.vec(read.map(count)(nodes) - data.T) / model.noise, casadi.veccat(logarithms, nodes)
    jacobian, factor = casadi.jacobian(misfit, unknowns), casadi.MX.sym("factor")
    inputs = [unknowns, casadi.MX.sym("p", 0), factor, casadi.MX.sym("multipliers", gaps.numel())]
    hessian = casadi.Function("hessian", inputs, [factor * casadi.triu(jacobian.T @ jacobian)])
    problem = {"x": unknowns, "f": casadi.sumsqr(misfit) / 2, "g": casadi.vec(gaps)}
    limits = {"print_level": 0, "sb": "yes", "tol": 1e-2, "max_iter": 100, "max_wall_time": PATIENCE}
    quiet = {"print_time": False, "show_eval_warnings": False}
    solver = casadi.nlpsol("fit", "ipopt", problem, {"hess_lag": hessian, "ipopt": limits} | quiet)

    def fit(guess: Array) -> Array:
        # The nodes start on the data where those are the states, and else on the solution for the guess.
        states = data.T
        if data.shape[1] != size:
            march = step.mapaccum(count)(
                x0=lines.start, p=np.vstack([np.tile(np.log(guess), (count, 1)).T, model.times - length])
            )
            states = np.array(march["xf"])
        found = solver(x0=np.r_[np.log(guess), states.ravel("F")], lbg=0, ubg=0)
        return np.asarray(np.exp(np.array(found["x"]).ravel()[: len(guess)]))

    return fit


def run(
    name: str, peer: str, grid: int, rung: float, data: Any, guesses: Any
) -> list[tuple[float, list[float], float]]:
    """From each guess: the seconds, the numbers, and the seconds without those of building CasADi's functions."""
    warnings.simplefilter("ignore")
    model, results = MODELS[name], []
    build = partial(shooting if peer == "SciPy" else multiple_shooting, model, model.lines(grid), np.array(data), rung)
    # The first time loads libraries.
    build()
    began = time.perf_counter()
    fit = build()
    building = time.perf_counter() - began
    for guess in np.array(guesses):
        began = time.perf_counter()
        try:
            numbers = fit(guess)
        except (RuntimeError, TimeoutError, ValueError):
            numbers = 0 * guess
        seconds = time.perf_counter() - began
        results.append((building + seconds, numbers.tolist(), seconds))
    return results


if __name__ == "__main__":
    serve(run)
