"""Problems from keywords, arrays, callables and shapes."""

import jetpde
import numpy as np
import pandas
import pytest
import xarray
from numpy.testing import assert_allclose

T = np.linspace(0, 2, 30)


def test_keywords_change_a_file(tmp_path):
    path = tmp_path / "decay.toml"
    path.write_text("fields='y'\nequations='y_t = -k*y'\nconditions='y = a at t = 0'\ndomain.t=[0,1]\ndefine={k=1,a=2}")
    assert_allclose(jetpde.solve(path, define={"k": np.float32(3)}).predict(t=1)["y"], 2 * np.exp(-3), rtol=1e-2)
    with pytest.raises(jetpde.InputError, match="did you mean `a`"):
        jetpde.solve(path, define={"A": 3})


@pytest.mark.parametrize(
    "data",
    [
        {"t": list(T), "y": np.ma.masked_greater(np.where(T == 0, 9, np.exp(-T)), 5), "note": ["text"] * 30},
        pandas.DataFrame({"y": pandas.array([None, *np.exp(-T[1:])], "Float64")}, index=pandas.Index(T, name="t")),
        np.rec.fromarrays([T, np.exp(-T)], names="t,y"),
        [{"file": np.c_[np.exp(-T), T], "columns": {"t": "#2", "y": "#1"}, "sigma": 0.01}],
    ],
)
def test_data_of_any_kind_give_the_rate(decay, data):
    model = jetpde.solve(**decay | {"equations": "y_t = -k*y"}, unknowns={"k": 3}, data=data)
    assert model.unknowns["k"].value == pytest.approx(1, rel=1e-3)


def test_a_square_dataset_is_read_by_its_dimensions():
    x, t = np.linspace(0, 1, 12), np.linspace(0, 2, 12)
    data = xarray.Dataset({"u": (("x", "t"), np.sin(x[:, None] - 0.5 * t))}, coords={"t": t, "x": x})
    domain = {"t": (0, 2), "x": (0, 1)}
    model = jetpde.solve(fields="u", equations="u_t + c*u_x = 0", domain=domain, unknowns={"c": 1}, data=data)
    assert model.unknowns["c"].value == pytest.approx(0.5, rel=1e-3)


def test_callables_and_tables_are_known_functions_that_stay_in_the_model(decay, tmp_path):
    functions = {"f": lambda t, w=3: np.sin(w * t), "g": {"file": {"t": T, "g": T**2}, "of": ["t"]}}
    jetpde.solve(**decay | {"equations": "y_t = d(f(t), t) + g(t)"}, functions=functions).save(tmp_path / "m.jetpde")
    found = jetpde.load(tmp_path / "m.jetpde").predict("f(t)", t=T)
    assert_allclose(found["y"], 1 + np.sin(3 * T) + T**3 / 3, atol=2e-3)
    assert_allclose(found["f(t)"], np.sin(3 * T), atol=1e-8)


def test_a_callable_that_no_table_can_follow_warns(decay):
    with pytest.warns(jetpde.JetpdeWarning, match="jump"):
        jetpde.simulate(**decay | {"equations": "y_t = f(t)"}, functions={"f": lambda t: t > 0.7}, tolerance=0.1)


def test_shapes_compose_and_can_be_named():
    hole = jetpde.disk((0, 0), 1)
    model = jetpde.solve(
        fields="u",
        equations="laplace(u) = 0",
        conditions=["u = 0 on hole", "u = f(x, y) on boundary where x^2 + y^2 > 1.1"],
        domain={"shape": (jetpde.disk((0, 0), 2) - hole) & jetpde.rectangle((-3, -3), (3, 3))},
        shapes={"hole": hole},
        functions={"f": lambda x, y: x - x / 4},
        tolerance=1e-2,
    )
    assert_allclose(model.predict(x=[1.5, 0], y=0)["u"], [1.5 - 1 / 1.5, np.nan], atol=1e-2)


def test_simulate_gives_a_grid_or_the_shape_that_is_asked_for():
    heat = {"fields": "u", "equations": "u_t = u_xx", "conditions": "u = sin(x) at t = 0"}
    heat["domain"] = {"t": (0, 1), "x": (0, "2*pi"), "periodic": "x"}
    for at, shape in [(None, (101, 256)), ({"x": T, "t": [[0.5], [1]]}, (2, 30))]:
        found = jetpde.simulate(**heat, at=at)
        assert found["u"].shape == shape and found.trusted
        assert_allclose(found["u"], np.exp(-found["t"]) * np.sin(found["x"]), atol=1e-7)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"equations": "y_t = -visc*y"}, "visc"),
        ({"conditons": []}, "did you mean `conditions`"),
        ({"equations": "y_t = " + "(" * 10**4 + "y" + ")" * 10**4}, "nested too deeply"),
        ({"time": -1}, "above 0"),
        ({"define": {"k": np.sin}}, "cannot hold"),
        ({"data": {"t": T, "y": T, "sigma": 0.5}}, "is an option"),
        ({"data": pandas.DataFrame({"t": T, "y": [*T[1:], "err"]})}, "position 29: `err`"),
        ({"seed": None}, "whole number"),
        ({"data": 7}, "must be a path"),
        ({"data": {"t": T, "y": T[1:]}}, "does not fit"),
        ({"data": {"t": T.astype("m8[s]"), "y": T}}, "has no unit"),
        ({"functions": {"f": lambda z: z}}, "not a coordinate"),
        ({"functions": {"f": lambda t: np.where(t > 1, np.nan, t)}}, "must be finite"),
    ],
)
def test_bad_input_names_its_cause(decay, change, cause):
    with pytest.raises(jetpde.InputError, match=cause):
        jetpde.solve(**decay | change)


def test_other_errors_keep_their_types(decay):
    with pytest.raises(FileNotFoundError, match="absent.toml"):
        jetpde.solve("absent.toml")
    with pytest.raises(ZeroDivisionError):
        jetpde.solve(**decay, functions={"f": lambda t: 1 / 0})
