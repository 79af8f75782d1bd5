"""Beside DeepXDE: whole recipes, and single Adam steps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import peers, problems, product
from .table import heading, number, ratios, row, spread

# The seconds for which Adam steps are timed.
SPAN = 1.5


@dataclass(frozen=True)
class Backend:
    name: str
    autodiff: str = "reverse"
    xla: bool = False

    def __str__(self) -> str:
        return self.name + (", XLA" if self.xla else "")

    def call(self, problem: str, precision: str, **arguments: Any) -> Any:
        environment = {"DDE_BACKEND": self.name, "JAX_ENABLE_X64": str(int(precision == "float64"))}
        settings = {"problem": problem, "precision": precision, "autodiff": self.autodiff, "xla": self.xla}
        return peers.call("dde", environment, **settings, **arguments)

    def step(self, problem: str, precision: str) -> list[float]:
        return list(self.call(problem, precision, span=SPAN))


# Forward differentiation helps only JAX. XLA makes TensorFlow faster on some problems and far slower on others.
PYTORCH = Backend("pytorch")
BACKENDS = [Backend("jax", "forward"), Backend("tensorflow", xla=True), Backend("tensorflow.compat.v1"), PYTORCH]


def fastest(problem: str, precision: str, backends: list[Backend]) -> tuple[Backend, list[float]]:
    """The back end with the shortest Adam step, and the seconds of its steps."""
    timed = [(backend, backend.step(problem, precision)) for backend in backends]
    return min(timed, key=lambda pair: np.median(pair[1]))


def recipes(seeds: range) -> None:
    """Time to the final error of DeepXDE's demos, and the error in a tenth of their time."""
    heading(
        *("Problem", "DeepXDE on", "Its seconds", "Its error"),
        *("Seconds to that error", "Times sooner", "Error in a tenth of its time", "Times smaller"),
    )
    # L-BFGS needs float64 and PyTorch: JAX has none, TensorFlow 1's stops after a few dozen steps, and with XLA the
    # recipe takes over ten minutes. Adam alone runs in the demos' own float32.
    for make, precision, backends in [
        (problems.burgers, "float64", [PYTORCH]),
        (problems.helmholtz, "float32", BACKENDS),
        (problems.lorenz, "float32", BACKENDS),
    ]:
        name, problem, results = make.__name__, make(), []
        backend, _ = fastest(name, precision, backends)
        for seed in seeds:
            seconds, error = backend.call(name, precision, seed=seed)
            _, least = problem.solve("--time", seconds / 10, "--seed", seed)
            results.append((seconds, error, problem.time_to(error, seed), least))
        times, errors, own_times, own_errors = zip(*results, strict=True)
        row(
            *(name.capitalize(), f"{backend}, {precision}", spread(times), spread(errors)),
            *(spread(own_times), ratios(times, own_times), spread(own_errors), ratios(errors, own_errors)),
        )


@dataclass
class Training:
    """A peer's recipe in expert settings. DeepXDE evaluates the equation at all its points, those of conditions too."""

    problem: str
    network: str
    sampling: str
    steps: int

    def step(self, precision: str, *flags: object) -> float:
        """The seconds of a step, with its share of the checks: the difference between a long and a short run."""

        def seconds(steps: int) -> float:
            text = f"""{self.problem}
                network = {{ {self.network}, initialiser = "glorot-normal" }}
                sampling = {{ {self.sampling} }}
                training = {{ precision = "{precision}", stages = [{{ optimiser = "adam", steps = {steps} }}] }}
            """
            summary = product.solve(text, *flags).summary
            assert summary["work"]["steps"] == steps
            return float(summary["seconds"])

        return (seconds(self.steps + 1) - seconds(1)) / self.steps


TRAININGS = {
    "burgers": Training(
        problems.BURGERS,
        'hidden = [20, 20, 20], activation = "tanh"',
        "interior = 2780, boundary = 80, initial = 160",
        steps=3000,
    ),
    "sivashinsky": Training(
        problems.SIVASHINSKY,
        'hidden = [50, 50, 50, 50], activation = "sin"',
        "interior = 10160, initial = 160",
        steps=100,
    ),
}


def adam(seeds: range) -> None:
    """One Adam step, on the same network and as many points."""
    heading("Problem", "Precision", "Fastest back end", "Its ms", "jetpde's ms", "Times faster")
    for name, training in TRAININGS.items():
        for precision in "float32", "float64":
            backend, steps = fastest(name, precision, BACKENDS)
            peer, own = float(np.median(steps)), [training.step(precision, "--seed", seed) for seed in seeds]
            low, high = (number(1e3 * end) for end in np.percentile(steps, [10, 90]))
            cells = f"{number(1e3 * peer)} ({low} to {high})", spread(1e3 * step for step in own)
            row(name.capitalize(), precision, backend, *cells, spread(peer / step for step in own))
