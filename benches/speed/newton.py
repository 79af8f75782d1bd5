"""Gauss-Newton steps: beside a PINN in JAX, and beside a plain matrix product."""

import subprocess

from . import peers, problems, product
from .table import heading, ratios, row, spread

GOAL = 1e-5
# The seconds after which the peer gives up.
LIMIT = 120


def jax(seeds: range) -> None:
    """Time to 1e-5 on Burgers' equation, beside a Gauss-Newton PINN in JAX."""
    heading("JAX's seconds", "Its error", "jetpde's seconds", "Times sooner")
    problem, results = problems.burgers(), []
    for seed in seeds:
        seconds, error = peers.call("gauss_newton", seed=seed, goal=GOAL, limit=LIMIT, hidden=[12] * 5, interior=1800)
        results.append((seconds, error, problem.time_to(GOAL, seed)))
    times, errors, own = zip(*results, strict=True)
    row(spread(times), spread(errors), spread(own), ratios(times, own))


def step(_: range) -> None:
    """The GFLOP/s of a whole step, beside faer's matrix product."""
    print(flush=True)
    subprocess.run(["cargo", "bench", "-q", "-p", "jetpde-optim", "--bench", "step"], cwd=product.ROOT, check=True)
