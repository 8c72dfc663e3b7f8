"""Which way a rig faces: its hips by its legs, and its root by its rest pose and its gaits together."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ...anim.pose import ROTATION
from ...anim.skeleton import OBJECT
from ...maths import ground, quat
from ...maths.euler import unwrap, wrap
from ...maths.matrices import inverted, solved
from .. import name_hints
from ..profile import DIRECTIONS, STEPPING, Foot, direction_name, foot_points
from ..sides import side_pairs
from .evidence import Evidence, Sample

_UP = np.array([0.0, 0.0, 1.0])
_APART = 0.02  # Body sizes between two joints that tell left from right.
_MOST_JOINTS = 120  # That are compared with their reflections.
_UPRIGHT = np.radians(40)  # The hips lean no further than this between standing and running.
_SQUARE = np.radians(10)  # Actors and their markers are this far from symmetric.
_SAME_WAY = np.radians(5)
_SKEW = np.radians(25)  # A body is turned up to this far from the way that it walks.
_TWIST = np.radians(65)  # And up to this far in a strafe or a fighting stance.
_CYCLE = 3.0  # Seconds. A longer clip that travels is a take, which may head anywhere.


class Facing:
    def __init__(self, seen: Evidence, hips: int, roots: Sequence[int], feet: Sequence[Foot], given: str) -> None:
        """`given`, a key of `DIRECTIONS`, is the user's word on it."""
        self._seen, self._hips, self._feet = seen, hips, feet
        self._skeleton = skeleton = seen.skeleton
        self._named = side_pairs(skeleton.names)
        rest = skeleton.rest_world[None]
        # The poses that show the body's shape: its rest pose if that is a stance, which is the same for every clip.
        self._poses = rest if self._is_upright(hips) else seen.world
        across = self._across()
        self._stance = self._poses is rest and self._is_square(across)
        if self._stance:
            across = self._to_hips(_snapped(rest[0, hips, :3, :3] @ across, rest[0, OBJECT, :3, :3])[None])[0]
        elif self._poses is rest and feet:
            self._poses = seen.world
            across = self._across()
        self._left = across * self._sense(across)  # in the hips' frame
        self.head = self._find_head()
        lefts = self._poses[:, hips, :3, :3] @ self._left
        self.lefts = (inverted(self._poses[..., :3, :3]) @ lefts[:, None, :, None])[..., 0].mean(axis=0)
        grounds = [OBJECT, *roots]
        found = [self._of_ground(node) for node in grounds]
        self.lefts[grounds], self.forward = [left for left, _ in found], found[-1][1]
        if given:
            self._turn_to(float(np.angle(complex(*DIRECTIONS[direction_name(given)][:2]))))
        at_rest = _heading(rest[0, hips, :3, :3] @ self.lefts[hips])
        self.rest_faces_forward = bool(self._stance and abs(wrap(at_rest - self.forward)) < _SQUARE)

    def in_order(self, feet: Sequence[Foot]) -> tuple[Foot, ...]:
        """Return the hind feet before the others, each from left to right."""
        places = self._from_hips(foot_points(feet, self._poses))
        places = places - places.sum() / max(len(feet), 1)
        return tuple(feet[index] for index in np.lexsort((-places.imag, (places.real > 0) & (len(feet) > 2))))

    def _from_hips(self, points: np.ndarray) -> np.ndarray:
        """Return the mean of (poses, points, 3) world places as (points,) complex forward and left of the hips."""
        hips = self._poses[:, self._hips, :3]
        headings = _heading(hips[..., :3] @ self._left)[:, None]
        return (ground.as_complex(points - hips[:, None, :, 3]) * np.exp(-1j * headings)).mean(axis=0)

    def _to_hips(self, vectors: np.ndarray) -> np.ndarray:
        """Return (poses, ..., 3) world vectors in the frame of the hips."""
        return np.einsum("pij,p...j->p...i", inverted(self._poses[:, self._hips, :3, :3]), vectors)

    def _is_upright(self, node: int) -> bool:
        """Return whether a node is the same way up in the rest pose as in the clips."""
        own_up = solved(self._seen.world[:, node, :3, :3], np.tile(_UP, (len(self._seen.world), 1))).mean(axis=0)
        at_rest = self._skeleton.rest_world[node, :3, :3] @ own_up
        return bool(at_rest[2] > np.cos(_UPRIGHT) * np.linalg.norm(at_rest))

    def _is_square(self, across: np.ndarray) -> bool:
        """Return whether the rest pose stands on level feet, each beside another."""
        rest, size = self._skeleton.rest_world, self._skeleton.size
        toes, hips = foot_points(self._feet, rest[None])[0], rest[self._hips, :3]
        normal = _unit(hips[:, :3] @ across)
        below = len(toes) < 2 or toes[:, 2].max() < hips[2, 3]
        return bool(below and abs(normal[2]) < np.sin(_SQUARE) and _asymmetry(toes, normal) < 0.05 * size)

    def _across(self) -> np.ndarray:
        """Return (3,) the line from one side to the other, either way round, in the frame of the hips."""
        skeleton, heads = self._skeleton, self._poses[..., :3, 3]
        places = self._to_hips(heads - heads[:, self._hips, None]).mean(axis=0)
        unit = np.linalg.norm(self._poses[0, self._hips, :3, 0])
        named, depth = {frozenset(pair) for pair in self._named}, skeleton.lineage.sum(axis=1)

        def is_apart(pair: Sequence[int]) -> bool:
            return bool(np.linalg.norm(places[pair[0]] - places[pair[1]]) * unit > _APART * skeleton.size)

        # Hip joints are fixed to the trunk, however the limbs lie.
        legs = itertools.combinations(self._feet, 2)
        pairs = [next(filter(is_apart, zip(a.leg, b.leg, strict=False)), None) for a, b in legs]
        pairs = [pair for pair in pairs if pair and frozenset(pair) in named] or list(filter(None, pairs))
        if not pairs or not any(foot.joints or len(foot.leg) > 2 for foot in self._feet):
            pairs = [p for p in self._named if is_apart(p) and skeleton.lineage[p[0], self._hips]] or pairs
        pairs = sorted(filter(None, pairs), key=lambda pair: depth[pair[0]] + depth[pair[1]])  # type: ignore[index]
        if not pairs:
            return self._to_hips(np.tile(np.cross(_UP, self._way_without_legs()), (len(heads), 1))).mean(axis=0)
        spans = [places[a] - places[b] for a, b in pairs]  # type: ignore[misc]
        if len(spans) == 1 or frozenset(pairs[0]) in named:  # type: ignore[arg-type]
            return spans[0]
        joints = places[np.argsort(-self._seen.points.weights[: len(places)])[:_MOST_JOINTS]]
        misses = np.array([_asymmetry(joints, _unit(span)) for span in spans])
        return spans[int(np.argmax(misses <= 1.3 * misses.min() + 1e-4 * skeleton.size / unit))]

    def _way_without_legs(self) -> np.ndarray:
        """Return (3,) where the clips go, as seen from the hips at rest; or else Blender's usual -Y."""
        at_rest, travel = self._skeleton.rest_world[self._hips, :3, :3], []
        for sample in self._seen.samples:
            hips = sample.clip.world[:, self._hips, :3]
            travel.append(at_rest @ solved(hips[:-1, :, :3], np.diff(hips[..., 3], axis=0)).sum(axis=0) * [1, 1, 0])
        agreed = np.sum(travel, axis=0)
        clear = np.linalg.norm(agreed) > max(0.8 * np.linalg.norm(travel, axis=1).sum(), 0.1 * self._skeleton.size)
        return agreed if clear else np.array(DIRECTIONS["-Y"])

    def _sense(self, across: np.ndarray) -> float:
        """Return 1 if `across` points to the left, or else -1. No one sign of that is right on every rig."""
        seen, skeleton, world = self._seen, self._skeleton, self._seen.world
        if not self._feet and not self._named:
            return 1.0
        lefts = _unit(world[:, self._hips, :3, :3] @ across)
        ahead = quat.cross(lefts, _UP)

        def along(vectors: Sequence[np.ndarray], way: np.ndarray = ahead) -> float:
            """Return from -1 to 1 how well some (frames, 3) vectors agree with `way`."""
            flat = np.reshape(vectors, (-1, *way.shape)) * [1, 1, 0]
            return float((flat * way).sum() / (np.linalg.norm(flat, axis=-1).sum() + 0.01 * len(way) * skeleton.size))

        heads, toes = seen.places, foot_points(self._feet, world).swapaxes(0, 1)
        # In an object with a mirrored scale, the bones called left are on the right.
        sides = [heads[:, a] - heads[:, b] for a, b in self._named]
        names = np.clip(3 * along(sides, lefts), -1, 1) * np.sign(np.linalg.det(skeleton.rest_world[OBJECT]))
        legs = [(foot.joints, toe) for foot, toe in zip(self._feet, toes, strict=True) if foot.joints]
        toes_point = along([toe - heads[:, j[2]] for j, toe in legs if j[2] != j[1]])
        knees = along([heads[:, j[1]] - (heads[:, j[0]] + toe) / 2 for j, toe in legs]) * (len(legs) == 2)
        # Most gaits go forwards, and those that are named say so.
        ways = [
            np.cos(np.angle(s.way) - self._body_heading(s, across, self._hips))
            * (1.5 * name_hints.goes_ahead(s.clip.name) or 1.0)
            for s in seen.samples
            if seen.kind == STEPPING
        ]
        usual = 0.2 * np.sign(-ahead[:, 1].mean())
        return 1.0 if 1.1 * names + 1.5 * toes_point + 0.5 * knees + np.mean(ways or [0.0]) + usual >= 0 else -1.0

    @staticmethod
    def _body_heading(sample: Sample, left: np.ndarray, node: int, less: np.ndarray | float = 0.0) -> float:
        """Return the mean heading in a clip of a node with the (3,) own `left`, `less` some (frames,) turn."""
        return float(np.angle(np.exp(1j * (_heading(sample.world[:, node, :3, :3] @ left) - less)).sum()))

    def _find_head(self) -> int:
        """Return the joint over the hips, in the middle, that is highest; or furthest ahead too, on all fours."""
        skeleton, heads = self._skeleton, self._poses[..., :3, 3]
        places, heights = self._from_hips(heads), (heads[..., 2] - heads[:, self._hips, None, 2]).mean(axis=0)
        above = np.flatnonzero(skeleton.lineage[:, self._hips]).tolist()
        above = [node for node in above if node in skeleton.body] or above
        named = [node for node in above if name_hints.HEAD.search(skeleton.names[node])]
        central = [node for node in above if abs(places[node].imag) < 0.04 * skeleton.size] or above
        return named[0] if named else max(central, key=lambda n: heights[n] + places[n].real * (len(self._feet) > 2))

    def _of_ground(self, node: int) -> tuple[np.ndarray, float]:
        """Return the (3,) left in the frame of the object or of a root, and its heading at home."""
        seen, rest = self._seen, self._skeleton.rest_world
        upright = self._is_upright(node)
        frame = rest[node, :3, :3] if upright else seen.world[0, node, :3, :3]
        gaits, is_stance = self._gaits_over(node, frame), self._stance and upright
        # Clips may all hold the node turned from its rest: by quarter turns after some imports, or by anything if the
        # rest pose is only some frame, as a keyed object's is. Those clips are then what is at home.
        turned = float(gaits[0, 3]) if len(gaits) and np.abs(wrap(gaits[:, 3] - gaits[0, 3])).max() < _SAME_WAY else 0.0
        quarters = round(turned / (np.pi / 2)) * np.pi / 2
        any_frame = not is_stance or any(sample.clip.keyed[OBJECT, ROTATION] for sample in seen.samples)
        turned *= bool(abs(turned) > 1e-4 and (any_frame or abs(turned - quarters) < _SKEW))
        axes = [*_level_axes(frame), *_level_axes(rest[OBJECT, :3, :3]) - turned, *_level_axes(np.eye(3)) - turned]
        left = rest[self._hips, :3, :3] @ self._left
        at_rest = float(_heading(left)) if upright and abs(_unit(left)[2]) < 0.85 else -np.pi / 2
        if not is_stance and (off_axes := np.abs(wrap(np.subtract(axes, at_rest)))).min() < _SKEW:
            at_rest = float(wrap(axes[off_axes.argmin()]))
        forward = _agreed(at_rest, is_stance, axes, gaits) if len(gaits) else at_rest
        return inverted(frame) @ _left_of(forward), float(wrap(np.array(forward + turned))) if turned else forward

    def _gaits_over(self, node: int, frame: np.ndarray) -> np.ndarray:
        """Return (gaits, 5) for those that could show which way a ground node faces, were it turned as in `frame`.

        The columns are the headings of hips, head and travel, the node's own turn from `frame`, and
        whether the body stays over the node.
        """
        rows, across = [], inverted(frame) @ _left_of(0.0)
        for sample in self._seen.samples:
            turn = _heading(sample.world[:, node, :3, :3] @ across)
            offsets = ground.as_complex(sample.places[:, self._hips] - sample.places[:, node]) * np.exp(-1j * turn)
            stays = np.abs(offsets - offsets.mean()).max() < 0.15 * self._skeleton.size
            sideways = name_hints.SIDEWAYS.search(
                name := name_hints.own_name(sample.clip.name)
            ) or name_hints.BACKWARD.search(name)
            if sample.way and not sideways and (stays or sample.clip.duration < _CYCLE):
                body = [self._body_heading(sample, self.lefts[part], part, turn) for part in (self._hips, self.head)]
                turn = unwrap(turn)
                usual = turn.mean() if abs(turn[-1] - turn[0]) < _SAME_WAY else turn[0]  # It may swing as hips do.
                rows.append([*body, np.angle(sample.way) - turn.mean(), usual, stays])
        return np.reshape(rows, (-1, 5))

    def _turn_to(self, forward: float) -> None:
        """Turn the whole answer about the vertical, so that the character faces `forward` at home."""
        turn = quat.to_matrix(quat.about(_UP, forward - self.forward))
        axes = self._poses[..., :3, :3]
        self.lefts = (inverted(axes) @ turn @ axes @ self.lefts[..., None])[..., 0].mean(axis=0)
        self.forward = forward


def _agreed(at_rest: float, is_stance: bool, axes: Sequence[float], gaits: np.ndarray) -> float:
    """Return the heading that the rest pose and the (gaits, 5) of `_gaits_over` come to. Rigs mostly face an axis."""
    hips, head, travel, _, stays = gaits.T
    if is_stance and np.abs(wrap(np.subtract(axes, at_rest))).min() < 1e-3:
        astray = (np.abs(wrap(np.array([hips, head]) - at_rest)) > _TWIST).all() and stays.all()
        if not astray:
            return at_rest
    # A boxer's hips are turned from the way that he looks and goes.
    ahead = np.abs(wrap(travel - hips)) < np.where(np.abs(wrap(travel - head)) < _SQUARE, _TWIST, _SKEW)
    votes = np.exp(1j * (travel[ahead] if ahead.any() else hips))
    way = float(np.angle(votes.sum()))
    if np.abs(votes.mean()) < np.cos(_SKEW):
        return at_rest
    off_axes = np.abs(wrap(np.subtract(axes, way)))
    if is_stance and abs(wrap(np.array(way - at_rest))) < min(_SQUARE, off_axes.min()):
        return at_rest
    if off_axes.min() < (_SKEW if ahead.any() else np.pi / 4):
        return float(wrap(axes[off_axes.argmin()]))
    return way if stays.all() else at_rest


def _level_axes(frame: np.ndarray) -> np.ndarray:
    """Return the headings, both ways, of those axes of a (3, 3) frame that are level."""
    axes = _unit(frame.T)
    headings = np.angle(ground.as_complex(axes[np.abs(axes[:, 2]) < 0.01]))
    return np.concatenate([headings, headings + np.pi])


def _snapped(direction: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Return `direction` as a unit vector, on an axis of the (3, 3) `frame` if it is near one."""
    axes = _unit(frame.T)
    along = axes @ _unit(direction)
    best = np.abs(along).argmax()
    return axes[best] * np.sign(along[best]) if abs(along[best]) > np.cos(_SQUARE) else _unit(direction)


def _asymmetry(points: np.ndarray, normal: np.ndarray) -> float:
    """Return the mean distance from the reflections of (count, 3) `points` to the nearest of them."""
    if not len(points):
        return 0.0
    centred = points - points.mean(axis=0)
    reflected = centred - 2 * np.outer(centred @ normal, normal)
    return float(np.linalg.norm(reflected[:, None] - centred, axis=-1).min(axis=1).mean())


def _heading(lefts: np.ndarray) -> np.ndarray:
    return np.arctan2(-lefts[..., 0], lefts[..., 1])


def _left_of(heading: float) -> np.ndarray:
    return np.array([-np.sin(heading), np.cos(heading), 0.0])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)
