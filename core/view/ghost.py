"""The ghost of the blend, over an example that is being edited. World metres."""

from __future__ import annotations

import numpy as np

from ..analysis.root_motion import home
from ..anim.pose import interpolate
from ..maths import ground
from .canvas import faded
from .footfalls import Footfalls
from .shapes import Shapes
from .stage import limb_ends
from .style import Style


def ghost_shapes(footfalls: Footfalls, index: int, frame: float, world: np.ndarray, style: Style) -> Shapes:
    """Return the blend's limbs, of (frames, nodes, 4, 4) `world` matrices at home, as they are when an example shows a
    `frame` of its action. It stands where that action has got to, and is mirrored if the example is."""
    space = footfalls.space
    example, travel = space.clip_set.examples[index], space.clip_set.unmirrored(index).travel
    laps = footfalls.phase_of(index, frame) * footfalls.laps
    posed = interpolate(world, np.array([(laps % 1 if space.spec.loop else laps) * (len(world) - 1)]))[0]
    points = np.vstack([posed[:, :3, 3], space.skeleton.tails(posed)])
    seen = ground.seen_from(home(space.profile, travel.anchor), points) * (1, -1 if example.mirror else 1, 1)
    root = interpolate(travel.path, np.interp([frame], example.frames, (0, len(travel.path) - 1)))[0]
    return Shapes.of([], [(ground.placed_at(root, seen)[limb_ends(space)], faded(style.measured, 0.75))])
