"""The stage: a small figure for each example, standing at its position, beside the character. World metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..analysis.root_motion import home
from ..anim.pose import interpolate, mix
from ..maths import ground
from ..maths.ground import YAW
from ..solvers.face_shapes import shape_of
from ..space.space import Blend, BlendSpace
from ..space.sync import Sync
from .canvas import faded
from .model import ShownSpace
from .style import Style

_SAMPLES = 33  # of each figure's cycle
_SHORTEST_LIMB = 0.025  # Of the body's size: fingers and faces are too small to see.
_ROOMY = 16  # With more examples than this, the figures shrink to make room.
_LIGHT = np.array([0.35, -0.6, 0.72])
DART = np.array([[[1, 0, 0], [-0.7, 0.7, 0], [-0.25, 0, 0]], [[1, 0, 0], [-0.25, 0, 0], [-0.7, -0.7, 0]]])
# A limb is a spindle: its two ends, then two rings of four corners.
_SPINDLE = np.array(
    [
        triangle
        for a, b in ((2, 3), (3, 4), (4, 5), (5, 2))
        for triangle in ((0, a, b), (a, b, b + 4), (a, b + 4, a + 4), (1, a + 4, b + 4))
    ]
)


@dataclass(frozen=True, eq=False)
class Shapes:
    triangles: np.ndarray  # (count, 3, 3)
    triangle_colors: np.ndarray  # (count, 4)
    lines: np.ndarray  # (count, 2, 3)
    line_colors: np.ndarray  # (count, 4)

    @classmethod
    def of(cls, triangles: list[tuple[np.ndarray, object]], lines: list[tuple[np.ndarray, object]]) -> Shapes:
        """Join groups of shapes, each with one colour or one for each."""
        joined = []
        for groups, corners in ((triangles, 3), (lines, 2)):
            shaped = [(np.reshape(points, (-1, corners, 3)), np.reshape(tint, (-1, 4))) for points, tint in groups]  # type: ignore[call-overload]
            joined.append(np.concatenate([np.zeros((0, corners, 3)), *(points for points, _ in shaped)]))
            joined.append(np.vstack([np.zeros((0, 4)), *(np.broadcast_to(t, (len(p), 4)) for p, t in shaped)]))
        return cls(*joined)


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

    figures, poses, phase = [], [], np.linspace(0, 1, _SAMPLES)
    sync = Sync(space.clips, space.paced, space.spec.loop)
    for index, (clip, example) in enumerate(zip(space.clips, space.spec.examples, strict=True)):
        last, evaluated = len(clip.pose) - 1, example.clip.evaluated
        frames = sync.frames(np.eye(len(space.clips))[index], phase).get(index, phase * last)
        frames = frames % max(last, 1) if space.spec.loop else frames
        poses.append(clip.pose.sample(frames))
        if evaluated is None:
            world, place = skeleton.world(poses[-1]), home(space.profile, clip.travel.anchor)
        else:  # Constraints place its limbs.
            world, place = interpolate(evaluated, frames), interpolate(clip.travel.path, frames)[:, None]
        joints = ground.seen_from(place, np.concatenate([world[..., :3, 3], skeleton.tails(world)], axis=1))
        figures.append(joints[:, ends] * (1, -1 if example.mirror and evaluated is not None else 1, 1))
    for index, example in enumerate(space.spec.examples):
        if not example.extrapolation:
            continue
        weights = space.weights_for(np.eye(len(poses))[[index]])[0]
        used = np.flatnonzero(weights).tolist()
        if example.clip.evaluated is None:
            sources = {source: poses[source] for source in used}
            for source, frames in sync.frames(weights, phase).items():
                frames = frames % max(len(space.clips[source].pose) - 1, 1) if space.spec.loop else frames
                sources[source] = space.clips[source].pose.sample(frames)
            world = skeleton.world(mix(list(sources.values()), weights[used]))
            place = home(space.profile, space.clips[index].travel.anchor)
            joints = ground.seen_from(place, np.concatenate([world[..., :3, 3], skeleton.tails(world)], axis=1))
            figures[index] = joints[:, ends]
        else:
            figures[index] = sum(weights[source] * figures[source] for source in used)
    trunk = skeleton.lineage[space.profile.head, ends[:, 1] % len(skeleton)]
    return np.array(figures), skeleton.size * np.where(trunk, 0.06, 0.032)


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
        self.feet = self.place(model.positions[: model.count])
        self.labels = self._titles()
        self._lines = self._floor() + self._faces()
        for index in model.sources:
            dashes = self.place(model.tether(index)).reshape(-1, 2, 3)
            turns = self._home[YAW] + np.linspace(0, 2 * np.pi, 4)
            corners = np.column_stack([np.cos(turns), np.sin(turns), np.full(4, 0.03)])  # Just above its pad.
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
        taken = amounts < -0.005  # A negative weight has a broken ring instead of a pad.
        rims = _discs(self.feet[taken], reach * (0.15 + 0.3 * np.sqrt(-amounts[taken])))[:, ::2, 1:]
        lines.append((rims, np.repeat(colors[taken], rims.shape[1], axis=0)))
        face = model.mesh.face_at(model.usable_faces, blend.nearest) if "faces" in model.shows else None
        if face is not None:
            lines.append((self._edges(model.usable_faces[face]), style.face))
        return Shapes.of(triangles, lines)

    def _at(self, fractions: np.ndarray, heights: np.ndarray | float) -> np.ndarray:
        flat, (width, depth, height) = self.model.plane.flat(fractions), self._extent
        forward, left = (0.5 - flat[..., 1]) * depth, 0.7 * self._body + flat[..., 0] * width
        return ground.placed_at(self._home, np.stack(np.broadcast_arrays(forward, left, heights * height), axis=-1))

    def _floor(self) -> list[tuple[np.ndarray, object]]:
        plane, steps = self.model.plane, np.linspace(0, 1, 49 if self.model.plane.polar else 2)
        across = np.arange(8) / 8 if plane.polar else np.append(plane.u.fraction(plane.u.ticks(6)), [0, 1])
        deep = np.append(plane.v.fraction(plane.v.ticks(5)), [0, 1]) if plane.v else np.ones(1)
        rules = [np.stack(np.broadcast_arrays(across[:, None], [0.0, 1.0]), axis=-1)]
        rules.append(np.stack(np.broadcast_arrays(steps, deep[:, None]), axis=-1))
        levels = [(0.0, 0.22)] + [(1.0, 0.06)] * bool(self._up)
        lines: list[tuple[np.ndarray, object]] = [
            (chained(self._at(rule, level)), faded(self.style.hull, alpha)) for rule in rules for level, alpha in levels
        ]
        below = self._at(plane.fractions(self.model.positions[: self.model.count]), 0.0)
        lines.append((np.stack([below, self.feet], axis=1), faded(self.style.text, 0.1)))
        if self._up:
            lines.append((self._at(np.array([[self._post, 1.0]] * 2), np.array([0.0, 1.0])), self.style.hull))
        return lines

    @property
    def _post(self) -> float:
        """The fraction across at which the third axis stands: on the far side from the character."""
        return 0.25 if self.model.plane.polar else 1.0

    def _faces(self) -> list[tuple[np.ndarray, object]]:
        mesh, faces = self.model.mesh, self.model.usable_faces if "faces" in self.model.shows else []
        edges = {frozenset((face[a], face[b])) for face in faces for a, b in shape_of(mesh.corners(face)).edges}
        ends = np.array([sorted(edge) for edge in edges], int).reshape(-1, 2)
        return [(self.feet[ends], faded(self.style.face, 0.1 if mesh.dims < 3 else 0.04))]

    def _edges(self, face: tuple[int, ...]) -> np.ndarray:
        return self.feet[list(face)][np.array(shape_of(self.model.mesh.corners(face)).edges)]

    def _titles(self) -> list[tuple[str, np.ndarray]]:
        plane, titles = self.model.plane, []
        places = [((0.0, 1.25), 0.0), ((0.06, 0.6), 0.0)] if plane.polar else [((0.5, -0.12), 0.0), ((1.2, 0.3), 0.0)]
        shown = list(zip(plane.scales, places, strict=False)) + (
            [(self._up, ((self._post, 1.0), 1.25))] if self._up else []
        )
        for scale, (fractions, height) in shown:
            span = (
                ""
                if plane.polar and scale is plane.u
                else f" {scale.text(scale.low, False)} to {scale.text(scale.high)}"
            )
            titles.append((scale.axis.label + span, self._at(np.array(fractions), height)))
        return titles


def path_shapes(path: np.ndarray, fps: float, size: float, style: Style) -> Shapes:
    """Return a (frames, 4) path as a fading line, with an arrow that shows the facing every half second."""
    if len(path) < 2 or np.ptp(path, axis=0).max() < 1e-3 * size:
        return Shapes.of([], [])
    lifted = path + np.array([0, 0, 0.004 * size, 0])
    colors = np.column_stack([np.tile(style.measured[:3], (len(path), 1)), np.linspace(1, 0.25, len(path))])
    marked = np.unique(np.append(np.arange(0, len(path), max(round(fps / 2), 1))[1:], len(path) - 1))
    dart = 0.05 * size * DART
    arrows = ground.placed_at(lifted[marked, None, None], np.broadcast_to(dart, (len(marked), 2, 3, 3)))
    return Shapes.of([(arrows, np.repeat(colors[marked], 2, axis=0))], [(chained(lifted[:, :3]), colors[1:])])


def chained(points: np.ndarray) -> np.ndarray:
    """Return (..., count - 1, 2, 3) segments along (..., count, 3) points."""
    return np.stack([points[..., :-1, :], points[..., 1:, :]], axis=-2)


def _spindles(limbs: np.ndarray, radii: np.ndarray | float, tip: float = 0.1) -> tuple[np.ndarray, np.ndarray]:
    """Return (..., 16, 3, 3) triangles round (..., 2, 3) limbs, and their (..., 16) brightness."""
    along = limbs[..., 1:, :] - limbs[..., :1, :]
    side = _normalised(np.cross(along, (0.83, 0.54, 0.14)))
    front = _normalised(np.cross(along, side))
    ring = np.concatenate([side, front, -side, -front], axis=-2) * np.reshape(radii, (-1, 1, 1))
    rings = limbs[..., :1, :] + tip * along + ring, limbs[..., 1:, :] - tip * along + 0.8 * ring
    triangles = np.concatenate([limbs, *rings], axis=-2)[..., _SPINDLE, :]
    outwards = triangles.mean(axis=-2) - limbs.mean(axis=-2, keepdims=True)
    outwards -= 0.8 * along * (outwards * along).sum(-1, keepdims=True) / ((along**2).sum(-1, keepdims=True) + 1e-12)
    return triangles, 0.78 + 0.3 * _normalised(outwards) @ _LIGHT


def _discs(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Return (count, sides, 3, 3) level fans of triangles."""
    turns = np.linspace(0, 2 * np.pi, 21)
    rim = chained(np.column_stack([np.cos(turns), np.sin(turns), np.zeros(len(turns))]))
    return centres[:, None, None] + np.pad(rim, ((0, 0), (1, 0), (0, 0))) * radii[:, None, None, None]


def _normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
