"""PySINDy's weak form on a whole grid."""

import itertools
import time
import warnings

import numpy as np
import pysindy

from .. import answers
from . import serve

HALF_WIDTHS = [0.02, 0.05, 0.1]
THRESHOLDS = [1e-3, 3e-3, 1e-2, 3e-2, 0.06, 0.1, 0.3, 0.5]
SUBDOMAINS = 1000
AXES = {"ax_spatial": 0, "ax_time": 1, "ax_coord": 2}


def name(feature: str) -> str:
    """`u^2u_11` as `u^2*u_xx`."""
    product, mark, order = feature.rpartition("u_")
    return "*".join(filter(None, [product, mark + "x" * len(order)])) if mark else feature


def run(file: str, order: int, true: dict[str, float], seed: int) -> tuple[float, float]:
    """The seconds and the worst coefficient error of whichever setting comes closest to the true law."""
    warnings.simplefilter("ignore")
    data, results = np.load(file), []
    grid = np.stack(np.meshgrid(data["x"], data["t"], indexing="ij"), axis=-1)
    for shares in itertools.product(HALF_WIDTHS, repeat=2):
        np.random.seed(seed)
        began = time.perf_counter()
        library = pysindy.WeakPDELibrary(
            function_library=pysindy.PolynomialLibrary(degree=2, include_bias=False),
            derivative_order=order,
            spatiotemporal_grid=grid,
            K=SUBDOMAINS,
            H_xt=np.ptp(grid, axis=(0, 1)) * shares,
            p=6,
        )
        model = pysindy.SINDy(feature_library=library, optimizer=pysindy.STLSQ(alpha=1e-12))
        model.fit(data["u"][..., None], t=data["t"], feature_names=["u"])
        seconds, names = time.perf_counter() - began, list(map(name, model.get_feature_names()))
        rates = library.convert_u_dot_integral(pysindy.AxesArray(data["u"][..., None], AXES))
        for threshold in THRESHOLDS:
            fit = pysindy.STLSQ(threshold=threshold, alpha=1e-12).fit(model.optimizer.Theta_, np.asarray(rates))
            found = {term: value for term, value in zip(names, fit.coef_[0], strict=True) if value}
            results.append((answers.coefficient_error(found, true), seconds))
    error, seconds = min(results)
    return seconds, error


if __name__ == "__main__":
    serve(run)
