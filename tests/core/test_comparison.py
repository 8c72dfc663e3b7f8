"""The comparison of solvers, on the demo's clips."""

import json
from dataclasses import replace

import numpy as np
import pytest
from blendspace.core import SOLVERS
from blendspace.core.analysis.axes import Axis
from blendspace.core.anim.clip import Clip
from blendspace.core.base.progress import finish
from blendspace.core.demo import FPS, demo_clips, demo_skeleton
from blendspace.core.quality.comparison import COLUMNS, compare
from blendspace.core.quality.page import to_html
from blendspace.core.quality.sweep import read_limits, summary, sweep
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec, Example, Member
from pytest import approx


def space_of(names, *axes):
    skeleton, poses = demo_skeleton(), {clip.name: clip.pose for clip in demo_clips()}
    keyed = np.ones((len(skeleton), 3), bool)
    examples = tuple(Example(f"<{n}>", Clip(n, skeleton, (len(poses[n]) - 1) / FPS, poses[n], keyed)) for n in names)
    return BlendSpace(BlendSpaceSpec("Test", tuple(map(Axis, axes)), examples, FPS))


@pytest.fixture(scope="module")
def compared():
    space = space_of(["Idle", "Walk", "Walk_Left", "Walk_Right", "Run", "Run_Left"], "speed", "turn_rate")
    return space, finish(compare(space, maps=True))


def test_each_solver_gets_figures_or_a_reason(compared):
    rows = {trial.row["solver"]: trial.row for trial in compared[1]}
    assert list(json.loads(json.dumps(rows))) == list(SOLVERS)
    assert [name for name, row in rows.items() if row["current"]] == ["projected"]
    assert "directions" in rows.pop("polar_band")["reason"]
    assert all(not row["reason"] and min(row[key] for key in COLUMNS) >= 0 for row in rows.values())
    assert (rows["delaunay"]["error"], rows["delaunay"]["clips"]) == approx((0, 3), abs=0.02)
    assert rows["distance_matrix"]["error"] > 10 * rows["projected"]["error"]
    assert rows["network"]["steepness"] != rows["projected"]["steepness"]  # It was trained, so nothing stood in.


def test_the_page_has_a_row_and_two_maps_for_each_solver_that_applies(compared):
    space, trials = compared
    swept = finish(sweep(space, [2]))
    page = to_html(swept, {**summary(swept, read_limits({})), "warnings": []}, trials).split("<h2>Solvers</h2>")[1]
    assert (page.count("<tr>"), page.count("<svg")) == (1 + len(SOLVERS), 2 * (len(SOLVERS) - 1))
    assert "<Walk>" not in page
    assert trials[0].maps["error"][0, -1] == -1  # Nothing runs to the right.


def test_figures_are_what_a_straight_line_between_two_clips_must_give():
    space = space_of(["Walk", "Run"], "speed")
    row = next(trial.row for trial in finish(compare(space)) if trial.row["solver"] == "grid")
    assert (row["worst_error"], row["clips"]) == approx((0, 2), abs=0.01)
    durations = [clip.duration for clip in space.clips]  # Correcting for them steepens one end by their ratio.
    assert row["steepness"] == approx(max(durations) / min(durations), rel=0.03)


def test_a_combined_space_points_to_its_members(compared):
    space = compared[0]
    combined = BlendSpace(replace(space.spec, members=(Member("All", space.axes, range(6)),)), space)
    assert all("members" in trial.row["reason"] for trial in finish(compare(combined)))
