"""A character as plain world matrices, so that a test can rig the same motion in another way."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from mannequins import add, in_place, mannequin
from mathutils import Matrix
from playback import add_object, curves_of, take_action
from walkers import played


def shift(x=0.0, y=0.0, z=0.0):
    return np.array(Matrix.Translation((x, y, z)))


def turn(degrees, axis="Z"):
    return np.array(Matrix.Rotation(np.radians(degrees), 4, axis))


@dataclass
class Character:
    parents: dict  # by bone
    rests: dict  # by bone, (4, 4)
    clips: dict  # by clip and bone, (frames, 4, 4). A bone that a clip lacks rides on its parent.
    lengths: dict = field(default_factory=dict)
    fps: int = 30

    @classmethod
    def of(cls, rig, actions):
        """Return what Blender shows of `actions`."""
        names = rig.data.bones.keys()
        clips = {a.name: dict(zip(names, played(rig, a).swapaxes(0, 1), strict=True)) for a in actions}
        rests = {bone.name: np.array(rig.matrix_world @ bone.matrix_local) for bone in rig.data.bones}
        parents = {bone.name: bone.parent and bone.parent.name for bone in rig.data.bones}
        return cls(parents, rests, clips, fps=bpy.context.scene.render.fps)

    @classmethod
    def demo(cls, *names, travels=False):
        rig = mannequin()
        return cls.of(rig, [add(rig, name, None if travels else in_place(name)) for name in names])

    def remove(self, *bones):
        for bone in bones:
            above = self.parents.pop(bone)
            self.parents = {name: above if parent == bone else parent for name, parent in self.parents.items()}
        return self

    def attach(self, bone, parent, rest, follows=None):
        """Add a bone, which stays on the bone that it `follows` as it is at `rest`."""
        self.parents[bone], self.rests[bone] = parent, rest
        for clip in self.clips.values() if follows else ():
            clip[bone] = clip[follows] @ np.linalg.inv(self.rests[follows]) @ rest
        return self

    def map_bones(self, change):
        """Replace each bone's matrices, at rest and in motion, by `change(bone, matrices)`."""
        for holder in (self.rests, *self.clips.values()):
            holder.update({bone: change(bone, matrices) for bone, matrices in holder.items()})
        return self

    def build(self, placement=None):
        """Start a file that holds the character."""
        bpy.ops.wm.read_homefile(use_empty=True)
        return self.add_to_scene(placement)

    def add_to_scene(self, placement=None):
        """Return the character's rig. Its object has the matrix `placement`, which does not move it."""
        bpy.context.scene.render.fps = self.fps
        placement = np.eye(4) if placement is None else placement
        scale = np.linalg.norm(placement[:3, 0])

        def own(matrices):
            local = np.linalg.inv(placement) @ matrices
            local[..., :3, :3] /= np.linalg.norm(local[..., :3, :3], axis=-2, keepdims=True)
            return local

        rig = add_object("Rig", bpy.data.armatures.new("Rig"), matrix_basis=Matrix(placement.tolist()))
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        for name in self.parents:
            bone = rig.data.edit_bones.new(name)
            bone.tail = (0, self.lengths.get(name, 0.1) / scale, 0)
            bone.matrix = Matrix(own(self.rests[name]).tolist())
        for name, parent in self.parents.items():
            rig.data.edit_bones[name].parent = parent and rig.data.edit_bones[parent]
        bpy.ops.object.mode_set(mode="OBJECT")
        for name, clip in self.clips.items():
            channels = {}
            for bone in filter(clip.__contains__, self.parents):
                parent, base = self.parents[bone], own(self.rests[bone])
                if parent:
                    base = own(self.shown(clip, parent)) @ np.linalg.inv(own(self.rests[parent])) @ base
                basis = np.linalg.inv(base) @ own(clip[bone])
                turns = np.array([Matrix(matrix).to_quaternion() for matrix in basis.tolist()])
                turns[1:] *= np.cumprod(np.sign((turns[1:] * turns[:-1]).sum(axis=1)))[:, None]
                for prop, values in (("location", basis[:, :3, 3]), ("rotation_quaternion", turns)):
                    rig.pose.bones[bone].keyframe_insert(prop, frame=0)
                    channels[rig.pose.bones[bone].path_from_id(prop)] = values
            for curve in curves_of(take_action(rig, name)):
                values = channels[curve.data_path][:, curve.array_index]
                curve.keyframe_points.add(len(values) - 1)
                curve.keyframe_points.foreach_set("co", np.column_stack([np.arange(len(values)), values]).ravel())
                curve.keyframe_points.foreach_set("interpolation", [1] * len(values))
                curve.update()
        return rig

    def shown(self, clip, bone):
        if bone in clip:
            return clip[bone]
        parent = self.parents[bone]
        return (
            self.shown(clip, parent) @ np.linalg.inv(self.rests[parent]) @ self.rests[bone]
            if parent
            else self.rests[bone]
        )


def skin_with_boxes(rig, ends, width=0.04):
    """Give `rig` a mesh: for each bone in `ends`, a box from its joint to that place."""
    corners, groups = [], []
    for bone, end in ends.items():
        for centre in (rig.data.bones[bone].head_local, end):
            corners += [np.add(centre, (x, y, 0)) for x in (-width, width) for y in (-width, width)]
        groups.append((bone, range(len(corners) - 8, len(corners))))
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata(np.array(corners).tolist(), [], [[n, n + 1, n + 5, n + 4] for n in range(0, len(corners), 8)])
    skin = add_object("Skin", mesh, parent=rig)
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    for bone, vertices in groups:
        skin.vertex_groups.new(name=bone).add(list(vertices), 1.0, "REPLACE")
    return skin


def crawler(pairs, speed=0.5, frames=24, eased=False):
    """Return a low creature with `pairs` of two-bone legs, a dragging tail and a belly, that walks towards -Y.

    With `eased` its feet ease in and out of each stance, as hand-keyed ones do, and so slide.
    """
    phases, duty = np.arange(frames + 1) / frames, 0.6
    parents, rests, walk = {"body": None}, {"body": shift(z=0.3)}, {}
    walk["body"] = np.array([shift(z=0.3 + 0.01 * np.sin(4 * np.pi * phase)) for phase in phases])
    for name, parent, place in [("head", "body", (0, -0.6, 0.4)), ("belly", "body", (0, 0, 0.02))]:
        parents[name], rests[name] = parent, shift(*place)
    for index in range(3):
        name, place = f"tail{index}", np.array([0, 0.6 + 0.3 * index, 0.02 + 0.1 * (index == 0)])
        parents[name], rests[name] = f"tail{index - 1}" if index else "body", shift(*place)
        walk[name] = np.array(
            [
                shift(*place) @ shift(0.15 * index * np.sin(2 * np.pi * p), 0, 0.01 * np.cos(2 * np.pi * p))
                for p in phases
            ]
        )
    for pair, side in ((pair, side) for pair in range(pairs) for side in (1, -1)):
        hip = np.array([0.12 * side, 0.7 * (pair / (pairs - 1) - 0.5), 0.3])
        own = (phases + 0.5 * ((pair + (side > 0)) % 2)) % 1
        stance, swing = np.minimum(own / duty, 1), np.maximum(own - duty, 0) / (1 - duty)
        stance = stance**2 * (3 - 2 * stance) if eased else stance
        back = speed * frames / 30 * duty * (stance - swing**2 * (3 - 2 * swing) - 0.5)
        toes = hip + np.column_stack([np.full(len(own), 0.3 * side), back, 0.08 * np.sin(np.pi * swing) - 0.3])
        hips = hip + walk["body"][:, :3, 3] - rests["body"][:3, 3]
        names = [f"{part}{pair}.{'L' if side > 0 else 'R'}" for part in ("thigh", "shin", "tip")]
        at_rest = _bent(hip[None], hip + np.array([[0.3 * side, 0, -0.3]]))
        for name, parent, rest, moving in zip(names, ["body", *names], at_rest, _bent(hips, toes), strict=False):
            parents[name], rests[name], walk[name] = parent, rest[0], moving
    idle = {"body": np.array([shift(z=0.3 + 0.002 * np.sin(2 * np.pi * phase)) for phase in phases])}
    return Character(parents, rests, {"Idle": idle, "Walk": walk})


def _bent(hips, toes, bone=0.32):
    """Return the (frames, 4, 4) thigh, shin and tip of a leg with two equal bones, and its knee up."""
    way = toes - hips
    span = np.linalg.norm(way, axis=1, keepdims=True)
    hinge = np.cross(way, (0, 0, 1))
    hinge /= np.linalg.norm(hinge, axis=1, keepdims=True)
    knees = hips + way / 2 + np.cross(hinge, way / span) * np.sqrt(bone**2 - span**2 / 4)
    matrices = []
    for head, along in ((hips, knees - hips), (knees, toes - knees), (toes, toes - knees)):
        matrix = np.tile(np.eye(4), (len(hips), 1, 1))
        matrix[:, :3] = np.stack([hinge, along / bone, np.cross(hinge, along / bone), head], axis=-1)
        matrices.append(matrix)
    return matrices
