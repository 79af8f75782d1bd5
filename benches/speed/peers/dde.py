"""DeepXDE, with the networks, points and schedules of its own demos. DDE_BACKEND chooses the back end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import deepxde as dde
import numpy as np

from .. import answers
from . import serve

BACKEND = dde.backend.backend_name


@dataclass
class Recipe:
    model: Any
    adam_steps: int
    error: Callable[[], float]
    then_lbfgs: bool = False
    unknowns: list[Any] = field(default_factory=list)


def value(u: Any) -> Any:
    """With JAX or forward differentiation, a quantity comes paired with the function that makes it."""
    return u[0] if isinstance(u, tuple) else u


def constant(level: float) -> Callable[[Any], float]:
    return lambda _: level


def field_error(model: Any, answer: Callable[[], tuple[answers.Array, answers.Array]]) -> Callable[[], float]:
    points, true = answer()
    return lambda: answers.relative(model.predict(points), true)


def burgers() -> Recipe:
    def residual(x: Any, u: Any) -> Any:
        u_x, u_t = (value(dde.grad.jacobian(u, x, j=j)) for j in (0, 1))
        return u_t + value(u) * u_x - answers.NU * value(dde.grad.hessian(u, x))

    domain = dde.geometry.GeometryXTime(dde.geometry.Interval(-1, 1), dde.geometry.TimeDomain(0, 0.99))
    conditions = [
        dde.icbc.DirichletBC(domain, constant(0), lambda _, on: on),
        dde.icbc.IC(domain, lambda x: -np.sin(np.pi * x[:, :1]), lambda _, on: on),
    ]
    data = dde.data.TimePDE(domain, residual, conditions, num_domain=2540, num_boundary=80, num_initial=160)
    model = dde.Model(data, dde.nn.FNN([2, 20, 20, 20, 1], "tanh", "Glorot normal"))
    return Recipe(model, 15_000, field_error(model, answers.burgers), then_lbfgs=True)


def helmholtz() -> Recipe:
    def residual(x: Any, u: Any) -> Any:
        laplace = sum(value(dde.grad.hessian(u, x, i=i, j=i)) for i in (0, 1))
        source = dde.backend.sin(answers.K * x[:, :1]) * dde.backend.sin(answers.K * x[:, 1:])
        return laplace + answers.K**2 * (value(u) + source)

    def vanish_on_boundary(x: Any, u: Any) -> Any:
        bubble = x * (1 - x)
        return bubble[..., :1] * bubble[..., 1:] * u

    data = dde.data.PDE(dde.geometry.Rectangle([0, 0], [1, 1]), residual, [], num_domain=400, num_boundary=80)
    network = dde.nn.FNN([2, 150, 150, 150, 1], "sin", "Glorot uniform")
    network.apply_output_transform(vanish_on_boundary)
    model = dde.Model(data, network)
    return Recipe(model, 5_000, field_error(model, answers.helmholtz))


def lorenz() -> Recipe:
    variables = [dde.Variable(1.0) for _ in answers.LORENZ]

    def residual(t: Any, state: Any, unknowns: list[Any]) -> list[Any]:
        a, b, c = unknowns
        x, y, z = (value(state)[:, i : i + 1] for i in range(3))
        rates = [a * (y - x), x * (b - z) - y, x * y - c * z]
        return [value(dde.grad.jacobian(state, t, i=i)) - rate for i, rate in enumerate(rates)]

    def error() -> float:
        if BACKEND == "tensorflow.compat.v1":
            found = model.sess.run(variables)
        else:
            found = [v.value if BACKEND == "jax" else dde.backend.to_numpy(v) for v in variables]
        return answers.coefficient_error(dict(zip(answers.LORENZ, map(float, found), strict=True)), answers.LORENZ)

    domain, (t, states) = dde.geometry.TimeDomain(0, 3), answers.lorenz()
    conditions = []
    for i, start in enumerate(answers.LORENZ_START):
        conditions.append(dde.icbc.IC(domain, constant(start), lambda _, on: on, component=i))
        conditions.append(dde.icbc.PointSetBC(t[:, None], states[:, i : i + 1], component=i))
    # Only JAX passes the unknowns.
    equations = residual if BACKEND == "jax" else lambda t, state: residual(t, state, variables)
    data = dde.data.PDE(domain, equations, conditions, num_domain=400, num_boundary=2, anchors=t[:, None])
    model = dde.Model(data, dde.nn.FNN([1, 40, 40, 40, 3], "tanh", "Glorot uniform"))
    return Recipe(model, 60_000, error, unknowns=variables)


def sivashinsky() -> Recipe:
    """It has no demo, and only its steps are timed."""

    def residual(x: Any, u: Any) -> Any:
        u_x, u_t = (value(dde.grad.jacobian(u, x, j=j)) for j in (0, 1))
        u_xx = dde.grad.hessian(u, x)
        return u_t + value(u) * u_x + value(u_xx) + value(dde.grad.hessian(u_xx, x))

    domain = dde.geometry.GeometryXTime(dde.geometry.Interval(-10, 10), dde.geometry.TimeDomain(0, 50))
    start = dde.icbc.IC(domain, lambda x: -np.sin(np.pi * x[:, :1] / 10), lambda _, on: on)
    data = dde.data.TimePDE(domain, residual, [start], num_domain=10_000, num_initial=160)
    return Recipe(dde.Model(data, dde.nn.FNN([2, 50, 50, 50, 50, 1], "sin", "Glorot normal")), 0, lambda: np.nan)


RECIPES = {recipe.__name__: recipe for recipe in (burgers, helmholtz, lorenz, sivashinsky)}


class Stopwatch(dde.callbacks.Callback):  # type: ignore[misc]
    """Notes when each step has ended, and stops the training after `span` seconds past its compilation."""

    def __init__(self, span: float) -> None:
        super().__init__()
        self.span = span
        self.ends: list[float] = []

    def on_epoch_end(self) -> None:
        # JAX returns before its work is done.
        if BACKEND == "jax":
            self.model.opt_state[0].count.block_until_ready()
        self.ends.append(time.perf_counter())
        self.model.stop_training = len(self.ends) > 5 and self.ends[-1] - self.ends[1] > self.span


def run(problem: str, precision: str, autodiff: str, xla: bool, seed: int = 0, span: float = 0) -> Any:
    """With a `span`, the seconds of each Adam step in it. Else the whole recipe's seconds, and its final error."""
    dde.config.set_default_float(precision)
    dde.config.set_default_autodiff(autodiff)
    if xla:
        dde.config.enable_xla_jit()
    dde.config.set_random_seed(seed)
    recipe = RECIPES[problem]()
    model, began = recipe.model, time.perf_counter()
    model.compile("adam", lr=1e-3, external_trainable_variables=recipe.unknowns or None)
    if span:
        watch = Stopwatch(span)
        model.train(iterations=10**6, display_every=10**6, callbacks=[watch])
        return np.diff(watch.ends[1:]).tolist()
    model.train(iterations=recipe.adam_steps)
    if recipe.then_lbfgs:
        model.compile("L-BFGS")
        model.train()
    return time.perf_counter() - began, recipe.error()


if __name__ == "__main__":
    serve(run)
