"""The other side. Each module is a program, so that its threads, settings and memory end with it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any


def call(module: str, environment: dict[str, str] | None = None, **arguments: Any) -> Any:
    """Runs a peer's function with these arguments in a process of its own, and returns its answer."""
    words = [sys.executable, "-m", f"{__name__}.{module}"]
    variables = os.environ | (environment or {})
    done = subprocess.run(words, input=json.dumps(arguments), env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{module} failed on {str(arguments)[:200]}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def serve(function: Callable[..., Any]) -> None:
    """The far end of `call`."""
    print("\n" + json.dumps(function(**json.load(sys.stdin))))
