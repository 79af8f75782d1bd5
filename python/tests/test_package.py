"""The command, the stubs, the schema and the tutorial."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import jetpde
import jsonschema
import meshio
import numpy as np
import pytest
from numpy.testing import assert_allclose

ROOT = Path(__file__).parents[2]


def command(*words, status=0):
    done = subprocess.run([sys.executable, "-m", "jetpde", *map(str, words)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_command_gives_the_same_message(tmp_path):
    (tmp_path / "p.toml").write_text("fields = 'u'\nequations = 'u_x = k'\ndomain.x = [0, 1]")
    with pytest.raises(jetpde.InputError) as caught:
        jetpde.solve(tmp_path / "p.toml")
    assert command("check", tmp_path / "p.toml", status=2).stderr == f"error: {caught.value}\n"


def test_bash_completes_a_subcommand():
    script = command("completions", "bash").stdout + "COMP_WORDS=(jetpde di) COMP_CWORD=1; _jetpde jetpde di jetpde"
    assert subprocess.check_output(["bash", "-c", script + "; echo $COMPREPLY"], text=True) == "discover\n"


def test_the_stubs_match_the_module(tmp_path):
    words = ["mypy.stubtest", "jetpde._native", "--mypy-config-file", ROOT / "pyproject.toml"]
    done = subprocess.run([sys.executable, "-m", *words], cwd=ROOT / "python", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_schema_takes_every_example_and_no_typo():
    schema = json.loads(command("schema").stdout)
    pages = [
        text for page in ("docs/problem-file.md", "docs/expert.md", "docs/dates.md") for text in blocks(page, "toml")
    ]
    for text in pages + [path.read_text() for path in (ROOT / "examples").rglob("*.toml")]:
        jsonschema.validate({"fields": "u", "domain": {}} | tomllib.loads(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"fields": "u", "domain": {}, "data": [{"file": "a.csv", "sigam": 1}]}, schema)


@pytest.mark.parametrize("extension", ["vtu", "vtk"])
def test_an_independent_reader_opens_vtk(growth, tmp_path, extension):
    growth.save(tmp_path / "m.jetpde")
    command("predict", tmp_path / "m.jetpde", "--grid", "9", "-o", tmp_path / f"u.{extension}")
    mesh = meshio.read(tmp_path / f"u.{extension}")
    assert mesh.cells_dict["line"].tolist() == [[k, k + 1] for k in range(8)]
    assert_allclose(mesh.point_data["u"], 1 / (1 + np.exp(4 - mesh.points[:, 0])), atol=1e-3)


def test_a_film_has_a_frame_of_upright_cells_for_each_time(tmp_path):
    ranges = {"t": (0, 1), "x": (0, 1), "y": (0, 2)}
    plane = {"equations": "u_t = 1", "conditions": "u = x + 2*y at t = 0", "domain": ranges}
    jetpde.solve(fields="u", **plane).save(tmp_path / "m.jetpde")
    for times in 5, 3:
        command("predict", tmp_path / "m.jetpde", "--grid", f"t=0:1:{times},3", "-o", tmp_path / "a&b.pvd")
    frames = list(ElementTree.parse(tmp_path / "a&b.pvd").iter("DataSet"))
    assert len(frames) == len(list((tmp_path / "a&b_frames").iterdir())) == 3
    for frame in frames:
        mesh = meshio.read(tmp_path / frame.get("file"))
        assert_allclose(mesh.point_data["u"], mesh.points @ [1, 2, 0] + float(frame.get("timestep")), atol=1e-6)
        assert mesh.points[mesh.cells_dict["quad"][0], :2].tolist() == [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


@pytest.mark.filterwarnings("ignore:.*(not adequate|same direction)")
def test_the_tutorial_finds_its_law_and_forecasts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("docs/tutorial.md", "python")), names)
    assert {term.term: term.coefficient for term in names["law"].terms} == pytest.approx(
        {"u_xx": 0.2, "u*u_x": -1}, rel=0.03
    )
    assert names["error"] < 0.02 and names["new_error"] < 0.02
    newton, radiating, band = names["newton"], names["radiating"], names["band"]
    assert newton.trusted and not newton.adequate and newton.summary["data"][0]["outliers"] == 3
    low, high = radiating.unknowns["k"].interval
    assert radiating.adequate and low < 0.012 < high and names["ranking"][0]["model"] == "radiating"
    # The law is Bernoulli's.
    assert band["T_low"] < 20 + 1 / ((1 / 580 + 1 / 1200) * np.exp(0.012 * 240) - 1 / 1200) < band["T_high"]
