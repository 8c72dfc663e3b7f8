"""The stage: a small figure for each example, standing at its position, beside the character. World metres."""

from __future__ import annotations

import numpy as np

from ..analysis.root_motion import home
from ..anim.pose import interpolate, mix
from ..maths import ground
from ..maths.ground import YAW
from ..maths.vectors import on_circle, stacked, unit
from ..solvers.face_shapes import shape_of
from ..space.face_mesh import Face
from ..space.space import Blend, BlendSpace
from ..space.sync import Sync
from .canvas import faded
from .model import ShownSpace
from .shapes import Groups, Shapes, chained
from .style import Style

_SAMPLES = 33  # of each figure's cycle
_SHORTEST_LIMB = 0.025  # Of the body's size: fingers and faces are too small to see.
_ROOMY = 16  # With more examples than this, the figures shrink to make room.
_LIGHT = np.array([0.35, -0.6, 0.72])
# A limb is a spindle: its two ends, then two rings of four corners.
_SPINDLE = np.array(
    [
        triangle
        for a, b in ((2, 3), (3, 4), (4, 5), (5, 2))
        for triangle in ((0, a, b), (a, b, b + 4), (a, b + 4, a + 4), (1, a + 4, b + 4))
    ]
)


def limbs_of(space: BlendSpace) -> tuple[np.ndarray, np.ndarray]:
    """Return (examples, samples, limbs, 2, 3) ends of limbs over each cycle, as forward, left and up from the feet,
    and their (limbs,) radii."""
    skeleton, body = space.skeleton, space.skeleton.body
    above = {node: next((n for n in skeleton.ancestors(node)[::-1] if n in body), None) for node in body.tolist()}
    # Joints are joined, since importers invent tails; only a last bone needs its own. Tails follow heads in `ends`.
    pairs = [(parent, node) for node, parent in above.items() if parent and parent not in space.profile.roots]
    pairs += [(node, node + len(skeleton)) for node in above if node not in above.values()]
    ends = np.array(pairs).reshape(-1, 2)
    rest = np.vstack([skeleton.rest_world[:, :3, 3], skeleton.tails(skeleton.rest_world)])
    lengths = np.linalg.norm(rest[ends[:, 1]] - rest[ends[:, 0]], axis=1) / skeleton.size
    visible = (lengths > _SHORTEST_LIMB) & ((lengths < 0.25) | (ends[:, 1] < len(skeleton)))
    ends = ends[visible] if visible.any() else ends

    sync = Sync(space.clips, space.paced, space.spec.loop)
    figures = [_joints_over_cycle(space, sync, index)[:, ends] for index in range(len(space.clips))]
    trunk = skeleton.lineage[space.profile.head, ends[:, 1] % len(skeleton)]
    return np.array(figures), skeleton.size * np.where(trunk, 0.06, 0.032)


def _joints_over_cycle(space: BlendSpace, sync: Sync, index: int) -> np.ndarray:
    """Return an example's (samples, 2 * nodes, 3) heads and then tails. An extrapolated one mixes its sources."""
    skeleton, clips, examples = space.skeleton, space.clips, space.spec.examples
    weights, phase = space.weights_for(np.eye(len(clips))[[index]])[0], np.linspace(0, 1, _SAMPLES)
    synced, frames = sync.frames(weights, phase), {}
    for source in np.flatnonzero(weights).tolist():
        last = len(clips[source].pose) - 1
        own = synced.get(source, phase * last)
        frames[source] = own % max(last, 1) if space.spec.loop else own

    def seen_from(root: np.ndarray, world: np.ndarray) -> np.ndarray:
        return ground.seen_from(root, np.concatenate([world[..., :3, 3], skeleton.tails(world)], axis=1))

    if examples[index].clip.evaluated is None:
        pose = mix([clips[source].pose.sample(at) for source, at in frames.items()], weights[list(frames)])
        return seen_from(home(space.profile, clips[index].travel.anchor), skeleton.world(pose))
    figures = [  # Constraints place the limbs.
        seen_from(interpolate(clips[source].travel.path, at)[:, None], interpolate(examples[source].clip.world, at))
        * (1, -1 if examples[source].mirror else 1, 1)
        for source, at in frames.items()
    ]
    return np.tensordot(weights[list(frames)], figures, 1)


class Stage:
    """Seen from the character's front, it lies as the graph does. A third axis goes up."""

    def __init__(
        self, model: ShownSpace, limbs: tuple[np.ndarray, np.ndarray], size: float, figure_size: float, style: Style
    ) -> None:
        """`size` is its width and `figure_size` a figure's height, both in the character's heights."""
        figure_size *= min(1.0, (_ROOMY / model.count) ** 0.4)
        self.model, self.style, self._figure_size = model, style, figure_size
        self._limbs, self._radii = (part * figure_size for part in limbs)
        space, plane = model.space, model.plane
        self._body = space.skeleton.size
        self._home = home(space.profile, space.anchor)
        self._up = model.hidden[0] if model.hidden else None
        self._extent = self._body * size * np.array([1.0, 1.0 if plane.polar else 0.8 * bool(plane.v), 0.6])
        self._post = 0.25 if plane.polar else 1.0  # How far across the third axis stands: on the far side.
        self.feet = self.place(model.positions[: model.count])
        self.labels = self._titles()
        faint = faded(style.face, 0.1 if model.mesh.dims < 3 else 0.04)
        self._lines: Groups = [*self._floor(), (self._edges(model.shown_faces), faint)]
        for index in model.sources:
            dashes = self.place(model.tether(index)).reshape(-1, 2, 3)
            corners = on_circle(self._home[YAW] + np.linspace(0, 2 * np.pi, 4), 0.03)  # Just above its pad.
            triangle = 0.65 * self._body * figure_size * corners
            color = faded(model.marks[index].color, 0.9)
            self._lines += [(dashes, color), (chained(self.feet[index] + triangle), color)]

    def place(self, positions: np.ndarray) -> np.ndarray:
        """Return (..., 3) world points for (..., axes) positions."""
        heights = self._up.fraction(positions[..., self._up.index]) if self._up else 0.0
        return self._at(np.clip(self.model.plane.fractions(positions), -0.2, 1.2), heights)

    def shapes(self, blend: Blend, strides: float, seconds: float) -> Shapes:
        """Return the stage after so many `strides`. Idles keep their own pace, by the clock's `seconds`."""
        model, style, space = self.model, self.style, self.model.space
        durations = np.array([max(clip.duration, 1e-9) for clip in space.clips])
        cycles = strides / space.strides % 1 if space.spec.loop else strides
        phases = np.where(space.paced, cycles, seconds / durations % 1) * (_SAMPLES - 1)
        before, examples = np.minimum(phases.astype(int), _SAMPLES - 2), np.arange(model.count)
        low, high = self._limbs[examples, before], self._limbs[examples, before + 1]
        facing = np.column_stack([self.feet, np.full(model.count, self._home[YAW])])
        limbs = ground.placed_at(facing[:, None, None], low + (high - low) * (phases - before)[:, None, None, None])
        spindles, light = _spindles(limbs, self._radii)

        # Examples that are in the blend light up in their own colours.
        amounts = model.amounts(blend)
        strength = np.clip(0.25 + 3 * np.abs(amounts), 0, 1)[:, None]
        colors = model.colors[: model.count]
        tints = (0.62 + (colors - 0.62) * strength)[:, None, None] * light[..., None]
        tints[..., 3] = 1.0
        reach = self._body * self._figure_size
        pads = _discs(self.feet, reach * (0.1 + 0.3 * np.sqrt(np.clip(amounts, 0, 2))))
        asked, used = self.place(blend.requested), np.abs(amounts) > 0.005
        marker, shade = _spindles(asked + reach * np.array([[[0, 0, -0.1], [0, 0, 0.1]]]), 0.1 * reach, 0.5)
        triangles = [
            (spindles, tints),
            (marker, np.column_stack([shade.T * style.request[:3], np.ones(shade.size)])),
            (pads, np.repeat(colors * (1, 1, 1, 0.5), pads.shape[1], axis=0)),
        ]
        lines = [*self._lines, (np.stack(np.broadcast_arrays(self.feet[used], asked), axis=1), colors[used])]
        negative = amounts < -0.005  # A negative weight has a broken ring instead of a pad.
        rims = _discs(self.feet[negative], reach * (0.15 + 0.3 * np.sqrt(-amounts[negative])))[:, ::2, 1:]
        lines.append((rims, np.repeat(colors[negative], rims.shape[1], axis=0)))
        if face := model.face_at(blend.nearest):
            lines.append((self._edges([face]), style.face))
        return Shapes.of(triangles, lines)

    def _at(self, fractions: np.ndarray, heights: np.ndarray | float) -> np.ndarray:
        flat, (width, depth, height) = self.model.plane.flat(fractions), self._extent
        forward, left = (0.5 - flat[..., 1]) * depth, 0.7 * self._body + flat[..., 0] * width
        return ground.placed_at(self._home, stacked(forward, left, heights * height))

    def _floor(self) -> Groups:
        plane, steps = self.model.plane, np.linspace(0, 1, 49 if self.model.plane.polar else 2)
        across = np.arange(8) / 8 if plane.polar else np.append(plane.u.fraction(plane.u.ticks(6)), [0, 1])
        deep = np.append(plane.v.fraction(plane.v.ticks(5)), [0, 1]) if plane.v else np.ones(1)
        rules = stacked(across[:, None], [0.0, 1.0]), stacked(steps, deep[:, None])
        levels = [(0.0, 0.22)] + [(1.0, 0.06)] * bool(self._up)
        lines: Groups = [
            (chained(self._at(rule, level)), faded(self.style.hull, alpha)) for rule in rules for level, alpha in levels
        ]
        below = self._at(plane.fractions(self.model.positions[: self.model.count]), 0.0)
        lines.append((np.stack([below, self.feet], axis=1), faded(self.style.text, 0.1)))
        if self._up:
            lines.append((self._at(np.array([[self._post, 1.0]] * 2), np.array([0.0, 1.0])), self.style.hull))
        return lines

    def _edges(self, faces: list[Face]) -> np.ndarray:
        """Return the (count, 2, 3) edges of `faces`, each once."""
        corners = self.model.mesh.corners
        edges = {tuple(sorted((face[a], face[b]))) for face in faces for a, b in shape_of(corners(face)).edges}
        return self.feet[np.array(sorted(edges), int).reshape(-1, 2)]

    def _titles(self) -> list[tuple[str, np.ndarray]]:
        plane, titles = self.model.plane, []
        places = [((0.0, 1.25), 0.0), ((0.06, 0.6), 0.0)] if plane.polar else [((0.5, -0.12), 0.0), ((1.2, 0.3), 0.0)]
        shown = [
            *zip(plane.scales, places, strict=False),
            *([(self._up, ((self._post, 1.0), 1.25))] if self._up else []),
        ]
        for scale, (fractions, height) in shown:
            is_compass = plane.polar and scale is plane.u
            span = "" if is_compass else f" {scale.text(scale.low, False)} to {scale.text(scale.high)}"
            titles.append((scale.axis.label + span, self._at(np.array(fractions), height)))
        return titles


def _spindles(limbs: np.ndarray, radii: np.ndarray | float, tip: float = 0.1) -> tuple[np.ndarray, np.ndarray]:
    """Return (..., 16, 3, 3) triangles round (..., 2, 3) limbs, and their (..., 16) brightness."""
    along = limbs[..., 1:, :] - limbs[..., :1, :]
    side = unit(np.cross(along, (0.83, 0.54, 0.14)))
    front = unit(np.cross(along, side))
    ring = np.concatenate([side, front, -side, -front], axis=-2) * np.reshape(radii, (-1, 1, 1))
    rings = limbs[..., :1, :] + tip * along + ring, limbs[..., 1:, :] - tip * along + 0.8 * ring
    triangles = np.concatenate([limbs, *rings], axis=-2)[..., _SPINDLE, :]
    outwards = triangles.mean(axis=-2) - limbs.mean(axis=-2, keepdims=True)
    outwards -= 0.8 * along * (outwards * along).sum(-1, keepdims=True) / ((along**2).sum(-1, keepdims=True) + 1e-12)
    return triangles, 0.78 + 0.3 * unit(outwards) @ _LIGHT


def _discs(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return (count, sides, 3, 3) level fans of triangles."""
    rim = chained(on_circle(np.linspace(0, 2 * np.pi, 21), 0.0))
    return centres[:, None, None] + np.pad(rim, ((0, 0), (1, 0), (0, 0))) * radii[:, None, None, None]
