"""Finding a rig's profile from its joints, its motion and its skin. Names are a hint, and bone tails are no evidence.

In order: which clips step (`evidence`), the limbs that they step with (`limbs`), the hips and roots above those
(`trunk`), what moves each foot (`legs`), and which way it all faces (`facing`).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...anim.clip import Clip
from ...anim.skeleton import OBJECT
from ..profile import NAMED, NO_FEET, OBJECT_NAME, UNCORRECTED, Corrections, Foot, RigProfile, foot_points
from .evidence import Evidence
from .facing import Facing
from .legs import make_feet, with_balls
from .limbs import find_limbs, named_limbs
from .trunk import find_trunk

_LEG = 0.5  # Of a person's size, from the hip joint to the ball of the foot.


def find_profile(clips: Sequence[Clip], corrections: Corrections = UNCORRECTED) -> RigProfile:
    """Return the profile of the clips' skeleton. Their order does not matter, nor do those that are no gaits."""
    seen = Evidence(clips)
    skeleton = seen.skeleton
    limbs = named_limbs(seen, corrections.feet) if corrections.feet else [] if seen.lies_down else find_limbs(seen)
    hips, roots = find_trunk(seen, limbs, corrections.hips)
    feet = make_feet(seen, limbs, hips, roots)
    facing = Facing(seen, hips, roots, feet, corrections.forward)
    if facing.rest_faces_forward and not corrections.forward:
        feet = with_balls(seen, feet, facing.forward)
    on_object = corrections.root.casefold() == OBJECT_NAME and corrections.root not in skeleton.names
    return RigProfile(
        skeleton,
        hips,
        facing.head,
        roots,
        feet if corrections.feet else facing.in_order(feet),
        NAMED if corrections.feet else seen.kind if feet else NO_FEET,
        min(skeleton.size, _leg_length(seen, feet, hips) / _LEG),
        facing.lefts,
        facing.forward,
        facing.rest_faces_forward,
        *_levels(seen, feet),
        frozenset(sample.clip.name for sample in seen.samples),
        seen.lies_down,
        OBJECT if on_object else skeleton.index(corrections.root) if corrections.root else None,
    )


def _leg_length(seen: Evidence, feet: Sequence[Foot], hips: int) -> float:
    """Return the length of the longest leg, along its bones, in metres."""
    lengths = []
    for foot, toe in zip(feet, foot_points(feet, seen.world[:1])[0], strict=True):
        joints = np.vstack(
            [seen.world[0, list(foot.leg if foot.joints or len(foot.leg) > 2 else (hips, *foot.leg)), :3, 3], toe]
        )
        lengths.append(np.linalg.norm(np.diff(joints, axis=0), axis=1).sum())
    return float(max(lengths, default=0.0)) or np.inf


def _levels(seen: Evidence, feet: Sequence[Foot]) -> tuple[float, float | None]:
    """Return the world height of the lowest planted foot, and how far the skin reaches below it."""
    if not feet:
        return 0.0, None
    toes = foot_points(feet, seen.world)[..., 2].min(axis=1)
    planted = np.argsort(toes)[: 1 + len(toes) // 3]  # In the other frames of a run, all feet may be in the air.
    skin = seen.skeleton.skin
    own = seen.skeleton.lineage[skin.nodes][:, [node for foot in feet for node in foot.leg]].any(axis=1)
    if not own.any():
        return float(np.median(toes[planted])), None
    rows = seen.world[planted[:: 1 + len(planted) // 12], :, 2][:, skin.nodes[own]]
    bottoms = (np.einsum("fvj,vj->fv", rows[..., :3], skin.points[own]) + rows[..., 3]).min(axis=1)
    return float(np.median(toes[planted])), max(float(np.median(toes[planted]) - np.median(bottoms)), 0.0)
