import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import vectors
from blendspace.core.analysis.axes import Axis
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.base.progress import finish
from blendspace.core.fitting.clips import GameClip
from blendspace.core.formats.table import Played, advice, make_table, to_csv, to_json
from blendspace.core.space.events import EventsAndCurves
from blendspace.core.space.space import BlendSpace
from pytest import approx
from scipy.interpolate import RegularGridInterpolator

ROOT = Path(__file__).parents[2]
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "runtime" / "table.schema.json").read_text()))


@pytest.mark.parametrize("name", ["strides", "pivoting", "trajectory"])
def test_a_table_follows_its_schema_and_the_schema_knows_every_key(name):
    table, known = json.loads(to_json(vectors.table(name))), SCHEMA.schema["properties"]
    SCHEMA.validate(table)
    assert table.keys() <= known.keys()
    assert all(
        table[part][0].keys() == known[part]["items"]["properties"].keys() - {"file"} for part in ("axes", "examples")
    )
    table["examples"][0]["strides"] = 0
    assert not SCHEMA.is_valid(table)


def test_a_table_of_the_first_release_follows_the_schema():
    SCHEMA.validate(json.loads((ROOT / "tests" / "fixtures" / "table-1.json").read_text()))


def test_the_grid_is_as_fine_as_the_error_needs_and_the_recorded_error_is_real():
    space, sizes = vectors.spaces()["strides"], []
    for error in (0.1, 0.005):
        table = finish(make_table(space, error=error))
        dense = [[dict(point["weights"]).get(index, 0) for index in range(4)] for point in table["grid"]]
        read = RegularGridInterpolator([[point["requested"][0] for point in table["grid"]]], dense)
        speeds = np.linspace(*space.ranges[0], 1500)[1:-1, None]
        worst = np.abs(read(speeds) - space.weights(speeds)).max()
        assert table["error"]["worst"] == approx(worst, rel=0.2)
        assert table["error"]["worst"] <= error and not advice(table)
        sizes.append(len(dense))
    assert sizes[1] > 2 * sizes[0]


def test_an_error_that_cannot_be_met_is_said():
    table = vectors.table("strides")
    assert "differ from the space's" in advice(table | {"error": table["error"] | {"requested": 1e-9}})[0]


def test_baked_clips_start_where_blends_do():
    space = vectors.spaces()["limping"]
    pose, start, nothing = space.skeleton.rest.repeated(31), np.zeros(4), EventsAndCurves([], {})
    steps = np.zeros((30, 4))
    clips = [GameClip(pose, steps, steps, start, nothing, {}, start[:1], np.eye(2)[row], example=row) for row in (0, 1)]
    table = finish(make_table(space, [3], clips=[*map(Played, "AB", clips)]))
    walk = table["examples"][0]
    assert (walk["clip"], walk["length"], walk["baked"]) == ("A", 1.0, True)
    assert walk["sync"]["phases"][0] == walk["sync"]["lead"]
    assert np.diff(walk["sync"]["phases"]) * 32 == approx([9, 13], abs=1e-3)


def test_no_cell_of_the_csv_starts_like_a_formula():
    table = json.loads(to_json(vectors.table("limping")))
    table["examples"][0]["name"], table["axes"][0]["name"] = '=HYPERLINK("x")\n+1', "manual:@SUM(A1)"
    header = next(csv.reader(io.StringIO(to_csv(table))))
    assert 'weight:=HYPERLINK("x")\n+1' in header
    assert not any(cell.startswith(tuple("=+-@\t\r")) for cell in header)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("limping", {"error": 0}, "between 0 and 1"),
        ("limping", {"error": 0.1, "counts": [5]}, "not both"),
        ("trajectory", {"counts": [2]}, "Leave out the grid"),
    ],
)
def test_bad_options_name_the_fix(name, options, words):
    with pytest.raises(BlendSpaceError, match=words):
        finish(make_table(vectors.spaces()[name], **options))


@pytest.mark.parametrize("misplaced", [{}, {"speed": 9.0}, {"turn_rate": 2.0}])
def test_grid_points_hold_what_each_would_blend_to_beyond_the_examples_and_beyond_the_trim(misplaced):
    spec = vectors.spaces()["turning"].spec
    examples = (*spec.examples[:-1], replace(spec.examples[-1], manual=misplaced))
    space = BlendSpace(replace(spec, examples=examples, axes=(Axis("speed", (0, 12)), Axis("turn_rate", (-6, 6)))))
    grid = finish(make_table(space, [7, 7]))["grid"]
    assert len({str(point["measured"]) for point in grid}) < len(grid)
    for point in grid:
        blend = space.blend(np.multiply(point["requested"], [1, np.radians(1)]))
        assert point["measured"] == approx(blend.measured / [1, np.radians(1)], abs=1e-4)
        assert dict(point["weights"]) == approx({i: w for i, w in enumerate(blend.weights) if w}, abs=1e-4)


def test_the_advice_for_a_direction_among_many_axes_makes_the_table_exact():
    assert "both velocity axes" in advice(vectors.table("many") | {"error": {"requested": 0, "worst": 1, "mean": 1}})[0]
    many = vectors.spaces()["many"]
    axes = (Axis("velocity_forward"), Axis("velocity_left"), *many.axes[2:])
    assert finish(make_table(BlendSpace(replace(many.spec, axes=axes), many)))["error"]["worst"] < 1e-3
