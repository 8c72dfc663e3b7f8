"""Key poses for the demo's rig, and a model that needs no training."""

import numpy as np
from blendspace.blender_addon.adapter.reading import Source, read_clips
from blendspace.core.analysis.finding import find_profile
from blendspace.core.anim.pose import joined
from blendspace.core.demo import demo_skeleton
from blendspace.core.inbetween import model, network
from blendspace.core.inbetween.body import Body
from blendspace.core.maths import quat
from mannequins import CLIPS, add
from playback import curves_of


def standing(down, ahead=0.0, left=0.0, right=0.0):
    """Return a pose with the hips `down` and `ahead` of rest, and each foot flat and that far ahead, in metres."""
    skeleton = demo_skeleton()
    pose, rest = skeleton.rest.copy(), skeleton.rest_world
    arms = [node for node, name in enumerate(skeleton.names) if "arm" in name]
    pose[arms] = CLIPS["Idle"].pose[0, arms]
    shift, hips = np.array([0, -ahead, -down]), skeleton.index("hips")
    pose.location[hips] = shift @ rest[hips, :3, :3]
    for side, forward in (("L", left), ("R", right)):
        nodes = [skeleton.index(f"{bone}.{side}") for bone in ("thigh", "shin", "foot")]
        hip, knee, ankle = (complex(*rest[node, 1:3, 3]) for node in nodes)
        thigh, shin, span = knee - hip, ankle - knee, ankle - forward - hip - complex(*shift[1:])
        opening = np.arccos((abs(thigh) ** 2 + abs(span) ** 2 - abs(shin) ** 2) / (2 * abs(thigh) * abs(span)))
        upper = np.angle(span / thigh) - opening
        lower = np.angle((span - thigh * np.exp(1j * upper)) / shin)
        for node, angle in zip(nodes, (upper, lower - upper, -lower), strict=True):
            pose.rotation[node] = quat.about(rest[node, 0, :3], angle)
    return pose


def squat():
    return {0: standing(0.01), 12: standing(0.2, -0.08), 24: standing(0.45, -0.15), 40: standing(0.01)}


def step():
    return {0: standing(0.01), 18: standing(0.06, 0.25, 0.5), 36: standing(0.01, 0.5, 0.5, 0.5)}


def key_poses(rig, name, poses):
    """Return an action with Blender's usual Bézier keys for the `poses`, which are by frame."""
    action = add(rig, name, joined([pose[None] for pose in poses.values()]), np.array(list(poses)))
    for curve in curves_of(action):
        for point in curve.keyframe_points:
            point.interpolation = "BEZIER"
        curve.update()
    return action


def tiny_model(rig, action, folder):
    """Write a model with random weights for the bones that `action` moves, and return its path."""
    clips = read_clips(rig, [Source(action)])
    profile, random = find_profile(clips), np.random.default_rng(0)
    body, feet, design = Body.of(profile, clips), profile.feet, network.Design(16, 8, 16, 8)
    shapes = network.shapes(design, body.width, len(feet))
    weights = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    for name, value in {"mean": 0, "spread": 1, "step": 0.01, "seen": 0, "carry": 0.8}.items():
        weights[name][:] = value
    model.save(model.Model(body, tuple((f.name, False) for f in feet), 30.0, design, weights), folder / "tiny.npz")
    return folder / "tiny.npz"
