"""The clips that say most about a rig, and what each point of it does in them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...anim.clip import Clip
from ...maths import ground
from ...maths.matrices import inverted
from ...maths.smoothing import quantile_of_sorted
from .. import name_hints
from ..profile import STANDING, STEPPING, SWINGING
from .contact_points import Points

_SAMPLES = 90  # Of a clip: every frame of a cycle, and a few of each step in a long take.
_MOST_CLIPS = 8  # Gaits to go by. More only repeat them.
_LOW = 0.27  # Of a point's reach. An ankle may be this far over the floor, and a knee is further.
_ON_FLOOR = 0.05  # Likewise, for a point that touches it.
_LEAST_SWEEP = 0.1  # Of its reach, that a foot moves to and fro.
_OF_THE_OTHERS = 0.15  # The part of the widest sweep that the short legs of a creature still have.
_ONE_WAY = 0.35  # How one-sided a foot's motion is while it is down: 0 for a pendulum, 1 for a clean stance.
_STILL, _BRIEFEST_STANCE = 0.3, 0.08  # A planted foot has under this part of the body's speed, for this part of a clip.
_BELOW = 0.1  # If more of the body than this stays below what steps, that is a hand at work.
_NO_GAIT = 0.1  # A `quality` that a twitching tail has.
_AS_GOOD = 0.7  # Of the plainest gait's `quality`. Kicks and falls step too, after a fashion.


class Sample:
    """Some frames of one clip. Arrays over points are (points,), and directions over the ground are complex."""

    def __init__(self, clip: Clip, points: Points) -> None:
        self.clip, self._points = clip, points
        self.frames = np.unique(np.linspace(0, max(len(clip) - 2, 0), _SAMPLES).round().astype(int))
        self.world = clip.world[self.frames]
        self.places = points.placed(self.world)  # (frames, points, 3)
        self._moves = points.placed(clip.world[np.minimum(self.frames + 1, len(clip) - 1)]) - self.places
        self._centre = points.weights @ self.places
        self.heights = self.places[..., 2] - self._centre[:, 2:]  # (frames, points) from the body's centre
        self.low = quantile_of_sorted(np.sort(self.heights.T), 0.1)
        # How long a leg that ended there would be. A wing's tip is far from the body, and a forepaw right under it.
        away = np.linalg.norm(self.places - self._centre[:, None], axis=-1).mean(axis=0)
        flesh = self.low[points.weights > 0]
        self.reach = (np.clip(away, -flesh.min(), np.ptp(flesh)) if len(flesh) else away) + 1e-12
        extents = np.ptp(self.places[..., :2], axis=0).max(axis=-1)
        covered = np.ptp(self._centre[:, :2], axis=0).max()
        self.travels = bool(covered > 0.5 * np.ptp(flesh)) if len(flesh) else False
        self._comes_along = extents >= 0.5 * covered * self.travels
        self._pace = ground.as_complex(points.weights @ self._moves)  # (frames,)
        self._flat = ground.as_complex(self._moves)  # (frames, points)
        self.activity = np.abs(self._flat - self._pace[:, None]).mean(axis=0) * self._comes_along
        self._find_steps()

    def _find_steps(self) -> None:
        """Set `down`, (frames, points) weights; `swings` and `steps`; the `way` in which those take the
        body; and the clip's `quality` as a gait, from 0 to 1."""
        points, drift = self._points, (self._centre[-1] - self._centre[0]) / max(self.frames[-1], 1)
        in_place = self.places - self.frames[:, None, None] * drift
        moves = self._flat - complex(*drift[:2])
        levels = in_place[..., 2] + self._moves[..., 2] / 2
        lift = levels - levels.min(axis=0)
        self.down = np.exp(-lift / np.maximum(0.2 * lift.max(axis=0), 1e-30))
        pushes = (self.down * moves).sum(axis=0) / ((self.down * np.abs(moves)).sum(axis=0) + 1e-30)
        sweeps = np.linalg.norm(np.ptp(in_place[..., :2], axis=0), axis=-1)
        planted = np.zeros(len(sweeps), bool)
        if self.travels:  # Over a curve or a hill nothing is in place, but a planted foot is plainly still.
            pace = np.abs(self._pace)
            shares = np.abs(self._flat) / (pace[:, None] + 1e-30)
            slowest = quantile_of_sorted(np.sort(shares[pace >= 0.5 * np.quantile(pace, 0.9)].T), _BRIEFEST_STANCE)
            # A hand that swings back is slow too, but not as still as the feet are, and no lower then than usual.
            best = slowest[self._comes_along & points.could_be_foot].min(initial=_STILL)
            still = shares < _STILL
            lower = ((self.heights.mean(axis=0) - self.heights) * still).sum(axis=0) / (still.sum(axis=0) + 1e-9)
            planted = (slowest < min(_STILL / 3 + 2 * best, _STILL)) & self._comes_along & (lower > 0)
            self.down = np.where(planted, still, self.down)
        moving = self._comes_along & (lift.max(axis=0) > 0.005 * self.reach) & points.could_be_foot
        moving &= (sweeps > _LEAST_SWEEP * self.reach) & (self.activity > 0)
        self.swings, self.steps, self.on_floor, self.is_clean = np.zeros((4, len(moving)), bool)
        self.way, self.quality = 0j, 0.0
        if not moving.any():
            return
        flesh = moving & (points.weights > 0)
        floor = self.low[flesh if flesh.any() else moving].min()
        low = moving & (np.abs(self.low - floor) < _LOW * self.reach)
        if not low.any() or points.weights[~moving & (self.low < floor - _ON_FLOOR * self.reach)].sum() > _BELOW:
            return
        # The way that most agree on, which a tail that circles from side to side has no part in.
        agree = np.maximum((pushes[low, None] * pushes[low].conj()).real, 0.0) ** 4
        push = np.exp(1j * np.angle(agree[agree.sum(axis=1).argmax()] @ pushes[low]))
        steps = low & (planted if planted[low].sum() >= 2 else (pushes / push).real > _ONE_WAY)
        leaders = steps if self.has_two(steps) else low
        low &= self.activity > _OF_THE_OTHERS * self.activity[leaders].max()
        # A tail sweeps from side to side, across the line that the feet move along.
        line = np.exp(0.5j * np.angle(np.square(moves[:, leaders]).sum()))
        self.swings = low & (np.abs((moves / line).real).sum(axis=0) > 0.5 * np.abs(moves).sum(axis=0))
        self.steps, self.is_clean = low & steps, planted | ((pushes / push).real > 2 * _ONE_WAY)
        self.on_floor = self.swings & (self.low - floor < _ON_FLOOR * self.reach)
        # In a plain gait, all that stands on the floor takes clean and long steps, under a body that stays up.
        grounded = ((np.abs(self.low - floor) < _LOW * self.reach / 2) | points.stands) & self._comes_along
        grounded = points.weights * grounded + 1e-9 * low
        clean = np.where(planted, 1.0, 0.6 + 0.4 * (pushes / push).real) * np.minimum(3 * sweeps / self.reach, 1.0)
        clean *= np.minimum(3 * self.activity / self.activity[leaders].max(), 1.0) * (self.steps | self.swings)
        gap = np.linalg.norm(in_place[-1] + self._moves[-1] - drift - in_place[0], axis=-1)
        goes_on = planted.sum() >= 2 or gap[low].mean() < 0.3 * sweeps[low].mean()
        stays_up = np.ptp(self._centre[:, 2]) < 0.25 * self.reach[low].max()
        self.quality = float(grounded @ clean / grounded.sum()) * (1 if goes_on else 0.5) * (1 if stays_up else 0.5)
        self.way = np.exp(1j * np.angle(self._pace.sum())) if self.travels else -push

    def treads_air(self) -> bool:
        """Return whether the bones that are named as feet go up and down beside the body, and not along under it."""
        points, skeleton = self._points, self._points.skeleton
        feet = [
            node for node, name in enumerate(skeleton.names) if name_hints.FOOT.search(name) and points.weights[node]
        ]
        if len(feet) < 2:
            return False
        places = self.places - self._centre[:, None]
        sweep, away = np.ptp(places[:, feet], axis=0).mean(axis=0), places[:, feet].mean(axis=(0, 1))
        beside = np.linalg.norm(away[:2])
        # A crab's hind feet do that too, but it has others that step on the far side.
        if self.quality > _AS_GOOD and (places[:, self.steps].mean(axis=0)[:, :2] @ away[:2] < -0.2 * beside**2).any():
            return False
        return bool(sweep[2] > 1.2 * np.linalg.norm(sweep[:2]) and beside > max(abs(away[2]), 0.3 * sweep[2]))

    def has_two(self, chosen: np.ndarray) -> bool:
        """Return whether the `chosen` points are on more than one limb, or the same limb would keep them together."""
        places = self.places[:, chosen][:, :: 1 + chosen.sum() // 24]
        apart = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1).max(axis=0)
        nodes = self._points.nodes[chosen][:: 1 + chosen.sum() // 24]
        related = self._points.skeleton.lineage[np.ix_(nodes, nodes)]
        return bool(((apart > 0.15 * self.reach[chosen].max(initial=0.0)) & ~related & ~related.T).any())


class Evidence:
    """The gaits among some clips; or failing any, those that swing their legs; or else those that there are."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.skeleton, self.points = clips[0].skeleton, Points(clips[0].skeleton)
        if not any(name_hints.is_gait(clip.name) for clip in clips):
            clips = [*clips, *next((clip.gaits for clip in clips if clip.gaits), ())]
        # The order is the clips' own, so that the order in which they came does not matter.
        clips = sorted(clips, key=lambda c: (len(c.name), c.name, len(c), float(np.abs(c.pose.rotation[0]).sum())))
        self.slid = np.any([clip.keyed[:, 0] for clip in clips], axis=0)  # (nodes,) whether any clip keys its location
        named = [clip for clip in clips if name_hints.is_gait(clip.name)]
        self.kind, looked_at = STANDING, []
        self.samples: list[Sample] = []
        for group in (named, [clip for clip in clips if clip not in named]):
            moving: list[Sample] = []
            for clip in group:
                looked_at.append(sample := Sample(clip, self.points))
                moving += [sample] * (sample.quality > _NO_GAIT and sample.has_two(sample.steps | sample.swings))
                if sum(sample.quality > _AS_GOOD for sample in moving) == _MOST_CLIPS:
                    break
            if moving:
                moving.sort(key=lambda sample: -sample.quality)
                best = [sample for sample in moving[:_MOST_CLIPS] if sample.quality >= _AS_GOOD * moving[0].quality]
                stepping = [sample for sample in best if sample.has_two(sample.steps)]
                self.kind, self.samples = (STEPPING, stepping) if stepping else (SWINGING, best)
                break
        gaits = [sample for sample in looked_at if name_hints.goes_ahead(sample.clip.name)]
        self.lies_down = bool(gaits) and all(sample.treads_air() for sample in gaits)
        idles = [sample for sample in looked_at if name_hints.IDLE.search(name_hints.own_name(sample.clip.name))]
        self.samples = self.samples or (idles or looked_at)[:_MOST_CLIPS]
        # Each clip has the same say, whatever its length.
        count = min(max(len(sample.frames) for sample in self.samples), 2 * _SAMPLES // len(self.samples))
        self._rows = [np.linspace(0, len(sample.frames) - 1, count).round().astype(int) for sample in self.samples]
        self.world, self.places, self.down = (self._joined(name) for name in ("world", "places", "down"))
        shown = self.samples
        if self.kind == STANDING and self.points.stands.any():  # The clips may sit, lie or fly.
            shown = [Sample(Clip("", self.skeleton, 0.0, self.skeleton.rest.repeated(1), clips[0].keyed), self.points)]
        self.low, self.reach, self.activity = (
            np.median([getattr(sample, name) for sample in shown], axis=0) for name in ("low", "reach", "activity")
        )
        # A runner's toes point down. An ankle is no further off the floor for that than it is at rest.
        rest, nodes = self.points.at_rest[:, 2], self.points.nodes
        self.low = np.where(self.points.stands, np.maximum(self.low, self.low[nodes] + rest - rest[nodes]), self.low)

    def _joined(self, name: str) -> np.ndarray:
        return np.concatenate([getattr(s, name)[rows] for s, rows in zip(self.samples, self._rows, strict=True)])

    def mostly(self, name: str) -> np.ndarray:
        """Return (points,) whether a `Sample`'s flag holds in at least half of the clips."""
        return np.mean([getattr(sample, name) for sample in self.samples], axis=0) >= 0.5

    @cached_property
    def by_keys(self) -> np.ndarray:
        """`world` as it would be without constraints."""
        if self.samples[0].clip.evaluated is None:
            return self.world
        poses = (s.clip.pose[s.frames[rows]] for s, rows in zip(self.samples, self._rows, strict=True))
        return np.concatenate([self.skeleton.world(pose) for pose in poses])

    @cached_property
    def slides(self) -> np.ndarray:
        """(nodes,) how far each joint moves within its parent's frame, in metres."""
        parents = self.world[:, np.maximum(self.skeleton.parents, 0), :3]
        axes = parents[..., :3] / np.maximum(np.linalg.norm(parents[..., :3], axis=-2, keepdims=True), 1e-30)
        local = np.einsum("fnji,fnj->fni", axes, self.world[..., :3, 3] - parents[..., 3])
        return np.linalg.norm(np.ptp(local, axis=0), axis=-1)

    def within(self, node: int, places: np.ndarray) -> np.ndarray:
        """Return (frames, 3) world `places` in a node's frame."""
        return (inverted(self.world[:, node, :3, :3]) @ (places - self.world[:, node, :3, 3])[..., None])[..., 0]

    def apart(self, points: Sequence[int], others: Sequence[int]) -> np.ndarray:
        """Return (points, others) how far apart each pair gets, but for the odd frame."""
        gaps = np.linalg.norm(self.places[:, list(points), None] - self.places[:, None, list(others)], axis=-1)
        return quantile_of_sorted(np.sort(gaps.transpose(1, 2, 0)), 0.9)
