"""The bones that move a body over its feet.

That is usually the hips alone. But exports of control rigs, and rigs whose pelvis became the object, have legs, arms or
a weapon beside the hips and not under them. Moving only the hips would tear those apart.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..analysis.profile import RigProfile


@lru_cache(maxsize=16)
def body_tops(profile: RigProfile) -> tuple[int, ...]:
    """Return the bone that the spine hangs from, and then any that the rest of the body hangs from beside it."""
    skeleton, hips, lineage = profile.skeleton, profile.hips, profile.skeleton.lineage
    if (skeleton.follows & skeleton.deforms).any():
        return (hips,)  # Constraints hold such a body together.
    # These are placed as feet are.
    apart = [top for foot in profile.feet if not foot.obstacle for top in foot.tops[bool(foot.joints) :]]
    parts = np.array([*np.unique(skeleton.skin.nodes), *(foot.tops[0] for foot in profile.feet)], int)
    parts = parts[~lineage[parts][:, apart].any(axis=1) & ~np.isin(parts, [0, *profile.roots])]
    for top in [hips, *(node for node in reversed(skeleton.ancestors(hips)) if not profile.is_ground(node))]:
        others = lineage[parts[~lineage[parts, top]]] & ~lineage[top]
        beside = np.unique(others.argmax(axis=1)).tolist()
        if others.any(axis=1).all() and skeleton.movable[[top, *beside]].all():
            return (top, *beside)
    return (hips,)


def carries(profile: RigProfile, nodes: list[int]) -> bool:
    """Return whether `nodes` can all be moved with the body."""
    skeleton, tops = profile.skeleton, list(body_tops(profile))
    return bool(skeleton.movable[tops[0]] and skeleton.lineage[nodes][:, tops].any(axis=1).all())
