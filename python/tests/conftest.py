import jetpde
import matplotlib
import numpy as np
import pytest

matplotlib.use("Agg")


@pytest.fixture
def decay():
    """The keys of a problem whose answer is exp(-t)."""
    return {"fields": ["y"], "equations": ["y_t = -y"], "conditions": ["y = 1 at t = 0"], "domain": {"t": (0, 2)}}


@pytest.fixture(scope="session")
def growth():
    """The law u_t = u - u^2, found in its solution."""
    t = np.linspace(0, 8, 400)
    return jetpde.discover({"t": t, "u": 1 / (1 + np.exp(4 - t))})
