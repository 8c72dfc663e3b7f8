"""The GDScript reader, on the vectors that check the other readers."""

import json
import shutil

import numpy as np
import pytest
import vectors
from godot.engine import ROOT, ask
from pytest import approx

FIRST_TABLE = ROOT / "tests" / "fixtures" / "table-1.json"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project.godot").write_text("config_version=5\n")
    shutil.copy(ROOT / "runtime" / "blendspace.gd", tmp_path)
    return tmp_path


def answers(project, table, cases):
    (project / "one.table.json").write_text(json.dumps(table))
    (project / "one.vectors.json").write_text(json.dumps(cases))
    return ask(project, "answer.gd", ["one"])["one"]


def test_it_plays_what_the_add_on_does(project):
    names = vectors.write_vectors(project)
    results = ask(project, "answer.gd", names)
    for name in names:
        vectors.check(json.loads((project / f"{name}.vectors.json").read_text()), results[name])


def test_a_request_may_name_its_axes_and_an_idle_follows_the_clock(project):
    cases = [{"phase": 0.3, "request": request} for request in ([0.7, 0], {"speed": 0.7})]
    listed, named = answers(project, vectors.table("turning"), cases)
    assert named == listed
    assert listed["times"][0] == approx(5 - 3.6)
    assert listed["later"] == approx(0.3 + 0.25 / listed["stride"])
    assert listed["measured"] == approx([0.7, 0], abs=0.02)


def test_a_one_shot_stops_at_its_end(project):
    (found,) = answers(project, vectors.table("pivoting"), [{"phase": 7, "request": [45]}])
    assert found["later"] == 1
    assert found["times"] == approx([example["length"] for example in vectors.table("pivoting")["examples"]])


def test_a_table_of_the_first_release_still_plays(project):
    table = json.loads(FIRST_TABLE.read_text())
    point = table["grid"][4]
    (found,) = answers(project, table, [{"phase": 0.25, "request": point["requested"]}])
    playing = np.flatnonzero(found["weights"])
    assert np.array([[index, found["weights"][index]] for index in playing]) == approx(np.array(point["weights"]))
    assert found["times"][2] == approx(0.25 * 32 / 30)


@pytest.mark.parametrize(("change", "words"), [({"version": 2}, "Update"), ({"format": "other"}, "not a blend table")])
def test_another_file_is_refused_with_the_fix(project, change, words):
    with pytest.raises(AssertionError, match=words):
        answers(project, vectors.table("limping") | change, [])
