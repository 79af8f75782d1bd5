"""The problems that both sides solve, as jetpde states them, each with the error of the result in `run`."""

from collections.abc import Callable
from dataclasses import dataclass

from . import answers, product

BURGERS = """
fields = ["u"]
equations = ["u_t + u*u_x = 0.01/pi*u_xx"]
conditions = ["u = -sin(pi*x) at t = 0", "u = 0 on boundary"]
domain = { x = [-1, 1], t = [0, 0.99] }
"""
HELMHOLTZ = """
fields = ["u"]
equations = ["-laplace(u) - k^2*u = k^2*sin(k*x)*sin(k*y)"]
conditions = ["u = 0 on boundary"]
domain = { x = [0, 1], y = [0, 1] }
define = { k = "4*pi" }
"""
LORENZ = """
fields = ["X", "Y", "Z"]
equations = ["X_t = a*(Y - X)", "Y_t = X*(b - Z) - Y", "Z_t = X*Y - c*Z"]
conditions = ["X = -8 at t = 0", "Y = 7 at t = 0", "Z = 27 at t = 0"]
domain = { t = [0, 3] }
unknowns = { a = 1, b = 1, c = 1 }
data = [{ file = "lorenz.csv" }]
"""
SIVASHINSKY = """
fields = ["u"]
equations = ["u_t + u*u_x + u_xx + u_xxxx = 0"]
conditions = ["u = -sin(pi*x/10) at t = 0"]
domain = { x = [-10, 10], t = [0, 50] }
"""


@dataclass
class Problem:
    text: str
    error: Callable[[product.Run], float]

    def solve(self, *flags: object) -> tuple[float, float]:
        """The seconds of the command, and its true error. The peers of these problems are networks too."""
        run = product.solve(self.text, "--method", "network", *flags)
        return run.seconds, self.error(run)

    def time_to(self, error: float, seed: int) -> float:
        """Asks for this error, and for half as much again while the true one is larger. Every attempt counts."""
        total = 0.0
        for halvings in range(8):
            seconds, found = self.solve("--tolerance", error / 2**halvings, "--seed", seed)
            total += seconds
            if found <= error:
                return total
        return float("inf")


def forward(text: str, header: str, points: answers.Array, true: answers.Array) -> Problem:
    return Problem(text, lambda _: answers.relative(product.predict(header, points), true))


def burgers() -> Problem:
    return forward(BURGERS, "x,t", *answers.burgers())


def helmholtz() -> Problem:
    return forward(HELMHOLTZ, "x,y", *answers.helmholtz())


def lorenz() -> Problem:
    def error(run: product.Run) -> float:
        found = {name: own["value"] for name, own in run.summary["unknowns"].items()}
        return answers.coefficient_error(found, answers.LORENZ)

    product.write("lorenz.csv", "t,X,Y,Z", *answers.lorenz())
    return Problem(LORENZ, error)
