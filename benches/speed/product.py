"""Runs the `jetpde` command as a user would, from its start to its last file."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .answers import Array

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str

    @property
    def summary(self) -> Any:
        return json.loads(self.output)


def jetpde(*words: object) -> Run:
    began = time.perf_counter()
    # A child's own peak includes its parent's memory at the fork, so a small process stands between.
    line = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={os.getcwd()}/peak", "jetpde", *map(str, words)]
    done = subprocess.run(line, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode > 1:
        sys.exit(f"jetpde failed on {words}:\n{done.stderr}")
    return Run(seconds, int(Path("peak").read_text()) * 1024 / 1e6, done.stdout)


def solve(problem: str, *flags: object) -> Run:
    """Leaves the result in `run`."""
    Path("problem.toml").write_text(problem)
    return jetpde("solve", "problem.toml", "-o", "run", "--json", *flags)


def write(name: str, header: str, *columns: Array) -> None:
    np.savetxt(name, np.column_stack(columns), delimiter=",", header=header, comments="")


def read(name: str) -> Array:
    """The columns of a CSV file."""
    return np.loadtxt(name, delimiter=",", skiprows=1, unpack=True)


def predict(header: str, points: Array) -> Array:
    """The last field of the result in `run`."""
    write("points.csv", header, points)
    jetpde("predict", "run/model.jetpde", "points.csv", "-o", "values.csv")
    return np.asarray(read("values.csv")[-1])
