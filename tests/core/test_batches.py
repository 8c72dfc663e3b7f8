"""Requests that are evaluated together come out as each does alone."""

from dataclasses import replace

import numpy as np
import pytest
from blendspace.core.analysis.axes import Axis
from blendspace.core.space.events import events_and_curves
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec, WarpSettings
from pytest import approx
from vectors import FPS, example

EVERY_WAY = BlendSpaceSpec(
    "every way",
    tuple(map(Axis, ("speed", "turn_rate", "travel_angle", "slope"))),
    tuple(map(example, ("Idle", "Walk", "Run"))),
    FPS,
    warp=WarpSettings(enabled=True, grows_ranges=True),
)
SPECS = {
    "warped": EVERY_WAY,
    "unlocked": replace(EVERY_WAY, foot_lock=False),
    "one-shots": BlendSpaceSpec(
        "once", (Axis("turn_angle"),), (example("Pivot_Left_90"), example("Start_Walk")), FPS, loop=False
    ),
}


@pytest.mark.parametrize("name", SPECS)
def test_a_cycle_does_not_depend_on_its_batch(name):
    space = BlendSpace(SPECS[name])
    queries = np.random.default_rng(3).uniform(*space.ranges.T, (24, len(space.axes)))
    queries[::3, 1:] = 0  # Some need no warp, and some no tilt.
    queries = np.vstack([queries, space.positions, queries[:2]])
    together = list(space.cycles(space.blends(queries)))
    assert len({blend.frames for blend, _ in together}) < len(queries)
    for query, (blend, cycle) in zip(queries, together, strict=True):
        alone = space.blend(query)
        evaluator = space.evaluator(alone)
        pose = evaluator.motion(np.arange(alone.frames + 1)).pose
        assert blend.steps == approx(alone.steps, abs=1e-9)
        assert np.abs(cycle.motion.pose.rotation - pose.rotation).max() < 1e-6
        assert np.abs(cycle.motion.pose.location - pose.location).max() < 1e-6
        ours, own = (events_and_curves(one.plan, one.targets, space.foot_curves).events for one in (cycle, evaluator))
        assert [event.name for event in ours] == [event.name for event in own]
        assert [event.frame for event in ours] == approx([event.frame for event in own], abs=1e-4)
        if cycle.targets:
            assert cycle.targets.intervals == approx(evaluator.targets.intervals, abs=1e-6)
