"""Groups, intervals, bands and the choice between models."""

import math

import jetpde
import numpy as np
import pandas
import pytest

T = np.tile(np.linspace(0, 4, 20), 2)
RATES = np.repeat([0.5, 1.0], 20)
FRAME = pandas.DataFrame(
    {"well": np.repeat(["a", "b"], 20), "t": T, "y": 3 * np.exp(-RATES * T) + 0.02 * np.sin(np.arange(40) ** 2)}
)
DECAY = {"fields": "y", "equations": "y_t = -k*y", "domain": {"t": (0, 4)}, "data": {"file": FRAME, "by": "well"}}


@pytest.fixture(scope="module")
def model():
    return jetpde.solve(**DECAY, unknowns={"k": {"start": 1, "each": True}}, report={"half": "log(2)/k"})


def test_groups_have_intervals_and_bands(model):
    low, high = model.reported["half[b]"].interval
    assert model.labels == ["a", "b"] and low < math.log(2) < high
    assert model.initial_values["y[a]"].value == pytest.approx(3, abs=0.05)
    found = model.predict(t=[1, 2], experiment=1, interval=True)
    forecast = jetpde.simulate(model, at={"t": [1, 6]}, experiment=1, interval=True)
    assert found["y_high"][0] == pytest.approx(forecast["y_high"][0], rel=1e-3)
    assert forecast["y_low"][1] < 3 * math.exp(-6) < forecast["y_high"][1]
    with pytest.raises(jetpde.InputError, match="experiment"):
        jetpde.simulate(model, experiment=2)


def test_a_plot_shows_the_data_and_the_band(model):
    (axes,) = model.plot(experiment=1).axes
    assert np.array_equal(axes.lines[1].get_ydata(), FRAME.y[20:]) and len(axes.collections) == 1


def test_models_are_ranked(model, tmp_path):
    with pytest.warns(jetpde.JetpdeWarning):
        jetpde.solve(**DECAY, unknowns={"k": 1}).save(tmp_path / "one.jetpde")
    best, other = jetpde.compare(tmp_path / "one.jetpde", own=model)
    assert best["model"] == "own" and best["aic"] == model.summary["aic"] < other["aic"] - 10
