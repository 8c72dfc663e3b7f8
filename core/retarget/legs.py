"""The bones of each leg. The rig's profile has found the feet, and names settle what steps leave open."""

from __future__ import annotations

import numpy as np

from ..analysis import name_hints
from ..analysis.profile import Foot
from ..maths import quat
from . import part_names
from .arms import SIDES
from .bone_layout import BoneLayout
from .world_turns import LEFT, UP, unit

LEG = ("thigh", "shin", "foot", "toe")
_KNEECAP = 0.35  # Of a shin's length. A thigh is longer.
_ON_THE_SPINE = 0.1  # Of the way out to a limb's second joint. A hip joint or a shoulder is further out.
_HOCK = np.radians(10)  # The least that one is bent.


def named_feet(layout: BoneLayout) -> tuple[str, ...]:
    """Return the bones that are named as feet, and those named as hands if they are on the floor too."""
    skeleton, balls = layout.skeleton, layout.named(name_hints.TOE) & layout.is_flesh
    ends_a_limb = (layout.skinned & ~layout.skeleton.lineage[layout.profile.hips])[skeleton.parents]

    def topmost(named: np.ndarray) -> list[int]:
        own = named & layout.is_flesh & (layout.bears_skin | ends_a_limb)
        return np.flatnonzero(own & (skeleton.lineage[:, own].sum(axis=1) == 1)).tolist()

    feet, hands = topmost(layout.named(name_hints.FOOT)), topmost(layout.named(part_names.HAND))
    if len(feet) == len(hands) == 2 and layout.places[hands, 2].max() < 0.7 * layout.places[feet, 2].max():
        feet += hands
    ends = (next((child for child in skeleton.children(top) if balls[child]), top) for top in feet)
    return tuple(skeleton.names[node] for node in ends) if len(feet) in (2, 4) else ()


def leg_parts(layout: BoneLayout) -> dict[str, tuple[int, ...]]:
    """Return the legs' parts, hind legs first; none unless there are as many on each side."""
    feet = list(layout.profile.feet)
    if len(feet) % 2:
        return {}
    if len(feet) > 2:
        feet.sort(key=lambda foot: -layout.places[foot.node, 1])
    sides = [
        sorted(own, key=lambda f: layout.places[f.leg[0], 0])
        for own in (feet[: len(feet) // 2], feet[len(feet) // 2 :])
    ]
    parts: dict[str, tuple[int, ...]] = {
        f"{part}{number if number > 1 else ''}{side}": (node,)
        for number, pair in enumerate(zip(*sides, strict=True), 1)
        for side, foot in zip(SIDES, pair, strict=True)
        for part, node in _leg(layout, foot, is_hind=number == 1).items()
    }
    # Clips that are no gaits may make arms pass for legs.
    bones = [*(node for foot in feet for node in foot.leg[-2:]), *(nodes[0] for nodes in parts.values())]
    return {} if len(feet) == 2 and layout.named(part_names.ARM)[bones].any() else parts


def _leg(layout: BoneLayout, foot: Foot, is_hind: bool) -> dict[str, int]:
    joints = _by_ankles_name(layout, foot.node) or foot.joints
    if not joints and (knee := _shin_over(layout, foot.leg[0])):
        joints = int(layout.skeleton.parents[knee]), knee, foot.leg[0]
    if not joints:  # A leg of one bone, unless it is a foot that floats.
        named = [node for node in foot.leg[1:] if name_hints.FOOT.search(layout.skeleton.names[node])]
        return {} if foot.control else {"thigh": foot.leg[0], **({"foot": named[0]} if named else {})}
    thigh, shin, ankle, ball = (_original(layout, node) for node in (*joints, foot.node))
    if (
        part_names.ANKLE.search(layout.skeleton.names[shin])
        and part_names.END.search(layout.skeleton.names[ankle])
        and not layout.skinned[ankle]
    ):
        return {"thigh": thigh, "foot": shin}  # A leg of one bone, and a foot with a mark at its tip.
    is_target = not (layout.bears_skin[ankle] or layout.skeleton.lineage[ankle, shin])
    if is_target and part_names.ANKLE.search(layout.skeleton.names[shin]):  # The leg has a foot of its own.
        thigh, shin, ankle, ball = int(layout.skeleton.parents[thigh]), thigh, shin, shin
    if part_names.TWIST.search(layout.skeleton.names[ankle]):  # It is the lowest bone with skin on it, but no foot.
        feet = layout.named(part_names.ANKLE) & layout.is_flesh
        ankle = ball = next((node for node in layout.skeleton.children(shin) if feet[node]), shin)
    if ankle == shin and abs(layout.places[thigh, 1]) < _ON_THE_SPINE * abs(layout.places[shin, 1]):
        return {"thigh": shin}  # A leg of one bone, on a side of the pelvis.
    if ball == ankle != shin:
        toes = layout.named(name_hints.TOE) & layout.is_flesh & layout.skinned
        ball = next((node for node in layout.skeleton.children(ankle) if toes[node]), ankle)
    if above := _thigh_over(layout, thigh, shin, ankle, is_hind):
        thigh, shin, ankle, ball = above, thigh, shin, ankle
    bones = (thigh, shin, ankle, ball)
    return {part: node for row, (part, node) in enumerate(zip(LEG, bones, strict=True)) if node not in bones[:row]}


def _thigh_over(layout: BoneLayout, upper: int, lower: int, end: int, is_hind: bool) -> int | None:
    """Return the thigh of a leg that stands on its toes, if `upper` and `lower` are only its shin and its long foot.

    A name may say so. Or else they meet in a hock, which points back, under a knee that points forward.
    """
    limb = layout.path(layout.fork([upper, *(foot.leg[0] for foot in layout.profile.feet)]), upper)
    joints = layout.joints([node for node in limb if layout.is_flesh[node]] or [upper])
    (length,) = layout.lengths([upper, lower])
    # A knee may have a short bone of its own.
    long = [row for row, node in enumerate(joints[:-1]) if layout.lengths([node, upper])[0] > _KNEECAP * length]
    if not long:
        return None
    row = long[-1]
    while row and layout.is_second_half(*joints[row - 1 : row + 2]):
        row -= 1
    tip = layout.places[lower] - length * UP if end == lower else layout.places[end]
    thigh, shin, foot = np.diff([*layout.places[[joints[row], upper, lower]], tip], axis=0)
    hangs = -thigh[2] > max(_KNEECAP * length, abs(thigh[1]))  # A side of the pelvis does not.
    zigzags = quat.cross(thigh, shin) @ LEFT > 0 and quat.cross(unit(shin), unit(foot)) @ LEFT < -np.sin(_HOCK)
    is_named = layout.named(part_names.SHIN)[upper] and not layout.is_central[joints[row]]
    return joints[row] if is_named or (hangs and is_hind and zigzags) else None


def _original(layout: BoneLayout, node: int) -> int:
    return (
        _original(layout, int(layout.skeleton.parents[node]))
        if layout.is_copy[node] and not layout.is_flesh[node]
        else node
    )


def _shin_over(layout: BoneLayout, ankle: int) -> int | None:
    """Return the shin of a foot that hangs from elsewhere, if no clip shows it: the knee that stands over it."""
    skeleton, parents = layout.skeleton, layout.skeleton.parents
    ups, thighs = layout.places - layout.places[ankle], layout.places[np.maximum(parents, 0)] - layout.places
    aside = np.linalg.norm(ups[:, :2], axis=1)
    could = layout.is_flesh & layout.bears_skin & layout.is_flesh[parents] & (parents != layout.profile.hips)
    could &= ~layout.under([ankle]) & ~skeleton.lineage[ankle] & ~layout.named(part_names.ARM)
    could &= (aside < ups[:, 2]) & (thighs[:, 2] > 0.3 * ups[:, 2]) & (thighs[:, 2] < 2.5 * ups[:, 2])
    return int(np.where(could, 2 * aside + ups[:, 2], np.inf).argmin()) if could.any() else None


def _by_ankles_name(layout: BoneLayout, ball: int) -> tuple[int, int, int] | None:
    """Return a person's thigh, shin and foot, if a bone over the `ball` is named as the foot or the ankle."""
    named, others = layout.named(part_names.ANKLE), [foot.node for foot in layout.profile.feet]
    chain = [node for node in layout.path(layout.fork(others), ball) if layout.is_flesh[node]]
    ankle = next((node for node in chain if named[node]), None)
    if len(others) != 2 or ankle is None:
        return None
    joints = layout.joints(chain[: chain.index(ankle) + 1])
    halves = [
        middle
        for before, middle, after in zip(joints, joints[1:], joints[2:], strict=False)
        if layout.is_second_half(before, middle, after)
    ]
    whole = [node for node in joints if node not in halves]
    if len(whole) == 2 and halves:  # All are pieces of one straight leg, whose knee is half way down.
        whole.insert(1, min(halves, key=lambda node: np.ptp(layout.lengths([whole[0], node, ankle]))))
    joints = whole if len(whole) > 2 else joints
    lengths = layout.lengths(joints[-3:])
    is_leg = len(joints) > 2 and joints[-1] == ankle and lengths.min() > 0.45 * lengths.max()
    return (joints[-3], joints[-2], ankle) if is_leg else None
