"""Filling gaps in a run of poses, by easing or with a model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.finding import find_profile
from ..analysis.profile import UNCORRECTED, Corrections, Foot, foot_points
from ..anim.clip import Clip
from ..anim.pose import LOCATION, ROTATION, Pose, interpolate, joined
from ..base.errors import BlendSpaceError
from ..modifiers import toe_hold
from ..modifiers.body_tops import body_tops
from ..modifiers.leg_ik import keyed_by_ik, leg_spans
from . import easing, periodic_motion
from .corpus import planted
from .legs import SteppingLegs
from .model import Model
from .motion_matching import GapMatcher
from .network import PAST
from .toe_paths import End, held_in_place, stays_over_feet, toe_goals

MAX_GAP = 10_000
MAX_VARIATION = 10.0
_FLIGHT = 1.5  # Seconds, at most, between leaving the floor and a key in the air.
_BESIDE = 0.11  # Seconds from a key, within which a contact is held where it begins or ends.
_LONGEST_RHYTHM = 4.0  # Seconds. No rhythm lasts through a longer gap.
Gap = tuple[int, int]  # The first and last frames to make, as indices of poses.


def check_variation(variation: float, seed: int) -> None:
    if not 0 <= variation <= MAX_VARIATION or seed < 0 or seed % 1:
        raise BlendSpaceError(f"Give a variation from 0 to {MAX_VARIATION:g}, and a whole seed of 0 or more.")


class Filler:
    def __init__(
        self,
        clips: Sequence[Clip],
        fps: float,
        model: Model | None = None,
        *,
        foot_lock: bool = True,
        corrections: Corrections = UNCORRECTED,
        free: np.ndarray | None = None,
    ) -> None:
        """The `clips` show where the rig's hips and feet are. Poses come `fps` times a second.

        The model and the feet change no channel outside the (nodes, 3) mask `free`.
        """
        self.skeleton, self.fps, self.model = clips[0].skeleton, fps, model
        self.profile = find_profile(clips, corrections)
        found = self.profile.feet if foot_lock else ()
        self.free = np.ones((len(self.skeleton), 3), bool) if free is None else free
        self.feet = found if any(self._can_move(foot) for foot in found) else ()
        # (nodes, 3): what it may change, besides the channels that differ across a gap.
        self.keyed = model.body.keyed(self.skeleton) if model else np.zeros((len(self.skeleton), 3), bool)
        self.keyed = (self.keyed | keyed_by_ik(self.profile, self.feet)) & self.free
        self._legs = SteppingLegs(self.profile, self.feet, clips)

    def fill(self, pose: Pose, gaps: Sequence[Gap], variation: float = 0.0, seed: int = 0) -> tuple[Pose, list[str]]:
        """Return the (frames, nodes) `pose` with its `gaps` filled one after another, and warnings."""
        check_variation(variation, seed)
        pose, gaps = pose.copy(), sorted(gaps)
        for (first, last), following in zip(gaps, [*gaps[1:], None], strict=False):
            if not 0 < first <= last < len(pose) - 1 or (following and following[0] <= last + 1):
                raise BlendSpaceError("Each gap needs a frame to keep before and after it. Shorten or join the gaps.")
            if last - first >= MAX_GAP:
                raise BlendSpaceError(f"A gap of {last - first + 1:,} frames is too long. Keep it to {MAX_GAP:,}.")
        kept = np.ones(len(pose), bool)
        for first, last in gaps:
            kept[first : last + 1] = False
        matcher = (
            None if self.model else GapMatcher(self.profile, [foot.node for foot in self.feet], pose, kept, self.fps)
        )
        for index, (first, last) in enumerate(gaps):
            if matcher and (found := matcher.match(first, last)):
                pose[first : last + 1] = self._with_contacts_of(found[1], pose[:first], found[0], pose[last + 1 :])
                continue
            before, after = pose[:first], pose[last + 1 : gaps[index + 1][0] if index + 1 < len(gaps) else None]
            since = index > 0 and gaps[index - 1][1] == first - 2
            until = index + 1 < len(gaps) and gaps[index + 1][0] == last + 2
            if until:  # A lone key: the motion passes through it.
                later = gaps[index + 1][1] + 1
                after = easing.passing(before[-1], after[0], pose[later], last + 2 - first, later - last - 1)
            lone = (since or len(before) == 1, until or len(after) == 1)
            if all(lone):  # Key poses alone start from rest, and come to rest.
                before, after = (side if len(side) > 1 else side[[0, 0]] for side in (before, after))
            coming = pose[last + 1 + np.flatnonzero(kept[last + 1 : last + 2 + round(_FLIGHT * self.fps)])]
            pose[first : last + 1] = self.between(
                before, after, last + 1 - first, variation, int(seed) * len(gaps) + index, lone, coming
            )
        longest = max((last + 1 - first for first, last in gaps), default=0)
        return pose.unrolled(), self.warnings(longest, variation)

    def warnings(self, gap: int, variation: float) -> list[str]:
        if self.model and round((gap + 1) * self.model.fps / self.fps) - 1 > self.model.design.longest:
            most = int((self.model.design.longest + 1) * self.fps / self.model.fps) - 1
            return [f"A gap has {gap} frames, and the model was trained for {most} at most. Shorten it, or add a key."]
        return ["Variation needs a model, so it changes nothing here."] * bool(variation and not self.model)

    def between(
        self,
        before: Pose,
        after: Pose,
        gap: int,
        variation: float = 0.0,
        seed: int = 0,
        lone: tuple[bool, bool] = (False, False),
        later: Pose | None = None,
    ) -> Pose:
        """Return the (gap, nodes) poses that lead from the last of `before` to the first of `after`.

        At a `lone` key pose the velocity is only a guess, so a foot on the floor counts as planted. The poses that
        are known `later`, if `after` lacks them, show where the floor is.
        """
        filled = easing.eased(before[-2:], after[:2], gap, self.fps)
        if self.model:
            # The model is shown the key, but not where the motion goes next.
            return easing.landed(self._generated(self.model, before, filled, after, variation, seed), after, self.fps)
        context = round(periodic_motion.CONTEXT * self.fps) + 1
        early, late = before[-2 if lone[0] else -context :], after[: 2 if lone[1] else context]
        if max(len(early), len(late)) > 3 and gap < _LONGEST_RHYTHM * self.fps:
            filled = easing.continued(self.skeleton, early, filled, late, self.fps)
        return self.with_steps(before, filled, after, lone, later)

    def with_steps(
        self,
        before: Pose,
        filled: Pose,
        after: Pose,
        lone: tuple[bool, bool] = (False, False),
        later: Pose | None = None,
    ) -> Pose:
        """Return `filled` with its feet planted, or stepping, as the frames on either side call for."""
        if not self.feet:
            return filled
        legs, size, whole = self._legs, self._legs.size, joined([before[-1:], filled, after[:1]])
        span = round(_FLIGHT * self.fps)
        # Feet that were lower before, and will be again, are in the air.
        sides = before[-span:], after[:span] if later is None else later
        floor = max(float(legs.toes(side[:: 1 + len(side) // 24])[..., 2].min()) for side in sides)
        ends = []
        for side, frame, alone in ((before[-2:], -1, lone[0]), (after[:2], 0, lone[1])):
            points = legs.toes(side)
            ends.append(End(points[frame], None if alone or len(side) < 2 else points[1] - points[0], floor))
        world = self.skeleton.world(whole)
        toes, hips = foot_points(self.feet, world), world[:, self.profile.hips, :3, 3]
        heading, level = self.profile.heading(world, self.profile.hips), toes[:, legs.rows] - legs.raised
        walked, striding = toe_goals(level, hips, heading[-1] - heading[0], ends[0], ends[1], size, self.fps)
        goals = held_in_place(toes, size)  # Hands on the floor take no steps.
        goals[:, legs.rows] = toes[:, legs.rows] + (walked - level)
        if not striding:
            sink = stays_over_feet(hips, goals, size, self.fps)
            return self.with_toes_at(whole, goals, sink) if (goals != toes).any() else filled
        rolled = legs.rolled(whole, goals[:, legs.rows], self.fps)
        # Hips that sank to every guessed footfall would crouch all the way, so here a foot falls short instead.
        return self.with_toes_at(self._where_free(rolled, whole), goals, sink=False)

    def _can_move(self, foot: Foot) -> bool:
        if not foot.joints:
            return not foot.obstacle
        # Poses are not evaluated here, so a foot that copies FK controls cannot be followed.
        return foot.holder == foot.node and bool(self.free[list(foot.joints[:2]), ROTATION].all())

    def _toe(self, bone: str, past_joint: bool) -> Foot:
        """Return a foot of a model. One that is planted past its joint is on its sole, or else at its tail."""
        node = self.skeleton.index(bone)
        soles = [foot.point for foot in self.profile.feet if foot.node == node and foot.point.any()]
        return Foot(bone, node, past_joint * (soles[0] if soles else np.array([0.0, self.skeleton.lengths[node], 0.0])))

    def with_toes_at(self, whole: Pose, goals: np.ndarray, sink: bool = True) -> Pose:
        """Return all but the ends of `whole`, with the toes at (frames, feet, 3) `goals`."""
        sink &= bool(self.free[list(body_tops(self.profile)), LOCATION].all())
        for _ in range(1 if all(self.free[foot.joints[2], ROTATION] for foot in self.feet if foot.joints) else 4):
            # A foot that may not turn swings its toe with the shin, which the next round makes up for.
            moved = easing.with_toes_at(self.profile, self.feet, whole, goals[1:-1], self.fps, sink)
            whole = joined([whole[:1], self._where_free(moved, whole[1:-1]), whole[-1:]])
        return whole[1:-1]

    def _where_free(self, changed: Pose, kept: Pose) -> Pose:
        location = np.where(self.free[:, LOCATION, None], changed.location, kept.location)
        return Pose(location, np.where(self.free[:, ROTATION, None], changed.rotation, kept.rotation), kept.scale)

    def _generated(self, model: Model, before: Pose, eased: Pose, after: Pose, variation: float, seed: int) -> Pose:
        """Bones that the model does not move, and every scale, stay as they are `eased`."""
        skeleton, body, stretch = self.skeleton, model.body, self.fps / model.fps
        gap, nodes = max(round((len(eased) + 1) / stretch) - 1, 1), body.nodes(skeleton)
        recent = before[-round(PAST * stretch) - 1 :]
        times = len(recent) - 1 - stretch * np.arange(PAST)[::-1]
        past = recent.unrolled().sample(times[times > -1e-6])
        world = skeleton.world(joined([past[[0]] if len(past) < 2 else past[:0], past, after[:1]]))
        toes = [self._toe(*foot) for foot in model.feet]
        down = planted(skeleton, toes, world[:-1], model.fps)
        stands = body.placements(world[-2:-1, nodes])
        # The model knows one floor. The lowest toe at either end of the gap says how far this one is from it.
        if toes and "floor" in model.record:
            over = foot_points(toes, world)[..., 2].min() - float(model.record["floor"])
            stands[:, 2] = over * (over < -0.05 * body.size or (down[-1].any() and over > 0.05 * body.size))
        known = body.seen_from(body.channels(world[:, nodes])[None], stands, -2)
        made, chances = model.generate(known[:, :-1], down[None], known[:, -1], gap, variation, seed)
        whole = body.placed_at(np.concatenate([known[:, -3:-1], made, known[:, -1:]], axis=1), stands)[0]
        at = np.linspace(0, gap + 1, len(eased) + 2)[1:-1]
        filled = self._where_free(body.posed(skeleton, easing.resampled(whole, at + 1), eased), eased)
        if [foot.node for foot in self.feet] != [foot.node for foot in toes] or not toes:
            return filled
        contacts = interpolate(np.concatenate([down[-1:], chances[0], chances[0, -1:]]), np.r_[0, at, gap + 1]) > 0.5
        return self._with_contacts_held(before, filled, after, contacts)

    def _with_contacts_of(self, source: Pose, before: Pose, filled: Pose, after: Pose) -> Pose:
        """Return `filled` with its feet held wherever those of `source`, which it was bent from, are down."""
        if not self.feet:
            return filled
        return self._with_contacts_held(
            before, filled, after, planted(self.skeleton, self.feet, self.skeleton.world(source), self.fps)
        )

    def _with_contacts_held(self, before: Pose, filled: Pose, after: Pose, contacts: np.ndarray) -> Pose:
        """Return `filled` with each toe still during its (gap + 2, feet) `contacts`."""
        skeleton, whole = self.skeleton, joined([before[-1:], filled, after[:1]])
        toes, spans = foot_points(self.feet, skeleton.world(whole)), leg_spans(self.feet, skeleton, whole)
        strain = toe_hold.strain(spans.max(axis=0), spans, skeleton.size)
        # A contact just beside a key is held where it begins or ends, as there is no time to ease it anywhere else.
        rows, near = np.arange(len(toes))[:, None], _BESIDE * self.fps
        lands, lifts = contacts.argmax(axis=0), contacts[::-1].argmax(axis=0)
        within = np.clip(rows, lands * (lands <= near), len(toes) - 1 - lifts * (lifts <= near))
        flat, columns = toes[..., :2], np.arange(len(self.feet))
        still = flat[within, columns]
        held = (
            flat
            - still
            + toe_hold.held_still(still, contacts[within, columns], strain, self.fps, skeleton.size, pin_ends=True)
        )
        # A contact that lasts the whole gap is held at its start, and has yet to come to the key at its end.
        toes[..., :2] = held + np.linspace(0, 1, len(toes))[:, None, None] * (toes[-1, :, :2] - held[-1])
        return self.with_toes_at(whole, toes)
