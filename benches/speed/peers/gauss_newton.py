"""A Gauss-Newton PINN for Burgers' equation in JAX.

It is Levenberg-Marquardt with geodesic acceleration, on points that follow the residual.
"""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from scipy.linalg import blas, cho_factor, cho_solve

from .. import answers
from . import serve

INITIAL, BOUNDARY = 200, 100
STEPS_PER_DRAW = 5


def run(seed: int, goal: float, limit: float, hidden: list[int], interior: int) -> tuple[float, float]:
    """Trains until the true error is below `goal`, or for `limit` seconds. Returns the seconds, without those of
    compiling and of measuring that error, and the error."""
    jax.config.update("jax_enable_x64", True)
    random, widths = np.random.default_rng(seed), [2, *hidden, 1]
    shapes = zip(widths, widths[1:], strict=False)
    layers = [(random.normal(0, np.sqrt(1 / m), (m, n)), random.uniform(-0.5, 0.5, n)) for m, n in shapes]
    theta, unravel = ravel_pytree(layers)

    def u(theta: Any, point: Any) -> Any:
        *inner, (weights, bias) = unravel(theta)
        z = jnp.array([point[0], 2 * point[1] - 1])
        for w, b in inner:
            z = jnp.tanh(z @ w + b)
        return (z @ weights + bias)[0]

    def burgers(theta: Any, point: Any) -> Any:
        def along(f: Any, axis: int) -> Any:
            return lambda point: jax.jvp(f, (point,), (jnp.eye(2)[axis],))

        (value, u_x), (_, u_xx) = along(along(lambda point: u(theta, point), 0), 0)(point)
        return along(lambda point: u(theta, point), 1)(point)[1] + value * u_x - answers.NU * u_xx

    x, t = np.linspace(-1, 1, INITIAL), np.linspace(0, 1, BOUNDARY)
    edge = np.concatenate([np.column_stack([x, 0 * x]), answers.grid(np.array([-1.0, 1.0]), t)])
    given = np.concatenate([-np.sin(np.pi * x), np.zeros(2 * BOUNDARY)])
    inside, outside = interior**-0.5, 3 * len(edge) ** -0.5

    def each(f: Any) -> Any:
        return jax.jit(jax.vmap(f, (None, 0)))

    values, misfits = each(u), each(burgers)

    def stack(theta: Any, points: Any) -> Any:
        return jnp.concatenate([inside * misfits(theta, points), outside * (values(theta, edge) - given)])

    def stack_gradients(theta: Any, points: Any) -> Any:
        rows = [inside * each(jax.grad(burgers))(theta, points), outside * each(jax.grad(u))(theta, edge)]
        return jnp.concatenate(rows)

    residuals, jacobian = jax.jit(stack), jax.jit(stack_gradients)

    def draw(count: int) -> answers.Array:
        return random.uniform([-1, 0], [1, 1], (count, 2))

    def step(theta: Any, points: Any, damping: float) -> tuple[Any, float]:
        r, j = np.asarray(residuals(theta, points)), np.asarray(jacobian(theta, points))
        # BLAS knows that JᵀJ is symmetric, and XLA does not.
        gram, gradient = blas.dsyrk(1.0, j.T), r @ j
        for _ in range(12):
            factor = cho_factor(gram + damping * np.eye(len(gram)), overwrite_a=True, check_finite=False)
            d = -cho_solve(factor, gradient, check_finite=False)
            curvature = 20 * ((np.asarray(residuals(theta + 0.1 * d, points)) - r) / 0.1 - j @ d)
            a = -cho_solve(factor, curvature @ j, check_finite=False)
            for trial, change in [(theta + d + a / 2, 1 / 3), (theta + d / 2 + a / 8, 2)]:
                if np.sum(np.asarray(residuals(trial, points)) ** 2) < r @ r:
                    return trial, max(damping * change, 1e-14 * np.trace(gram))
            damping *= 4
        return theta, damping

    def redraw(theta: Any, points: Any) -> answers.Array:
        candidates, count = draw(4 * interior), interior // 4
        size = np.abs(misfits(theta, candidates))
        chance = size / size.mean() + 1
        chosen = random.choice(candidates, count, replace=False, p=chance / chance.sum())
        return np.concatenate([points[count:], chosen])

    (test, true), points, theta, damping = answers.burgers(), draw(interior), np.asarray(theta), 1e-2
    redraw(step(theta, points, damping)[0], points)
    seconds, error = 0.0, np.inf
    while error > goal and seconds < limit:
        began = time.perf_counter()
        for _ in range(STEPS_PER_DRAW):
            theta, damping = step(theta, points, damping)
        points = redraw(theta, points)
        seconds += time.perf_counter() - began
        error = answers.relative(np.asarray(values(theta, test)), true)
    return seconds, error


if __name__ == "__main__":
    serve(run)
