"""The demo character with its clips altered in known ways, and measures of feet as Blender plays them."""

import bpy
import numpy as np
from blendspace.blender_addon.adapter.rig import read_skeleton
from blendspace.blender_addon.adapter.writing import write_action
from blendspace.core.anim.pose import Pose
from blendspace.core.demo import demo_clips, demo_skeleton
from blendspace.core.maths import quat
from playback import make_rig
from walkers import played

TOES = ["toe.L", "toe.R"]
CLIPS = {clip.name: clip for clip in demo_clips()}


def mannequin(rename=lambda name: name, rolls=None):
    """Return the demo's rig without its mesh. `rolls` turns bones about themselves, by name, in radians."""
    skeleton = demo_skeleton()
    heads, tails = skeleton.rest_world[:, :3, 3], skeleton.tails(skeleton.rest_world)
    names = [name and rename(name) for name in skeleton.names]
    bones = {
        names[n]: (names[skeleton.parents[n]] or None, heads[n], tails[n], (rolls or {}).get(skeleton.names[n], 0.0))
        for n in range(1, len(skeleton))
    }
    rig = make_rig("Mannequin", bones)
    rig["order"] = names[1:]
    return rig


def add(rig, name, pose=None, frames=None):
    """Return an action that moves `rig` as the demo's clip `name` does, or as `pose` does, whatever its rolls."""
    pose = pose or CLIPS[name].pose
    ours, theirs = demo_skeleton(), read_skeleton(rig)
    order = [0, *(list(rig["order"]).index(bone) + 1 for bone in theirs.names[1:])]
    change = quat.from_matrix(theirs.rest_world[:, :3, :3].swapaxes(1, 2) @ ours.rest_world[order, :3, :3])
    pose = pose[:, order]
    moved = Pose(
        quat.mul_vec(change, pose.location), quat.mul(quat.mul(change, pose.rotation), quat.inverse(change)), pose.scale
    )
    keyed = np.ones((len(theirs), 3), bool)
    keyed[0], keyed[:, 2] = False, False
    return write_action(name, rig, theirs, moved, keyed, frames=frames)


def stretch(name, first, count):
    """Return `count` frames of a demo cycle played round and round from its frame `first`, starting at the origin."""
    pose, last = CLIPS[name].pose, len(CLIPS[name].pose) - 1
    long = pose[(first + np.arange(count + 1)) % last]
    step, turn = pose.location[1, 1], pose.rotation[1, 1]
    long[0, 1] = Pose.identity()
    for frame in range(count):
        long.location[frame + 1, 1] = long.location[frame, 1] + quat.mul_vec(long.rotation[frame, 1], step)
        long.rotation[frame + 1, 1] = quat.mul(long.rotation[frame, 1], turn)
    return long


def in_place(name):
    pose = CLIPS[name].pose.copy()
    pose[:, 1] = Pose.identity(len(pose))
    return pose


def points(rig, action, names=TOES):
    return played(rig, action, names)[..., :3, 3]


def slide(rig, action, names=TOES, part=0.2):
    """Return the feet's mean ground speed over the slowest `part` of the action."""
    speeds = (
        np.linalg.norm(np.diff(points(rig, action, names)[..., :2], axis=0), axis=-1) * bpy.context.scene.render.fps
    )
    return np.sort(speeds, axis=0)[: max(1, int(part * len(speeds)))].mean()


def knee_bend(rig, action, legs=(("thigh.L", "shin.L", "foot.L"), ("thigh.R", "shin.R", "foot.R"))):
    """Return the least that any knee is bent, in degrees."""
    joints = points(rig, action, [bone for leg in legs for bone in leg]).reshape(-1, 3, 3)
    thigh, shin = np.diff(joints, axis=1).swapaxes(0, 1)
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(thigh, shin), axis=1), (thigh * shin).sum(axis=1))).min()


def landings(toe):
    """Return the frames on which a (frames, 3) toe is first within 5 mm of the floor, and slow beside its swing."""
    speeds = np.linalg.norm(np.diff(toe, axis=0), axis=1)
    swing = np.array([speeds[max(frame - 20, 0) : frame + 20].max() for frame in range(len(speeds))])
    resting = (speeds < np.maximum(swing / 6, 1e-4)) & (toe[:-1, 2] < np.quantile(toe[:, 2], 0.1) + 0.005)
    return np.flatnonzero(resting[1:] & ~resting[:-1]) + 1
