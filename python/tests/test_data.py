"""Dates, and the objects of other libraries."""

import datetime
import os
import warnings

import h5py
import jetpde
import netCDF4
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

HOURS = pd.date_range("2021-03-31 12:00", periods=41, freq="h")
U = np.exp(-np.arange(41) / 20)
DATASET = xr.Dataset({"u": ("time", U)}, {"time": HOURS})
HEAT = {
    "fields": "u",
    "equations": "u_t = u_xx",
    "conditions": ["u = sin(x) at t = 0", "u = 0 on boundary"],
    "domain": {"t": (0, 1), "x": (0, np.pi)},
}


def check(model):
    assert model.clock == jetpde.Clock("t", "hour", 3600, "2021-03-31 12:00")
    assert [(term.term, round(term.coefficient, 4)) for term in model.laws["u_t"].terms] == [("u", -0.05)]


@pytest.mark.parametrize(
    "data",
    [
        DATASET,
        pd.Series(U, HOURS),
        pd.DataFrame({"time": HOURS.tz_localize("UTC").tz_convert("Asia/Tokyo"), "u": U, "note": "fine"}),
        pl.DataFrame({"time": HOURS.to_numpy(), "u": U}),
        {"time": list(HOURS.to_pydatetime()), "u": U},
        {"time": HOURS.strftime("%d.%m.%Y %H:%M"), "u": U},
    ],
)
def test_dates_of_any_kind_give_one_law(data):
    check(jetpde.discover(data))


@pytest.mark.parametrize("opened", [h5py.File, netCDF4.Dataset])
def test_open_files_are_unpacked_and_masked(opened, tmp_path):
    packing = {"u": {"dtype": "i4", "scale_factor": 1e-9, "_FillValue": -1}}
    DATASET.where(DATASET.time != HOURS[7]).to_netcdf(tmp_path / "a.nc", encoding=packing)
    with opened(tmp_path / "a.nc") as file:
        check(jetpde.discover(file))


def test_a_model_takes_and_gives_dates():
    model = jetpde.discover(DATASET)
    for t in ["2021-04-01 08:00", datetime.datetime(2021, 4, 1, 8), HOURS[20], np.timedelta64(1200, "m"), 20]:
        assert model.predict(t=t)["u"] == pytest.approx(np.exp(-1), 1e-4)
    later = jetpde.simulate(model, until="2021-04-04 16:00").to_xarray()
    assert later.u.sel(t="2021-04-04 16:00").item() == pytest.approx(np.exp(-5), 1e-3)
    assert model.plot().axes[0].lines[0].get_xdata()[0] == HOURS[0]


def test_a_problem_takes_dates_and_labels(decay):
    frame = pd.DataFrame(
        {"time": HOURS, "y": np.where(np.arange(41) % 4, U, 0), "well": ["0", "1", "1", "2a"] * 10 + ["0"]}
    )
    dated = decay | {"equations": "y_t = -k*y", "domain": {"t": HOURS[[0, -1]], "unit": "day"}, "unknowns": {"k": 1}}
    model = jetpde.solve(**dated, data={"file": frame, "where": "well == 1 or well == '2a'"})
    assert (model.unknowns["k"].value, model.summary["data"][0]["used"]) == (pytest.approx(1.2, 1e-4), 30)
    with pytest.raises(jetpde.InputError, match="plain number"):
        jetpde.solve(**decay).predict(t=np.timedelta64(1, "s"))


def test_data_arrays_broadcast_by_name_and_come_back_as_xarray():
    grid = xr.Dataset(coords={"x": [1.0, 2.0, 3.0], "t": [0, 0.5, 1]})
    found = jetpde.solve(**HEAT).predict("u_x", x=grid.x, t=grid.t).to_xarray()
    xr.testing.assert_allclose(found.u_x, np.cos(grid.x) * np.exp(-grid.t), atol=1e-3)
    assert jetpde.simulate(**HEAT).to_xarray().u.dims == ("t", "x")


@pytest.mark.skipif(not os.path.exists("/proc/self/task"), reason="it lists threads as Linux does")
def test_threads_are_kept_and_survive_a_fork(decay):
    def threads():
        jetpde.solve(**decay, callbacks=lambda _: during.append(set(os.listdir("/proc/self/task")))).predict(t=1)

    during = []
    threads()
    before = set(os.listdir("/proc/self/task"))
    threads()
    # The one new thread only waits for the work.
    assert len(during[-1] - before) <= 1
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        os._exit(0 if jetpde.solve(**decay).trusted else 1)
    assert os.waitpid(child, 0)[1] == 0
