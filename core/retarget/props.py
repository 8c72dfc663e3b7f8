"""Weapons and shields that a character's own clips keep in its hands, though its rest pose has them elsewhere."""

from __future__ import annotations

import numpy as np

from ..maths.matrices import inverted
from .arms import SIDES
from .body import BodyParts
from .bone_layout import sampled

# In leg lengths.
_STEADY = 0.05  # How far a prop may stray from its place in a hand.
_ELSEWHERE = 0.2  # From its place at rest on its parent. A jaw or a shoulder pad stays nearer.


def held_props(body: BodyParts) -> dict[int, tuple[int, np.ndarray]]:
    """Return, by a prop's bone, the hand that holds it, and its (4, 4) world matrix when that hand is at rest."""
    skeleton, layout, leg = body.skeleton, body.layout, body.profile.size / 2
    hands = [hand for side in SIDES if (hand := body.bone(f"hand{side}") or body.bone(f"forearm{side}"))]
    if not (hands and layout.clips and layout.skinned.any()):
        return {}
    joints = [node for nodes in body.parts.values() for node in nodes]
    world, held = sampled(layout.gaits), dict[int, tuple[int, np.ndarray]]()
    in_body = np.asarray(skeleton.lineage[joints].any(axis=0))

    def on(holder: int, node: int) -> np.ndarray:
        """Return the (frames, 4, 4) world matrices of `node`, as they would be with `holder` at rest."""
        return skeleton.rest_world[holder] @ inverted(world[:, holder]) @ world[:, node]

    for node in np.flatnonzero(layout.bears_skin & ~in_body & in_body[skeleton.parents]).tolist():
        moves = np.linalg.norm(on(skeleton.parents[node], node)[:, :3, 3] - layout.rest[node], axis=1)
        gaps = np.linalg.norm(world[:, joints][..., :3, 3] - world[:, node, None, :3, 3], axis=-1).mean(axis=0)
        hand = next((hand for hand in hands if skeleton.lineage[joints[gaps.argmin()], hand]), None)
        if hand and moves.min() > _ELSEWHERE * leg:
            grips = on(hand, node)
            strays = np.linalg.norm(grips[:, :3, 3] - np.median(grips[:, :3, 3], axis=0), axis=1)
            held |= {node: (hand, grips[strays.argmin()])} if strays.max() < _STEADY * leg else {}
    return held
