"""A tiny rig whose clips have known motion, keyed through Blender's own matrices, and a plain way to measure bakes."""

import math

import bpy
import numpy as np
from blendspace.blender_addon import api
from mathutils import Matrix, Quaternion
from playback import key, make_rig, play, rotation_of, take_action

BONES = {
    "Root": (None, (0, 0, 0), (0, 0, 0.2), 0.0),  # It points up, so its rest is turned 90 degrees about X.
    "Hips": ("Root", (0, 0, 1.0), (0, 0.02, 1.2), 0.4),
    "Head": ("Hips", (0, 0, 1.5), (0, 0, 1.7), 0.0),
    "Arm.L": ("Hips", (0.2, 0, 1.4), (0.6, 0, 1.4), 0.7),
    "Arm.R": ("Hips", (-0.2, 0, 1.4), (-0.6, 0, 1.4), -0.7),
    "Leg.L": ("Hips", (0.1, 0, 0.95), (0.1, 0, 0.0), 0.0),
    "Leg.R": ("Hips", (-0.1, 0, 0.95), (-0.1, 0, 0.0), 0.0),
}


def walker(name="Rig", root=True, mode="QUATERNION", centimetres=False):
    """With `centimetres`, it is as an FBX arrives: Y-up bones 100 times too big, in a scaled and turned object."""
    placement = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4) if centimetres else Matrix.Identity(4)
    bones = {
        bone: (
            parent if root or parent != "Root" else None,
            *((placement.inverted() @ Matrix.Translation(end)).translation for end in (head, tail)),
            roll,
        )
        for bone, (parent, head, tail, roll) in BONES.items()
        if root or bone != "Root"
    }
    rig = make_rig(name, bones, mode)
    rig.matrix_basis = placement
    bpy.context.view_layer.update()
    return rig


def arc(time, speed, turn=0.0, direction=0.0, slope=0.0):
    """Return the world transform after `time` seconds of steady travel by a character that faces -Y."""
    yaw = math.radians(turn) * time
    chord = speed * time * math.cos(math.radians(slope)) * np.sinc(yaw / (2 * math.pi))
    towards = -math.pi / 2 + math.radians(direction) + yaw / 2
    place = (chord * math.cos(towards), chord * math.sin(towards), speed * time * math.sin(math.radians(slope)))
    return Matrix.Translation(place) @ Matrix.Rotation(yaw, 4, "Z")


def cycle(rig, name, speed=0.0, *, frames=30, first=0, on="Root", facing=0.0, sway=0.0, path=None, **travel):
    """Return a looping action that travels `on` a bone or the "object". An arm swings, highest at phase 0."""
    fps, placement = bpy.context.scene.render.fps, rig.matrix_basis.copy()
    owner = rig if on == "object" else rig.pose.bones[on]
    rest = placement if on == "object" else placement @ owner.bone.matrix_local
    previous = None
    for frame in range(frames + 1):
        swing = 2 * math.pi * frame / frames
        moved = path(frame / fps) if path else arc(frame / fps, speed, **travel)
        wobble = Matrix.Translation((sway * math.sin(swing), 0, sway * math.cos(2 * swing) / 2))
        wobble @= Matrix.Rotation(3 * sway * math.cos(swing), 4, "Z")
        world = Matrix.Rotation(math.radians(facing), 4, "Z") @ moved @ wobble @ rest
        location, turn, _ = (world if on == "object" else rest.inverted() @ world).decompose()
        if owner.rotation_mode != "QUATERNION":
            turn = turn.to_euler(owner.rotation_mode, *([previous] if previous else []))
        elif previous:
            turn.make_compatible(previous)
        previous = turn
        key(owner, "location", {first + frame: location})
        key(owner, rotation_of(owner), {first + frame: turn})
        bend(rig, "Arm.L", {first + frame: 30 * math.cos(swing)})
    action = take_action(rig, name)
    rig.matrix_basis = placement
    return action


def bend(rig, bone, degrees_by_frame, axis=(1, 0, 0)):
    owner = rig.pose.bones[bone]
    for frame, degrees in degrees_by_frame.items():
        turn = Quaternion(axis, math.radians(degrees))
        key(
            owner,
            rotation_of(owner),
            {frame: turn if owner.rotation_mode == "QUATERNION" else turn.to_euler(owner.rotation_mode)},
        )


def played(rig, action, names=None):
    """Return (frames, bones, 4, 4) world matrices over the action's whole frames."""
    action = bpy.data.actions[action] if isinstance(action, str) else action
    first, last = (round(frame) for frame in action.frame_range)
    return play(rig, action, range(first, last + 1), names=names)


def motion(rig, action, bone="Root"):
    """Return a bake's speed along its bone's path, turn rate, direction and slope, as Blender plays it."""
    world = played(rig, action, [bone])[:, 0]
    seconds = (len(world) - 1) / bpy.context.scene.render.fps
    turned = world @ np.linalg.inv(world[0])
    yaw = np.unwrap(np.arctan2(turned[:, 1, 0], turned[:, 0, 0]))
    steps = np.diff(world[:, :3, 3], axis=0)
    ahead = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(-1j * (yaw[1:] + yaw[:-1]) / 2) * 1j
    return {
        "speed": np.linalg.norm(steps, axis=1).sum() / seconds,
        "turn_rate": math.degrees(yaw[-1]) / seconds,
        "turn_angle": math.degrees(yaw[-1]),
        "travel_angle": math.degrees(np.angle(ahead.sum())),
        "slope": math.degrees(math.atan2(steps[:, 2].sum(), np.abs(ahead).sum())),
        "distance": np.linalg.norm(steps.sum(axis=0)),
        "velocity_forward": ahead.sum().real / seconds,
        "velocity_left": ahead.sum().imag / seconds,
    }


def bent(rig, action, bone="Arm.L"):
    """Return the (frames,) degrees by which a bone is turned about its own X axis."""
    pose_bone = rig.pose.bones[bone]
    parent, child = played(rig, action, [pose_bone.parent.name, bone]).swapaxes(0, 1)
    rest = np.array(pose_bone.parent.bone.matrix_local.inverted() @ pose_bone.bone.matrix_local)
    basis = np.linalg.inv(parent @ rest) @ child
    return np.degrees(np.arctan2(basis[:, 2, 1], basis[:, 1, 1]))


def inside(space, count, seed=0):
    """Return seeded points inside the hull: mixes of three examples each."""
    examples = api.describe(space)["examples"]
    axes = list(examples[0]["position"])
    corners = np.array([list(example["position"].values()) for example in examples])
    random = np.random.default_rng(seed)
    mixes = [random.dirichlet([1] * 3) @ corners[random.choice(len(corners), 3, replace=False)] for _ in range(count)]
    return [dict(zip(axes, mix.tolist(), strict=True)) for mix in mixes]


def previewed(space, point, frames):
    """Return the (frames, bones, 4, 4) world matrices that the travelling preview shows."""
    rig = space.id_data
    api.set_request(space, point)
    api.set_preview(space, in_place=False)
    shown = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        shown.append([np.array(posed.matrix_world @ posed.pose.bones[bone.name].matrix) for bone in rig.data.bones])
    api.set_preview(space, False)
    return np.array(shown)
