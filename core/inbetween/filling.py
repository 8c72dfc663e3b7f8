"""Filling gaps in a run of poses, by easing or with a model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.anatomy import find_anatomy
from ..clip import Clip
from ..errors import BlendSpaceError
from ..feet import lock
from ..feet.ik import leg_spans
from ..feet.legs import Foot, find_feet, foot_points
from ..maths import quat
from ..pose import LOCATION, ROTATION, Pose, interpolate, joined
from . import easing
from .corpus import planted
from .model import Model
from .network import PAST

MAX_GAP = 10_000
MAX_VARIATION = 10.0
Gap = tuple[int, int]  # The first and last frames to make, as indices of poses.


class Filler:
    def __init__(
        self,
        clips: Sequence[Clip],
        fps: float,
        model: Model | None = None,
        *,
        foot_lock: bool = True,
        feet: Sequence[str] = (),
        forward: str = "",
    ) -> None:
        """The `clips` show where the rig's hips and feet are. Poses come `fps` times a second."""
        self.skeleton, self.fps, self.model = clips[0].skeleton, fps, model
        self.anatomy = find_anatomy(clips, forward)
        found = find_feet(self.anatomy, clips, feet) if foot_lock else ()
        self.feet = found if any(not foot.obstacle for foot in found) else ()
        # (nodes, 3): what it may change, besides the channels that differ across a gap.
        self.keyed = model.body.keyed(self.skeleton) if model else np.zeros((len(self.skeleton), 3), bool)
        for foot in self.feet:
            if foot.joints:
                self.keyed[list(foot.joints), ROTATION] = self.keyed[self.anatomy.hips, LOCATION] = True
            self.keyed[[node for node in (foot.control, *foot.riders) if node is not None], LOCATION] = True

    def fill(self, pose: Pose, gaps: Sequence[Gap], variation: float = 0.0, seed: int = 0) -> tuple[Pose, list[str]]:
        """Return the (frames, nodes) `pose` with its `gaps` filled one after another, and warnings."""
        if not 0 <= variation <= MAX_VARIATION or seed < 0:
            raise BlendSpaceError(f"Give a variation from 0 to {MAX_VARIATION:g}, and a seed of 0 or more.")
        pose, gaps = pose.copy(), sorted(gaps)
        for (first, last), following in zip(gaps, [*gaps[1:], None], strict=True):
            if not 0 < first <= last < len(pose) - 1 or (following and following[0] <= last + 1):
                raise BlendSpaceError("Each gap needs a frame to keep before and after it. Shorten or join the gaps.")
            if last - first >= MAX_GAP:
                raise BlendSpaceError(f"A gap of {last - first + 1:,} frames is too long. Keep it to {MAX_GAP:,}.")
            after = pose[last + 1 : last + 3]
            if following and following[0] == last + 2:  # A lone key: the motion passes through it.
                after = easing.passing(
                    pose[first - 1], after[0], pose[following[1] + 1], last + 2 - first, following[1] - last
                )
            pose[first : last + 1] = self.between(pose[:first], after, last + 1 - first, variation, seed + first)
        warnings = []
        longest = max((last + 1 - first for first, last in gaps), default=0)
        if self.model and round(longest * self.model.fps / self.fps) > self.model.design.longest:
            most = round(self.model.design.longest * self.fps / self.model.fps)
            warnings.append(
                f"A gap has {longest} frames, and the model was trained for {most} at most. Add a key in it."
            )
        if variation and not self.model:
            warnings.append("Variation needs a model, so it changes nothing here.")
        return Pose(pose.location, quat.unroll(pose.rotation), pose.scale), warnings

    def between(self, before: Pose, after: Pose, gap: int, variation: float = 0.0, seed: int = 0) -> Pose:
        """Return the (gap, nodes) poses that lead from the last of `before` to the first of `after`."""
        filled = easing.eased(before[-2:], after[:2], gap, self.fps)
        if self.model:
            return self._generated(self.model, before, filled, after, variation, seed)
        return easing.with_feet_kept(self.anatomy, self.feet, before, filled, after, self.fps) if self.feet else filled

    def _generated(self, model: Model, before: Pose, eased: Pose, after: Pose, variation: float, seed: int) -> Pose:
        """Bones that the model does not move, and every scale, stay as they are `eased`."""
        skeleton, body, stretch = self.skeleton, model.body, self.fps / model.fps
        gap, nodes = max(round((len(eased) + 1) / stretch) - 1, 1), body.nodes(skeleton)
        recent = before[-round(PAST * stretch) - 1 :]
        times = len(recent) - 1 - stretch * np.arange(PAST)[::-1]
        past = Pose(recent.location, quat.unroll(recent.rotation), recent.scale).sample(times[times > -1e-6])
        world = skeleton.world(joined([past[[0]] if len(past) < 2 else past[:0], past, after[:1]]))
        toes = [Foot(bone, skeleton.index(bone), at_tail) for bone, at_tail in model.feet]
        down = planted(skeleton, toes, world[:-1], model.fps)
        stands = body.placements(world[-2:-1, nodes])
        # The model knows one floor. The lowest toe at either end of the gap says how far this one is from it.
        if toes and "floor" in model.record:
            over = foot_points(skeleton, toes, world)[..., 2].min() - float(model.record["floor"])
            stands[:, 2] = over * (over < -0.05 * body.size or (down[-1].any() and over > 0.05 * body.size))
        known = body.seen_from(body.channels(world[:, nodes])[None], stands, -2)
        made, chances = model.generate(known[:, :-1], down[None], known[:, -1], gap, variation, seed)
        whole = body.placed_at(np.concatenate([known[:, -2:-1], made, known[:, -1:]], axis=1), stands)[0]
        at = np.linspace(0, gap + 1, len(eased) + 2)[1:-1]
        filled = body.posed(skeleton, interpolate(whole, at), eased)
        if [foot.node for foot in self.feet] != [foot.node for foot in toes] or not toes:
            return filled
        contacts = interpolate(np.concatenate([down[-1:], chances[0], chances[0, -1:]]), np.r_[0, at, gap + 1]) > 0.5
        return self._with_contacts_held(before, filled, after, contacts)

    def _with_contacts_held(self, before: Pose, filled: Pose, after: Pose, contacts: np.ndarray) -> Pose:
        skeleton, whole = self.skeleton, joined([before[-1:], filled, after[:1]])
        toes, spans = foot_points(skeleton, self.feet, skeleton.world(whole)), leg_spans(self.feet, skeleton, whole)
        strain = lock.strain(spans.max(axis=0), spans, skeleton.size)
        held = lock.held_still(toes[..., :2], contacts, strain, self.fps, skeleton.size, pin_ends=True)
        # A contact that lasts the whole gap is held at its start, and has yet to come to the key at its end.
        toes[..., :2] = held + np.linspace(0, 1, len(toes))[:, None, None] * (toes[-1, :, :2] - held[-1])
        return easing.with_toes_at(self.anatomy, self.feet, before, filled, after, toes[1:-1], self.fps)
