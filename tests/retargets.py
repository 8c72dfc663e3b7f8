"""How well a retargeted action follows its source, by Blender's playback and bones that are named here."""

from typing import NamedTuple

import bpy
import numpy as np
from blendspace.blender_addon import api
from characters import Character, shift, skin_with_boxes, turn
from mannequins import add, in_place, mannequin
from playback import play

JOINTS = ("thigh", "shin", "foot", "toe", "upper_arm", "forearm", "hand")
BONES = (("thigh", "shin"), ("shin", "foot"), ("upper_arm", "forearm"), ("forearm", "hand"))


def named(pattern, sides, words):
    """Return the bones of `JOINTS`, the left ones first."""
    return [pattern.format(word=word, side=side) for side in sides for word in words.split()]


_MOCAP = named("{side}{word}", ("Left", "Right"), "UpLeg Leg Foot ToeBase Arm ForeArm Hand")
RIGS = {
    "demo": named("{word}.{side}", "LR", " ".join(JOINTS)),
    "quaternius": named("DEF-{word}.{side}", "LR", " ".join(JOINTS)),
    "rigify": named("DEF-{word}.{side}", "LR", " ".join(JOINTS)),
    "knight": named("{word}.{side}", "lr", "upperleg lowerleg foot toes upperarm lowerarm wrist"),
    "mannequiny": named("{word}.{side}", "lr", "thigh calf foot ball upperarm lowerarm hand"),
    "kenney": [name.replace("ToeBase", "Toes") for name in _MOCAP],
    "cmu": _MOCAP,
    "accad": _MOCAP,
    "o3de": named("{side}_{word}_JNT", "LR", "leg knee foot toe arm elbow wrist"),
}


class Played(NamedTuple):
    joints: np.ndarray  # (frames, sides, joints, 3)
    axes: np.ndarray  # (frames, sides, joints, 3, 3)
    rest: np.ndarray  # (sides, joints, 4, 4)
    seconds: float

    @classmethod
    def of(cls, rig, action, bones, count=None):
        first, last = action.frame_range
        world = play(rig, action, np.linspace(first, last, count or round(last - first) + 1), names=bones)
        world = world.reshape(len(world), 2, len(JOINTS), 4, 4)
        rest = np.array([rig.matrix_world @ rig.data.bones[name].matrix_local for name in bones])
        render = bpy.context.scene.render
        return cls(
            world[..., :3, 3],
            world[..., :3, :3],
            rest.reshape(2, -1, 4, 4),
            (last - first) * render.fps_base / render.fps,
        )

    def bone(self, head, tail):
        return self.joints[:, :, JOINTS.index(tail)] - self.joints[:, :, JOINTS.index(head)]

    @property
    def leg(self):
        return np.linalg.norm(np.diff(self.rest[:, :3, :3, 3], axis=1), axis=-1).sum() / 2

    def toe_velocities(self):
        """Return (frames - 1, sides, 3) velocities over the ground, which runs back under a gait on the spot."""
        toes, hips = self.joints[:, :, 3], self.joints[:, :, 0].mean(axis=1)
        velocities = np.diff(toes, axis=0) * (len(toes) - 1) / self.seconds
        if np.linalg.norm(hips[-1] - hips[0]) < 0.05 * self.leg:
            low = toes[1:, :, 2] <= np.quantile(toes[1:, :, 2], 0.25, axis=0)
            velocities[..., :2] -= np.median(velocities[low], axis=0)[:2]
        return velocities

    def bends(self, upper):
        """Return the (frames, sides) degrees by which a joint bends the way that it mostly does."""
        row = JOINTS.index(upper)
        above, below = (_unit(self.bone(*JOINTS[at : at + 2])) for at in (row, row + 1))
        hinges = np.einsum("fsij,fsi->fsj", self.axes[:, :, row], np.cross(above, below))
        return np.degrees(
            np.arcsin(
                np.clip(
                    (hinges * _unit(hinges.sum(axis=0))).sum(-1) / np.linalg.norm(self.axes[:, :, row, :, 0], axis=-1),
                    -1,
                    1,
                )
            )
        )

    def hinge_faces(self, upper):
        """Return the (sides,) cosines between the way that a joint bends and a person's, on a rig that faces -Y."""
        row = JOINTS.index(upper)
        above, below = (self.bone(*JOINTS[at : at + 2]) for at in (row, row + 1))
        hinges = np.einsum("fsij,fsi->sj", self.axes[:, :, row], np.cross(above, below))
        at_rest = np.einsum("sij,sj->si", self.rest[:, row, :3, :3], hinges)
        natural = np.cross(
            self.rest[:, row + 1, :3, 3] - self.rest[:, row, :3, 3], [0, 1 if upper == "thigh" else -1, 0]
        )
        return (_unit(at_rest) * _unit(natural)).sum(axis=-1)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def degrees_between(first, second):
    return np.degrees(np.arccos(np.clip((_unit(first) * _unit(second)).sum(axis=-1), -1, 1)))


def figures(source, target, standing=None):
    """Compare two `Played`. `standing` is the height of the target's toes on its soles, if not that at rest."""
    speeds = np.linalg.norm(source.toe_velocities(), axis=-1) / source.leg
    planted = speeds < max(0.2, np.quantile(speeds, 0.1))
    toes = target.joints[..., 3, 2] - (target.rest[:, 3, 2, 3] if standing is None else standing)
    paths = [
        np.linalg.norm(np.diff(one.joints[:, :, 0, :2].mean(axis=1), axis=0), axis=-1).sum() for one in (source, target)
    ]
    return {
        "direction": max(degrees_between(source.bone(*bone), target.bone(*bone)).mean() for bone in BONES),
        "height": np.abs(toes[1:][planted]).max(),
        "slide": np.linalg.norm(target.toe_velocities()[planted][:, :2], axis=-1).mean(),
        "speed": abs(paths[1] / target.leg / target.seconds / (paths[0] / source.leg / source.seconds) - 1),
        "backward": -min(target.bends(upper).min() for upper in ("thigh", "upper_arm")),
        "hinge": min(target.hinge_faces(upper).min() for upper in ("thigh", "upper_arm")),
    }


def assert_follows(source, target, standing=None, is_walk=True):
    found = figures(source, target, standing)
    assert found["direction"] < 10 and found["height"] < 0.015 and found["speed"] < 0.02, found
    assert found["backward"] < 1 and found["hinge"] > 0.5 and (found["slide"] < 0.02 or not is_walk), found


STOCKY = named("{word}_{side}", "lr", "Thigh Calf Foot Toe Upper Fore Hand")


def stocky():
    """Return a short, wide person in a T pose, with four bones of spine, twist bones, and no root. It has no clips."""
    joints = {"Pelvis": (None, (0, 0, 0.66))}
    for row, name in enumerate(["Back1", "Back2", "Back3", "Back4", "Nape", "Skull"]):
        joints[name] = list(joints)[-1], (0, 0, 0.74 + 0.11 * row)
    limbs = {
        "Thigh": ("Pelvis", (0.13, 0, 0.63)),
        "Calf": ("Thigh", (0.13, -0.02, 0.33)),
        "Foot": ("Calf", (0.13, 0, 0.1)),
        "Toe": ("Foot", (0.14, -0.14, 0.03)),
        "Collar": ("Back4", (0.05, 0, 1.13)),
        "Upper": ("Collar", (0.22, 0, 1.13)),
        "Fore": ("Upper", (0.5, 0, 1.13)),
        "ForearmTwist": ("Fore", (0.63, 0, 1.13)),
        "Hand": ("Fore", (0.76, 0, 1.13)),
    }
    for side, sign in (("l", 1), ("r", -1)):
        for name, (parent, (x, y, z)) in limbs.items():
            joints[f"{name}_{side}"] = f"{parent}_{side}" if parent in limbs else parent, (sign * x, y, z)
    random = np.random.default_rng(0)
    rests = {name: shift(*at) @ turn(random.uniform(-180, 180)) @ turn(70, "X") for name, (_, at) in joints.items()}
    character = Character({name: parent for name, (parent, _) in joints.items()}, rests, {})
    for side in "lr":  # Blender's IK goes by tails.
        for bone, child in ((f"Thigh_{side}", f"Calf_{side}"), (f"Calf_{side}", f"Foot_{side}")):
            _, y, z = np.subtract(joints[child][1], joints[bone][1])
            rests[bone] = shift(*joints[bone][1]) @ turn(np.degrees(np.arctan2(z, y)), "X")
            character.lengths[bone] = np.hypot(y, z)
    return character


SIDES = {"l": 1, "r": -1}


def on_both_sides(character, joints):
    """Add or move bones, each given as its parent and the place of the left one. A "*" stands for the side."""
    for side, sign in SIDES.items():
        for name, (parent, (x, y, z)) in joints.items():
            character.attach(name.replace("*", side), parent.replace("*", side), shift(sign * x, y, z))
    return character


def renamed(character, rename):
    parents = {rename(name): parent and rename(parent) for name, parent in character.parents.items()}
    rests, *clips = ({rename(name): own[name] for name in own} for own in (character.rests, *character.clips.values()))
    return Character(parents, rests, dict(zip(character.clips, clips, strict=True)))


def demo_beside(clip, travels=True):
    """Add the demo's rig to the open file, and return it and one of its clips."""
    rig = mannequin()
    return rig, add(rig, clip, None if travels else in_place(clip))


def retargeted(source, action, target, **options):
    return bpy.data.actions[api.retarget(source, [action], target, **options)["actions"][0]["name"]]


def disguised(rig, poses, size):
    """Add a copy of `rig` whose rest pose has some bones turned. Return it, and each bone's new name and roll."""
    original, random = Character.of(rig, []), np.random.default_rng(1)
    order = random.permutation(len(original.parents))
    names = {
        bone: (f"j{number}", random.uniform(-180, 180)) for bone, number in zip(original.parents, order, strict=True)
    }
    moves, rests = {None: np.eye(4)}, {}
    for bone, parent in original.parents.items():
        pivot = shift(*original.rests[bone][:3, 3])
        moves[bone] = moves[parent] @ pivot @ poses.get(bone, np.eye(4)) @ np.linalg.inv(pivot)
        rests[names[bone][0]] = (
            np.diag([size, size, size, 1]) @ moves[bone] @ original.rests[bone] @ turn(names[bone][1], "Y")
        )
    parents = {names[bone][0]: parent and names[parent][0] for bone, parent in original.parents.items()}
    return Character(parents, rests, {}, fps=original.fps).add_to_scene(), names


def with_boxes(rig, ends):
    """Give `rig` a skin with a box at each joint. Those of the bones in `ends` reach to there."""
    return skin_with_boxes(rig, {bone.name: bone.head_local for bone in rig.data.bones if bone.parent} | ends)
