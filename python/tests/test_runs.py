"""Warnings, callbacks, progress and Ctrl-C."""

import signal
import threading
import time

import jetpde
import numpy as np
import pytest

SHOCK = {
    "fields": "u",
    "equations": "u_t + u*u_x = 0.003*u_xx",
    "conditions": ["u = -sin(pi*x) at t = 0", "u = 0 on boundary"],
    "domain": {"t": (0, 1), "x": (-1, 1)},
}


def test_an_untrusted_result_warns(decay):
    with pytest.warns(jetpde.UntrustedWarning, match="blows up") as caught:
        assert not jetpde.solve(**decay | {"equations": ["y_t = y^2"]}).trusted
    assert caught[-1].filename == __file__


def test_a_model_that_is_not_adequate_warns_and_explains_itself(decay, capsys):
    t = np.linspace(0, 2, 100)
    line = decay | {"equations": ["y_t = -k"], "unknowns": {"k": 1}, "data": {"t": t, "y": np.exp(-t / 2)}}
    with pytest.warns(jetpde.JetpdeWarning) as caught:
        model = jetpde.solve(**line, verbose=True)
    assert any("the model misses `y`" in str(warning.message) for warning in caught)
    assert model.trusted and model.adequate is False and "NOT ADEQUATE" in repr(model)
    assert "judge the misfit" in capsys.readouterr().err


def test_the_method_is_named_and_can_be_chosen(decay):
    assert jetpde.solve(**decay).summary["method"] == "step"
    assert jetpde.solve(**decay, method="network").summary["method"] == "network"
    with pytest.raises(jetpde.InputError, match="polynomial"):
        jetpde.solve(**decay, method="elements")


def test_callbacks_watch_steer_and_stop(decay):
    seen = []

    def steer(review):
        seen.append((review.steps, threading.current_thread()))
        review.set_weight("conditions", 2)
        review.add_points(t=[0.5, 1.5])
        if review.estimated_error is not None:
            review.stop()

    assert jetpde.solve(**decay, tolerance=1e-15, method="network", callbacks=steer).summary["stop"] == "interrupted"
    assert seen and all(steps > 0 and thread is threading.main_thread() for steps, thread in seen)
    with pytest.raises(jetpde.InputError, match="nothing"):
        jetpde.solve(**decay, callbacks=lambda review: review.set_weight("nothing", 2))
    with pytest.raises(ZeroDivisionError):
        jetpde.solve(**decay, callbacks=[lambda review: 1 / 0])


def test_other_threads_run_progress_shows_and_ctrl_c_keeps_the_result(capsys):
    def press_ctrl_c():
        shown = ""
        while "step" not in shown:
            time.sleep(0.05)
            shown += capsys.readouterr().err
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(jetpde.Interrupted) as caught:
        jetpde.solve(**SHOCK, time=60, progress=True)
    assert caught.value.result.summary["stop"] == "interrupted"
