"""Test vectors for the readers in runtime/: tables, and what the add-on itself plays for requests to them.

NAME.vectors.json is a list of cases with a "request" and a "phase". A reader answers each with its "weights", "stride"
and "times", and `check` compares them.
"""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from blendspace.core.analysis.axes import Axis, parts_of, to_query, to_values
from blendspace.core.anim.clip import Clip
from blendspace.core.anim.pose import Pose
from blendspace.core.base.progress import finish
from blendspace.core.demo import FPS, demo_clips, demo_skeleton
from blendspace.core.formats.table import make_table, to_json
from blendspace.core.maths import quat
from blendspace.core.quality.coverage import mixes
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec, Example, Extrapolation, Marker

ODD_NAME = 'Jog "fast" <b>\\ 走る\t🏃'
_GAITS = ["Idle", "Walk", "Walk_Left", "Jog_Right", "Run", "Run_Left", "Turn_Right"]
_STRAFES = ["Idle", "Strafe_F", "Strafe_L", "Strafe_B", "Strafe_R"]


def example(name, **options):
    skeleton, pose = demo_skeleton(), next(clip.pose for clip in demo_clips() if clip.name == name)
    clip = Clip(name, skeleton, (len(pose) - 1) / FPS, pose, np.ones((len(skeleton), 3), bool))
    return Example(name, clip, frames=(0, len(pose) - 1), **options)


def twice(once):
    """Return a straight gait with two strides in its clip."""
    pose = once.clip.pose
    later = pose.location[1:].copy()
    later[:, 1] += pose.location[-1, 1] - pose.location[0, 1]
    rotation, scale = (np.concatenate([part, part[1:]]) for part in (pose.rotation, pose.scale))
    doubled = Pose(np.concatenate([pose.location, later]), quat.unroll(rotation), scale)
    clip = replace(once.clip, pose=doubled, duration=2 * once.clip.duration)
    return replace(once, clip=clip, frames=(0, len(doubled) - 1))


def limping(name, *frames):
    """Return a gait whose sync markers are not half a cycle apart."""
    return example(name, markers=tuple(Marker(f"beat{n}", frame, frame) for n, frame in enumerate(frames)))


@cache
def spaces():
    def space(name, axes, examples, **options):
        axes = tuple(Axis(part) for axis in axes for part in parts_of(axis))
        return name, BlendSpace(BlendSpaceSpec(name, axes, tuple(examples), FPS, **options)).unwarped

    faster = replace(example("Run"), name="Beyond", extrapolation=Extrapolation(1, 2, 1.4))
    jog = replace(example("Jog", playback_scale=1.1), name=ODD_NAME)
    many = ["speed", "travel_angle", "slope", "turn_rate", "manual:tired"]
    mixed = [*_STRAFES, "Walk_Uphill", "Run_Downhill", "Jog_Left", "Run"]
    return dict(
        [
            space("turning", ["speed", "turn_rate"], map(example, _GAITS)),
            space("strafing", ["speed", "travel_angle"], map(example, _STRAFES)),
            space("strides", ["speed"], [twice(example("Walk")), jog, example("Run"), faster]),
            space("limping", ["speed"], [limping("Walk", 3, 12, 25), limping("Run", 18, 6, 10)]),
            space("pivoting", ["turn_angle"], map(example, ["Start_Walk", "Start_Left_90"]), loop=False),
            space("trajectory", ["trajectory"], map(example, [*_GAITS, "Strafe_L"])),
            space("many", many, [example(name, manual={"manual:tired": n % 2}) for n, name in enumerate(mixed)]),
        ]
    )


@cache
def table(name):
    return finish(make_table(spaces()[name], error=0.2))


def cases(name):
    space, made, random = spaces()[name], table(name), np.random.default_rng(1)
    names = [axis["name"] for axis in made["axes"]]
    if "solver_data" in made:
        exact, between = space.positions, mixes(space, 12)
        if name == "trajectory":  # Without a direction axis, readers take the very steps that the add-on does.
            exact, between = between, []
    else:
        rows = random.choice(len(made["grid"]), 16)
        exact = [to_query(space.axes, dict(zip(names, made["grid"][row]["requested"], strict=True))) for row in rows]
        # Some are out of range, and directions go more than once round.
        between = random.uniform(*space.ranges.T, (12, len(names))) * random.choice([1, 1, 3], (12, 1))
    for query, on_grid in [*((query, True) for query in exact), *((query, False) for query in between)]:
        blend = space.blend(query)
        strides, frame = space.sync.cycle_strides(blend.weights), int(random.integers(blend.frames + 1))
        times = [None] * len(space.clips)
        for index, part in zip(np.flatnonzero(blend.weights).tolist(), blend.parts, strict=True):
            if on_grid and space.paced[index] and abs(part.weight) > 0.01:
                times[index] = part.frames[frame] / FPS
        yield {
            "request": list(to_values(space.axes, query).values()),
            "phase": strides * (frame / blend.frames + (int(random.integers(-3, 4)) if space.spec.loop else 0)),
            "weights": blend.weights.tolist(),
            # The recorded error is the worst of a thousand other requests, so one of these may pass it a little.
            "tolerance": 2e-3 if on_grid else 1.25 * made["error"]["worst"] + 2e-3,
            "stride": blend.duration / strides if on_grid else None,
            "times": times,
            "lengths": [example["length"] if space.spec.loop else 1e9 for example in made["examples"]],
        }


def write_vectors(folder):
    """Write NAME.table.json and NAME.vectors.json for each space, and return the names."""
    for name in spaces():
        Path(folder, f"{name}.table.json").write_text(to_json(table(name)), encoding="utf-8")
        Path(folder, f"{name}.vectors.json").write_text(json.dumps(list(cases(name))), encoding="utf-8")
    return list(spaces())


def check(vectors, results):
    """`results` has {"weights", "stride", "times"} for each of `vectors`."""
    for case, result in zip(vectors, results, strict=True):
        assert np.abs(np.subtract(result["weights"], case["weights"])).max() < case["tolerance"], case
        if case["stride"] is not None:  # The add-on rounds a cycle to whole frames.
            assert abs(result["stride"] - case["stride"]) < 0.51 / FPS, case
        for time, expected, length in zip(result["times"], case["times"], case["lengths"], strict=True):
            if expected is not None:
                assert -1e-6 <= time <= length + 1e-6
                assert abs((time - expected + length / 2) % length - length / 2) < 1e-3, (case, result)
