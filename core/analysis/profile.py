"""What a rig is. `finding.find_profile` works it out once, and all else reads it from here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..anim.skeleton import OBJECT, Skeleton
from ..base.errors import unknown_name
from ..maths.euler import unwrap

DIRECTIONS = {"-Y": (0.0, -1.0, 0.0), "+Y": (0.0, 1.0, 0.0), "+X": (1.0, 0.0, 0.0), "-X": (-1.0, 0.0, 0.0)}
OBJECT_NAME = "object"  # Stands for the armature object wherever a root bone is asked for.
# How the feet are known, from the surest way down.
NAMED, STEPPING, SWINGING, STANDING, NO_FEET = "named", "stepping", "swinging", "standing", "none"
_SOLE_MARGIN = 0.03  # Sizes by which a hand-keyed sole may miss its floor.
_HIGHEST_ANKLE = 0.12  # Sizes over the floor, for a foot whose sole is not known.


class Corrections(NamedTuple):
    """What the user says of a rig. Whatever is empty is found."""

    root: str = ""  # the bone whose travel is read, or `OBJECT_NAME`
    forward: str = ""  # a key of `DIRECTIONS`
    feet: tuple[str, ...] = ()
    hips: str = ""

    def over(self, other: Corrections) -> Corrections:
        """Return these, with `other`'s where these are empty."""
        return Corrections(*(own or fallback for own, fallback in zip(self, other, strict=True)))  # type: ignore[arg-type]


UNCORRECTED = Corrections()


@dataclass(frozen=True, eq=False)
class Foot:
    """It is planted at a `point` of `node`. `joints` or a `control` can move it, or `obstacle` says why not."""

    name: str
    node: int
    point: np.ndarray = field(default_factory=lambda: np.zeros(3))  # (3,) in the node's frame: its joint, or its sole
    joints: tuple[int, int, int] | None = None  # thigh, shin and foot: their heads are the hip, knee and ankle
    hinge: np.ndarray | None = None  # (3,) the axis that the knee bends about, in the thigh's frame
    # (3,) the ankle in the shin's frame, if the foot bone does not hang from the shin. A leg with no foot bone has its
    # shin in that place among the `joints`, and its sole for an ankle.
    ankle: np.ndarray | None = None
    control: int | None = None
    riders: tuple[int, ...] = ()  # loose bones that are keyed to stay on the ankle, as engines' IK targets are
    obstacle: str = ""
    leg: tuple[int, ...] = ()  # the joints that show it, from the hip down

    @property
    def holder(self) -> int:
        """The bone whose keys place the foot."""
        if self.joints and self.leg and self.joints[2] not in self.leg:  # Constraints copy it from FK controls.
            return self.joints[2]
        return self.control or self.node

    @property
    def tops(self) -> list[int]:
        """The bones that all of the leg hangs from."""
        own = [self.joints[0], *self.joints[2:] * self.is_loose] if self.joints else [self.holder]
        return [*own, *self.riders]

    @property
    def pivot(self) -> int | None:
        """The bone that turns the foot alone, if there is one."""
        if self.joints:
            return None if self.joints[2] == self.joints[1] else self.joints[2]
        return self.control

    @property
    def is_loose(self) -> bool:
        """Whether the foot bone hangs from elsewhere than its leg, as it does when an IK rig is exported."""
        return self.joints is not None and self.ankle is not None and self.joints[2] != self.joints[1]


@dataclass(frozen=True, eq=False)
class RigProfile:
    skeleton: Skeleton
    hips: int
    head: int
    roots: tuple[int, ...]  # ground-level bones that could carry travel, outermost first
    feet: tuple[Foot, ...]  # the hind left one first
    feet_known: str  # `STEPPING` or the like
    # Metres. The skeleton's size, or that of a person with such legs if that is less: wings, a tail or a large head
    # do not lengthen a step.
    size: float
    lefts: np.ndarray  # (nodes, 3) the character's left in each node's frame
    forward: float  # the heading, in radians from +X, of the character at home
    rest_faces_forward: bool  # whether the rest pose stands upright and square, facing `forward`
    toe_level: float  # the world height of the lowest planted foot
    sole: float | None  # metres from there down to the bottom of the skin, if there is one
    evidence: frozenset[str]  # the names of the clips that it was found from
    lies_down: bool  # whether it walks on its back or its front, as after an import with the wrong up axis
    travel_node: int | None = None  # where the user says that the travel is keyed

    @property
    def forward_name(self) -> str:
        facing = np.array([np.cos(self.forward), np.sin(self.forward), 0.0])
        return max(DIRECTIONS, key=lambda name: facing @ DIRECTIONS[name])

    @property
    def spine(self) -> list[int]:
        """The nodes from the hips to the head."""
        lineage = self.skeleton.lineage
        return np.flatnonzero(lineage[self.head] & lineage[:, self.hips]).tolist()

    @property
    def floor(self) -> float:
        """The world height of the ground that the character stands on."""
        return self.floor_under(self.toe_level)

    def floor_under(self, toe_level: float) -> float:
        """Return the ground for planted toes at a world height: the object's, a root's or the world's, if it fits."""
        levels = [*self.skeleton.rest_world[[OBJECT, *self.roots], 2, 3].tolist(), 0.0]
        if not self.feet:
            return levels[0]
        bottom, margin = toe_level - (self.sole or 0.0), _SOLE_MARGIN * self.size
        deepest = _HIGHEST_ANKLE * self.size if self.sole is None else margin
        return next((level for level in levels if bottom - deepest < level < toe_level + 2 * margin), bottom)

    def is_ground(self, node: int) -> bool:
        return node == OBJECT or node in self.roots

    def heading(self, world: np.ndarray, node: int) -> np.ndarray:
        """Return the (frames,) unwrapped heading of `node` from (frames, nodes, 4, 4) world matrices.

        It follows the node's sideways axis, which stays level when the body bows or rolls head over heels.
        """
        sideways = world[:, node, :2, :3] @ self.lefts[node]
        return unwrap(np.arctan2(-sideways[:, 0], sideways[:, 1]))


def foot_points(feet: Sequence[Foot], world: np.ndarray) -> np.ndarray:
    """Return (frames, feet, 3) contact points from (frames, nodes, 4, 4) world matrices."""
    bones = world[:, [foot.node for foot in feet], :3]
    return np.einsum("ftij,tj->fti", bones[..., :3], np.reshape([foot.point for foot in feet], (-1, 3))) + bones[..., 3]


def direction_name(text: str) -> str:
    """Return the key of `DIRECTIONS` for `y`, `-Y`, `neg_y` and the like."""
    name = re.sub(r"^NEG(ATIVE)?_?", "-", text.strip().upper())
    name = name if name.startswith(("-", "+")) else "+" + name
    if name not in DIRECTIONS:
        raise unknown_name("forward direction", text, DIRECTIONS)
    return name
