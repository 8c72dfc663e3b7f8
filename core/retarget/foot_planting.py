"""Standing a retargeted pose on the target's own floor, and keeping its feet planted where the source's are.

Heights here are clearances: how far the lowest of a sole's heel, ball and tip is over the floor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.contacts import Span, depth, find_contacts, runs
from ..analysis.profile import foot_points
from ..analysis.root_motion import RootMotion
from ..anim.clip import Clip
from ..anim.pose import Pose, added, difference
from ..maths import ground, quat
from ..maths.ground import YAW
from ..maths.smoothing import ease, envelope, smooth
from ..modifiers import toe_hold
from ..modifiers.leg_ik import Legs, move_feet, pelvis_rise, rise_on_stiff_legs
from ..modifiers.lock_intervals import as_rows, intervals_of, means_within
from .reference_pose import Stance
from .simple_rig import SimpleRig
from .world_turns import FORWARD, UP, turns_from_rest, unit

# In leg lengths.
_ON_FLOOR = 0.07  # Mocap's planted toes are this far above or below its floor. A stair is higher.
_BEARS, _NEAR = 0.04, 0.25  # Over the ground: a foot that may carry the body, and one that still minds the ground.
_HANGS = 0.25, 0.5  # From the hip down to the ankle: a leg that begins to carry the body, and one that does.
_SLACK = 0.02  # That a leg straightens by, unseen, to stay on the floor.
_STILL = 0.2  # A second, for a toe that has not begun to lift.
_STEPS = 4  # Contacts on one level that make it the floor, wherever it is.
_SETTLE = 0.06  # Seconds over which the hips' height is smoothed, and a foot is laid flat before it lands.
_BRIEF, _LEAVING = 0.15, 0.02  # Seconds: a contact that is all needed, and the end of a longer one that is not.
_OTHER_STRIDE = 0.1  # Of a stride on the spot. The lock makes up this much, and the target's own feet set the rest.
_SKIDS = 0.15  # Leg lengths. On the spot the ground's speed is a guess, so a foot is moved no further to keep to it.
_TWISTS = 0.25  # Seconds. What the hips turn faster than this is a step's twist.
_STRAIGHTER = 0.75  # Of the length that a bent leg has to spare. Using it all would snap the knee.
_LEAST_LIFT = 0.4  # Of the source's clearance, which a swinging foot keeps while it is near the ground.
_ON_ITS_HEEL = np.radians([15, 30])  # A planted foot that points up by more than this is meant to.
_LONGER = 1.3  # Times the source's feet or hips, for its legs, that a target's may be and roll as far.
_SHORTER = 2.0  # Times a target's feet that the source's may be. Its heels rise further to make that up.
_MOST_ROLL = np.radians(35)  # By which a heel rises, before the hips sink for it.
_STIFF_SOLE = 0.4  # Of that, for a foot with no toe to bend.
_NO_ROLL = np.radians([110, 180])  # A foot that is pitched this far is not rolling through a step.
_BROAD = 0.2  # Leg lengths across a foot: a person's in a boot.
_ON_ITS_SIDE = np.radians([45, 90])  # A foot that is banked this far lies there.
_DANGLES = 0.2  # Of a swinging foot's clearance, which a long boot may hang down into.
_MOST_BEND, _KNEELING = np.radians(65), np.radians([100, 130])  # Of a toe; and a foot's pitch when it is on its back.


class Footwork:
    """What the source's feet do in one clip, in the target's metres. Arrays are (frames, legs)."""

    def __init__(self, stance: Stance, legs: Sequence[str], clip: Clip, scale: float, arches: np.ndarray) -> None:
        """`arches` are the target's (legs,) metres from the ankle forward to the ball."""
        self._length, self._scale = stance.leg_length * scale, scale
        self._size, soles = stance.body.profile.size, [stance.soles[leg] for leg in legs]
        self.rate = (len(clip) - 1) / clip.duration if clip.duration else 30.0
        self._balls = foot_points([sole.foot for sole in soles], clip.world)
        feet = [stance.body.bone(f"foot{leg}") or sole.foot.node for leg, sole in zip(legs, soles, strict=True)]
        flat = quat.mul(turns_from_rest(clip.skeleton, clip.world, feet), quat.inverse(stance.turns[feet]))
        sines = quat.mul_vec(flat, FORWARD)[..., 2]
        levels, self.heels, own_arches = scale * np.array([(sole.level, sole.heel, sole.arch) for sole in soles]).T
        # By this much a rising heel lifts the ankle out of the reach of a shorter foot, or of a stump.
        self._out_of_reach = np.maximum(-sines, 0.0) * np.maximum(own_arches - _SHORTER * arches, 0.0)
        self.heights = scale * self._balls[..., 2] - levels - np.maximum(sines, 0.0) * self.heels + self._out_of_reach
        self.ground = np.zeros_like(self.heights)  # under each foot
        self.planted = np.zeros(self.heights.shape, bool)
        self.shift = 0.0  # by which the clip's own floor is over the rig's
        self.loops, self._walked = False, np.zeros((len(clip), 4))
        self._stride: np.ndarray | None = None  # (4,) the step of each frame, in a gait on the spot

    @property
    def lift(self) -> np.ndarray:
        return np.maximum(self.heights - self.ground, 0.0)

    def find_contacts(self, travel: RootMotion) -> None:
        """Find when the feet are planted, and put them at exactly the height of the ground then."""
        last = len(self.heights) - 1
        self.loops = travel.closes and last > 2
        walked = ground.from_steps(travel.steps, travel.path[0])
        toes = ground.seen_from(travel.path[:, None], self._balls)
        spans = find_contacts(toes, walked, self.rate, self._size, self.loops)
        speeds = np.linalg.norm(np.diff(ground.placed_at(walked[:, None], toes), axis=0), axis=-1) * self.rate
        stays = np.vstack([speeds[-1:], speeds]) * self._scale < _STILL * self._length
        self.planted = np.stack([self._down(own, stays[:, leg]) for leg, own in enumerate(spans)], axis=1)
        self._leave_early()
        # A cycle is worked on as three laps. An in-place gait walks over the ground that its feet imply.
        steps = np.tile(travel.steps, (3 if self.loops else 1, 1)) * [self._scale, self._scale, self._scale, 1]
        self._walked, self._stride = ground.from_steps(steps, np.zeros(4)), None if travel.stride is None else steps[0]
        keyed, climbed = self._scale * (travel.path[:, 2:3] - travel.path[0, 2]), self._walked[:, 2:3]
        heights = self.laps(self.heights - keyed) + climbed
        levels = self._levels(
            heights, self.loops and abs(self._walked[-1, 2]) > _ON_FLOOR * self._length, travel.stands
        )
        planted = self.laps(self.planted)
        intervals = intervals_of(planted - 1.0)
        spots = means_within(intervals, as_rows(levels[..., None]), np.ones(planted.size))
        heights = heights - self.shift
        heights += toe_hold.hold_offsets(heights[..., None], intervals, spots, self.rate, np.inf)[..., 0]
        frames = np.arange(len(heights))
        for leg, down in enumerate(planted.T):
            levels[:, leg] = np.interp(frames, frames[down], levels[down, leg]) if down.any() else 0.0
        # Between stairs the ground is no ramp, so only the floor holds a foot up.
        heights = np.where(levels == 0, np.maximum(heights, 0.0), heights)
        self.heights, self.ground = (self.middle(z - climbed) + keyed for z in (heights, np.minimum(levels, heights)))

    def _down(self, spans: list[Span], stays: np.ndarray) -> np.ndarray:
        """Return (frames,) whether a foot with these contacts is held. It `stays` where it is in some frames.

        A sprint's contact may fall between two frames. A long one is let go as it begins to lift, at full stretch.
        """
        last, early = len(stays) - 1, _LEAVING * self.rate
        held = [(a - 0.5, b + 0.5) if b - a < _BRIEF * self.rate else (a, b - early * (b != last)) for a, b in spans]
        within, whole = (depth(own, np.arange(last + 1.0), last, self.loops) >= 0 for own in (held, spans))
        return within | (whole & stays)

    def _leave_early(self) -> None:
        """End each contact once the floor is out of reach. The hips would have to sink for the rest of it."""
        planted = self.laps(self.planted)
        for down, gaps in zip(planted.T, self.laps(self._out_of_reach).T, strict=True):
            for first, last in runs(down).tolist():
                own = gaps[first : last + 1]
                down[first + np.flatnonzero(own < own.min() + _SLACK * self._length)[-1] + 1 : last + 1] = False
        self.planted = self.middle(planted)

    def _levels(self, heights: np.ndarray, climbs: bool, stands: bool) -> np.ndarray:
        """Return the height of the ground in each planted frame of the laps, and set `shift`."""
        planted, near = self.laps(self.planted), _ON_FLOOR * self._length
        contacts = [(slice(a, b + 1), leg) for leg, down in enumerate(planted.T) for a, b in runs(down).tolist()]
        own, levels = np.array([np.median(heights[contact]) for contact in contacts]), np.zeros_like(heights)
        if len(own) and not climbs:
            floor = float(np.median(own[own < own.min() + 1.5 * near]))
            is_walked = not stands and (np.abs(own - floor) < near).sum() >= max(_STEPS, 0.9 * len(own))
            if self.loops and not stands:  # A cycle that ends at the height where it starts has no stairs.
                floor, is_walked, near = float(np.median(own)), True, np.inf
            self.shift = floor if abs(floor) < near or is_walked else 0.0
        for contact, level in zip(contacts, own - self.shift, strict=True):
            if climbs or abs(level) > near:
                levels[contact] = level
                planted[contact] = not stands  # It is only held still in the air.
        self.planted = self.middle(planted)
        return levels

    def held(self, toes: np.ndarray, strain: np.ndarray, path: np.ndarray) -> np.ndarray:
        """Return the (frames, legs, 2) moves that hold still the target's world `toes`, along its `path`."""
        toes = ground.seen_from(path[:, None], toes)
        walked = self._walked * [*[self._stride_share(toes)] * 2, 1, 1]
        world = ground.placed_at(walked[:, None], self.laps(toes))[..., :2]
        size = self._length * (2 if self._stride is None else _SKIDS / toe_hold.FARTHEST)
        still = toe_hold.held_still(world, self.laps(self.planted), self.laps(strain), self.rate, size)
        return ground.rotated(
            self.middle(ground.rotated(still - world, -self._walked[:, None, YAW])), path[:, None, YAW]
        )

    def _stride_share(self, toes: np.ndarray) -> float:
        """Return how much of a stride on the spot suits the target's (frames, legs, 3) `toes`, seen from its path.

        A cartoon steps with its long boots, its wide hips and legs that stretch, so its stride would split a person.
        """
        down = self.planted[1:] & self.planted[:-1]
        if self._stride is None or not down.any() or not (stride := self._stride[:2]).any():
            return 1.0
        own = max(float(-np.diff(toes[..., :2], axis=0)[down].mean(axis=0) @ stride / (stride @ stride)), 0.0)
        return float(np.clip(1.0, own * (1 - _OTHER_STRIDE), own * (1 + _OTHER_STRIDE)))

    def smoothed(self, values: np.ndarray, seconds: float = _SETTLE) -> np.ndarray:
        return self.middle(smooth(self.laps(values), seconds * self.rate, degree=0))

    def laps(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values[:-1], values[:-1], values[:-1], values[:1]]) if self.loops else values.copy()

    def middle(self, values: np.ndarray) -> np.ndarray:
        """Return the middle lap, which ends exactly as it starts."""
        lap = len(values) // 3
        return values[lap + np.arange(lap + 1) % lap] if self.loops else values


class Planter:
    def __init__(self, stance: Stance, simple: SimpleRig, legs: Sequence[str]) -> None:
        self._simple, self._length = simple, stance.leg_length
        self._soles, self._feet = [stance.soles[leg] for leg in legs], [simple.feet[leg] for leg in legs]
        self._hips = [simple.rows[stance.body.parts[f"thigh{leg}"][0]] for leg in legs]
        self._ankles, self._toes = ([simple.row(part + leg) for leg in legs] for part in ("foot", "toe"))
        self._pelvis, self._width = [simple.rows[node] for node in stance.body.parts["hips"]], stance.hip_width
        self._to_stance = quat.inverse(stance.turns[simple.nodes])
        self._reach = np.array([stance.length(leg) for leg in legs])

    def lay_flat(self, turns: np.ndarray, footwork: Footwork) -> None:
        """Change the (frames, rows, 4) `turns` so that no planted heel, and no toe's tip, is in the floor."""
        firmly = np.maximum(np.minimum(2 * footwork.smoothed(footwork.planted * 1.0), 1.0), footwork.planted)
        for leg, (foot, toe, sole) in enumerate(zip(self._feet, self._toes, self._soles, strict=True)):
            if sole.heel and foot.node == self._ankles[leg]:
                pitch, left = self._pitch(turns, foot.node)
                # A cartoon's long boot, rolled as far as a person's foot, would lever the whole leg up.
                lever = np.where(pitch > 0, sole.heel, sole.heel + sole.tip * (not toe))
                room = np.minimum((_LONGER * footwork.heels[leg] + _DANGLES * footwork.lift[:, leg]) / lever, 1.0)
                # The power is near the share of a right angle whose sine is `room`.
                down = pitch * (1 - room**1.5) * (1 - _between(np.abs(pitch), _NO_ROLL))
                down += np.maximum(pitch - down, 0.0) * firmly[:, leg] * (1 - _between(pitch, _ON_ITS_HEEL))
                rows = [foot.node, toe] if toe else [foot.node]
                turns[:, rows] = quat.mul(quat.about(left, down)[:, None], turns[:, rows])
                if sole.width > _BROAD * self._length:  # On its edge, a broad foot would dig in.
                    forward, left, up = self._axes(turns, foot.node)
                    bank = np.arctan2(left[:, 2], np.hypot(forward[:, 2], up[:, 2]))
                    bank *= (1 - _BROAD * self._length / sole.width) * (1 - _between(np.abs(bank), _ON_ITS_SIDE))
                    turns[:, rows] = quat.mul(quat.about(unit(quat.cross(left, UP)), -bank)[:, None], turns[:, rows])
            if toe and sole.tip:
                pitch, left = self._pitch(turns, toe)
                room = np.arcsin(np.minimum(footwork.lift[:, leg] / sole.tip, 1.0))
                up = np.clip(-pitch - room, 0.0, _MOST_BEND) * (1 - _between(-pitch, _KNEELING))
                up *= 1 - ease(footwork.lift[:, leg] / sole.tip - 1)
                turns[:, toe] = quat.mul(quat.about(left, -up), turns[:, toe])

    def calm_hips(self, turns: np.ndarray, width: float, footwork: Footwork, path: np.ndarray) -> None:
        """Change the `turns` so that wide hips rock and twist the legs little more than hips of this `width` do."""
        if _LONGER * width >= self._width:
            return
        (_, left, up), share = self._axes(turns, self._pelvis[-1]), _LONGER * width / self._width
        less = (1 - share) * ease(up[:, 2:] / 0.7)
        sideways = ground.rotated(left[:, :2], -path[:, YAW])
        twist = np.angle(ground.as_complex(sideways) / ground.as_complex(footwork.smoothed(sideways, _TWISTS)))
        calm = quat.mul(quat.about(UP, -twist * less[:, 0] ** 2), quat.between(left, left * (1 - UP * less)))
        turns[:, self._pelvis] = quat.mul(calm[:, None], turns[:, self._pelvis])

    def _axes(self, turns: np.ndarray, rows: int | list[int]) -> np.ndarray:
        """Return the (3, frames, ..., 3) forward, left and up of some bones, which are level in the stance."""
        return np.moveaxis(quat.to_matrix(quat.mul(turns[:, rows], self._to_stance[rows])), -1, 0)

    def _pitch(self, turns: np.ndarray, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the (frames,) radians by which a foot's bone points up, and its (frames, 3) left."""
        forward, left, up = self._axes(turns, row)
        return np.arctan2(forward[:, 2], up[:, 2]), left

    def stand(self, pose: Pose, turns: np.ndarray, footwork: Footwork, path: np.ndarray | None) -> Pose:
        """Return `pose` with the hips as high as its feet need. Given the (frames, 4) `path`, the feet are locked."""
        simple, feet, length = self._simple, self._feet, self._length
        world = simple.skeleton.world(pose, [*self._hips, *(foot.node for foot in feet)])[..., :3, :]
        hips, holders = world[:, : len(feet), :, 3], world[:, len(feet) :]
        balls = np.einsum("flij,lj->fli", holders[..., :3], np.array([foot.point for foot in feet])) + holders[..., 3]
        rows = [foot.node for foot in feet]
        ahead, lefts, _ = self._axes(turns, rows)
        sines = ahead[..., 2]
        levels, heels, tips = np.array(
            [(s.level, s.heel, s.tip * (not t)) for s, t in zip(self._soles, self._toes, strict=True)]
        ).T
        heights = balls[..., 2] - levels - np.maximum(sines * heels, -sines * tips)
        misses, lift = footwork.heights - heights, footwork.lift
        hanging = _between((hips - balls)[..., 2] / length, _HANGS)
        bearing = 1 - ease(lift / (_BEARS * length))
        rise = self._rise(misses * hanging, bearing, footwork)
        if path is None:
            pose.location[:, 1, 2] += rise
            return pose

        legs = Legs.of(simple.skeleton, feet, pose, simple.profile.hips)
        reach = legs.spans + _STRAIGHTER * np.maximum(self._reach - legs.spans, 0.0) + 1e-9
        moves = np.empty_like(balls)
        # A foot is held where it lands. As it leaves, its heel can rise to make up the difference.
        trails = ease(quat.dot(hips - balls, quat.cross(lefts, UP))[..., 0] / (_NEAR * length)) * (heels > 0)
        strain = toe_hold.strain(reach, legs.spans, 4 * length) * (1.01 - trails)
        moves[..., :2] = footwork.held(balls, strain, path)
        lifted = (misses - rise[:, None]) * (1 - ease(lift / (_NEAR * length)))
        moves[..., 2] = np.maximum(
            lifted, misses - rise[:, None] - lift + _LEAST_LIFT * np.minimum(lift, _NEAR * length)
        )
        # The hips sink only for a foot that carries them. One in the air falls short instead.
        carries = (footwork.planted * hanging)[..., None]
        levers = holders[..., 3] - balls
        rolls = self._heel_rolls(legs.hip_to_ankle + moves * carries, reach, quat.cross(lefts, levers), footwork)
        rolls = quat.about(lefts, rolls * trails * np.where(tips > 0, _STIFF_SOLE, 1.0))
        raised = quat.mul_vec(rolls, levers) - levers
        needed = legs.hip_to_ankle + (moves + raised) * carries
        sunk = pelvis_rise(simple.profile, feet, needed, reach, fps=footwork.rate, loop=footwork.loops)
        if sunk is None:  # A leg with no knee cannot draw its foot up, so the hips vault over it.
            under = (footwork.ground - heights - rise[:, None]) * hanging * [not foot.joints for foot in feet]
            sunk = rise_on_stiff_legs(
                simple.profile, under[..., None] * UP, fps=footwork.rate, loop=footwork.loops, segments=None
            )
        moves += raised + rise[:, None, None] * UP
        rise = rise if sunk is None else rise + sunk
        turns = turns.copy()
        turns[:, rows] = quat.mul(rolls, turns[:, rows])
        rolled = replace(pose, rotation=simple.pose(turns).rotation)
        locked = move_feet(simple.profile, feet, rolled, moves, reach, rise=rise)
        if footwork.loops:  # A nearly straight knee would magnify any gap that the source has between its ends.
            locked[-1] = added(pose[-1], difference(locked[0], pose[0]), np.ones(len(simple.nodes)))
        return locked

    def _heel_rolls(self, ankles: np.ndarray, reach: np.ndarray, ways: np.ndarray, footwork: Footwork) -> np.ndarray:
        """Return the (frames, legs) radians by which heels must rise, for `ankles` to be within `reach` of the hips.

        `ankles` are from the hips, and `ways` are how far they go for each radian.
        """
        spans = quat.length(ankles)[..., 0]
        gains = np.maximum(-quat.dot(ankles, ways)[..., 0] / (spans + 1e-30), _BEARS * self._length)
        rolls = np.clip((spans - reach) / gains, 0.0, _MOST_ROLL) * [
            bool(foot.joints and foot.pivot) for foot in self._feet
        ]
        frames = max(round(_SETTLE * footwork.rate / 2), 1)
        return np.stack([envelope(own, frames, footwork.loops) for own in rolls.T], axis=1)

    @staticmethod
    def _rise(misses: np.ndarray, bearing: np.ndarray, footwork: Footwork) -> np.ndarray:
        """Return the (frames,) metres by which the hips rise, so that the feet that bear them miss the ground least."""
        weights, wanted = (footwork.laps(values.sum(axis=1)) for values in (bearing, bearing * misses))
        frames, borne = np.arange(len(weights)), weights > 0.05
        if not borne.any():
            return np.zeros(len(misses))
        rise = footwork.middle(np.interp(frames, frames[borne], wanted[borne] / weights[borne]))
        return footwork.smoothed(rise[:, None])[:, 0]


def _between(values: np.ndarray, ends: Sequence[float] | np.ndarray) -> np.ndarray:
    return ease((values - ends[0]) / (ends[1] - ends[0]))
