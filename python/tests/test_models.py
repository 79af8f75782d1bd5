"""What a model and its laws can do."""

import pickle

import jetpde
import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal


def test_a_law_has_terms_values_and_a_sympy_form(growth):
    law, u = growth.laws["u_t"], np.linspace(0, 1, 6).reshape(2, 3)
    assert [term.term for term in law.terms] == ["u", "u^2"]
    assert_allclose([term.coefficient for term in law.terms], [1, -1], atol=1e-4)
    assert_allclose(law(u), u - u**2, atol=1e-4)
    assert_allclose(sympy.lambdify("u", law.to_sympy())(u), law(u=u), atol=1e-14)


def test_a_law_serves_another_problem_and_its_own_forecast(growth):
    keys = {"fields": "v", "equations": "v_t = F(v)", "conditions": "v = 0.5 at t = 0", "domain": {"t": (0, 1)}}
    found = jetpde.simulate(**keys, functions={"F": growth.laws["u_t"]}, at={"t": 1})
    assert found["v"] == pytest.approx(1 / (1 + np.exp(-1)), abs=1e-4)
    assert jetpde.simulate(growth, until=10)["u"][-1] == pytest.approx(1 / (1 + np.exp(-6)), abs=1e-4)


def test_pickles_give_the_same_bits(growth, decay):
    model, law, found = pickle.loads(pickle.dumps((growth, growth.laws["u_t"], jetpde.simulate(**decay))))
    assert_array_equal(model.predict("u_t", t=[1, 2])["u_t"], growth.predict("u_t", t=[1, 2])["u_t"])
    assert law(0.3) == growth.laws["u_t"](0.3) and model.summary == growth.summary
    assert found.trusted and found["y"][0] == 1


def test_points_outside_the_domain_warn(growth):
    with pytest.warns(jetpde.UntrustedWarning, match="simulate"):
        assert_array_equal(np.isnan(growth.predict(t=[4, 9])["u"]), [False, True])
    with pytest.warns(jetpde.UntrustedWarning, match="outside"):
        assert not jetpde.simulate(growth, until=3, at={"t": [1, 5]}).trusted
    with pytest.raises(jetpde.InputError, match="expected values for t"):
        growth.predict(x=1)


def test_a_model_shows_itself(growth, tmp_path):
    t, u = growth.plot().axes[0].lines[0].get_data()
    assert_allclose(u, 1 / (1 + np.exp(4 - t)), atol=1e-3)
    growth.report(tmp_path / "report.html")
    for page in (growth._repr_html_(), (tmp_path / "report.html").read_text()):
        assert "Trusted" in page and "<msup>" in page
    assert "u_t = " in repr(growth)


def test_a_damaged_model_is_refused(growth, tmp_path):
    growth.save(tmp_path / "m.jetpde")
    (tmp_path / "m.jetpde").write_bytes((tmp_path / "m.jetpde").read_bytes()[:-9])
    with pytest.raises(jetpde.InputError, match="damaged"):
        jetpde.load(tmp_path / "m.jetpde")
