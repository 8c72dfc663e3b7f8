"""The ghost of the blend, over an example that is being edited. World metres."""

from __future__ import annotations

import numpy as np

from ..analysis.root_motion import home
from ..anim.pose import interpolate
from ..maths import ground
from .canvas import faded
from .figure_mesh import FigureMesh
from .footfalls import Footfalls
from .scene_shapes import Shapes
from .style import Style

_OPACITY = 0.05  # Front and back both show, and the viewport blends in linear light.


def ghost_points(footfalls: Footfalls, index: int, frame: float, world: np.ndarray, mesh: FigureMesh) -> np.ndarray:
    """Return the (vertices, 3) mesh in the blend's pose, in step with a `frame` of an example's action.

    `world` is the blend's (frames, nodes, 4, 4) cycle at home. The ghost stands where the action has got to, and is
    mirrored if the example is, so that the two can be compared.
    """
    space = footfalls.space
    example, travel = space.clip_set.examples[index], space.clip_set.unmirrored(index).travel
    laps = footfalls.phase_of(index, frame) * footfalls.laps
    posed = interpolate(world, np.array([(laps % 1 if space.spec.loop else laps) * (len(world) - 1)]))[0]
    skinning = np.einsum("vi,viab->vab", mesh.weights, (posed @ np.linalg.pinv(space.skeleton.rest_world))[mesh.nodes])
    points = np.einsum("vab,vb->va", skinning[:, :3, :3], mesh.points) + skinning[:, :3, 3]
    seen = ground.seen_from(home(space.profile, travel.anchor), points) * (1, -1 if example.mirror else 1, 1)
    root = interpolate(travel.path, np.interp([frame], example.frames, (0, len(travel.path) - 1)))[0]
    return ground.placed_at(root, seen)


def ghost_shapes(points: np.ndarray, mesh: FigureMesh, style: Style) -> Shapes:
    return Shapes.of([(points[mesh.triangles], faded(style.measured, _OPACITY))], [])
