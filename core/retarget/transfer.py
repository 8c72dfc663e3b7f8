"""A clip of one body as a pose of another's simple rig: the same turns, with travel and height scaled by leg length."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..analysis.cycles.loop_ends import with_closing_frames
from ..analysis.in_place import with_stride
from ..analysis.root_motion import RootMotion, find_travel, home
from ..anim.clip import Clip
from ..anim.pose import Pose
from ..anim.skeleton import OBJECT
from ..maths import ground, quat
from ..maths.euler import wrap
from ..maths.ground import YAW
from .arms import SIDES
from .body import BodyParts
from .bone_pairs import Drive, corrected, find_drives
from .foot_planting import Footwork, Planter
from .head_clearance import HeadClearance
from .reference_pose import Stance
from .simple_rig import SimpleRig
from .world_turns import FORWARD, LEFT, UP, aimed, turns_from_rest

_LONGEST_CYCLE = 3.5  # Seconds, of one that may stop a frame short of its first pose.
_OFF_CENTRE = 0.25  # Leg lengths. A body that stands this far from its root was put there on purpose.
_PAST_STRAIGHT = np.radians(10)  # A joint that bends back twice as far as this was posed so, and is left.
_HANGING = np.radians(75)  # Down from level, which clears the hips.
_ASKEW = np.radians(30)
_PAD = 0.03  # Leg lengths from the ball of a foot down to the floor.
_NO_SLOPE = 0.25  # Leg lengths by which a take on a level floor may seem to climb.


class Placing:
    """From the source's world to the target's: turned to its forward, scaled, and moved to where it stands."""

    def __init__(self, source: BodyParts, target: BodyParts, scale: float) -> None:
        self.scale, self.start, self.end = (
            scale,
            home(source.profile, source.profile.hips),
            home(target.profile, target.profile.hips),
        )
        profile = source.profile
        # Raw takes go every way, and a rest pose that is no stance faces none. They stay as they were captured.
        strays = [
            np.ptp(clip.world[:, profile.hips, :2, 3], axis=0).max() > profile.size for clip in source.layout.gaits
        ]
        if not (profile.rest_faces_forward or profile.roots) and all(strays):
            self.start[YAW] = -np.pi / 2
        # A take may set off a little askew, and a rest pose may be a frame with twisted hips. Characters face an axis.
        at_rest = float(profile.heading(source.skeleton.rest_world[None], profile.hips)[0])
        if abs(wrap(np.array(at_rest - self.start[YAW]))) < _ASKEW:
            self.start[YAW] = min(at_rest, self.start[YAW], key=lambda yaw: abs(np.sin(2 * yaw)))
        self.yaw = float(self.end[YAW] - self.start[YAW])

    def points(self, points: np.ndarray) -> np.ndarray:
        return ground.placed_at(self.end, self.scale * ground.seen_from(self.start, points))

    def path(self, path: np.ndarray) -> np.ndarray:
        return np.column_stack([self.points(path[:, :3]), path[:, YAW] + self.yaw])


class BodyTransfer:
    def __init__(self, source: BodyParts, target: BodyParts, corrections: Mapping[int, int | None]) -> None:
        """`corrections` are the user's: by the source's node, the target's that it drives, or None."""
        self.source, self.target = source, target = corrected(source, target, corrections)
        self.legs = [leg for leg in target.legs if leg in source.legs]
        as_person = len(source.legs) == len(target.legs) == 2
        self._theirs, self._ours = theirs, ours = Stance(source, as_person, True), Stance(target, as_person, False)
        self.scale = ours.leg_length / theirs.leg_length
        drives = find_drives(source, target, theirs.knees_point_back != ours.knees_point_back)
        kept = {node: drive for node, drive in drives.items() if corrections.get(drive.nearest, node) is not None}
        for origin, node in corrections.items():
            if node is not None and target.part_of(node) != "root":
                kept[node] = Drive(origin, origin)
        self.drives = kept
        hanging = self._hanging_arms() if as_person else {}
        self.simple = simple = SimpleRig(ours, kept, hanging)
        self._stance_turns = np.array(
            [quat.mul(hanging.get(node, quat.IDENTITY), ours.turns[node]) for node in simple.nodes]
        )
        self._placing, self._planter = Placing(source, target, self.scale), Planter(ours, simple, self.legs)
        self._head = HeadClearance(simple)

        # A bone that nothing drives keeps its stance on its parent: it turns as that does.
        by_row = [Drive(source.parts["hips"][-1], source.parts["hips"][-1])]
        for node, parent in zip(simple.nodes[1:], simple.skeleton.parents[1:].tolist(), strict=True):
            by_row.append(kept.get(node, by_row[parent]))
        first, second, shares = np.array(by_row).T
        self._read, rows = np.unique(np.array([first, second], int), return_inverse=True)
        (self._first, self._second), self._shares = rows.reshape(2, -1), shares
        self._hips = [[body.parts[f"thigh{leg}"][0] for leg in self.legs[:2]] for body in (source, target)]
        heights = [
            np.mean([one.soles[leg].level + one.hip_height(leg) for leg in self.legs[:2]]) for one in (theirs, ours)
        ]
        self._standing = float(heights[0]), float(heights[1])  # the world heights of the hip joints
        self._offset = self._off_centre(as_person)
        self._long_bones = list(self._find_long_bones()) if as_person else []
        self._hinges = list(self._find_hinges()) if as_person else []

    def pose(self, clip: Clip, foot_lock: bool) -> Pose:
        """Return the simple rig's pose in each frame of the source's `clip`."""
        frames, root = len(clip), self.simple.row("root")
        clip, travel = self._travel(clip, foot_lock) if foot_lock or root or self._offset.any() else (clip, None)
        arches = np.array([self._ours.soles[leg].arch for leg in self.legs])
        footwork, turns = Footwork(self._theirs, self.legs, clip, self.scale, arches), self._turns(clip)
        path = np.tile(self._placing.end, (len(clip), 1)) if travel is None else self._placing.path(travel.path)
        if travel and foot_lock:
            footwork.find_contacts(travel)
            self._planter.lay_flat(turns, footwork)
            self._planter.calm_hips(turns, self.scale * self._theirs.hip_width, footwork, path)
        pose = self.simple.pose(turns)
        wanted = clip.world[:, self._hips[0]][..., :3, 3].mean(axis=1)
        heights = self._standing[1] + self.scale * (wanted[:, 2] - self._standing[0]) - footwork.shift
        wanted = self._placing.points(wanted)
        wanted[:, :2], wanted[:, 2] = wanted[:, :2] + ground.rotated(self._offset[None], path[:, YAW]), heights
        joints = self.simple.skeleton.world(pose, [self.simple.rows[node] for node in self._hips[1]])
        pose.location[:, 1] = wanted - joints[..., :3, 3].mean(axis=1)
        if foot_lock:
            pose, turns = self._head.lifted(pose, turns, self._floor(clip, footwork))
        pose = self._planter.stand(pose, turns, footwork, path if foot_lock else None)
        if root and travel:
            moves = self._root_moves(travel, path)
            pose.location[:, root], pose.rotation[:, root] = moves[:, :3], quat.about(UP, moves[:, YAW])
        return pose[:frames]

    def _floor(self, clip: Clip, footwork: Footwork) -> np.ndarray:
        """Return the (frames,) height of the target's floor. Down a stair or under water, it sinks with the source."""
        theirs, ours = (min(sole.level for sole in one.soles.values()) for one in (self._theirs, self._ours))
        trunk = [node for part in ("hips", "head") for node in self.source.parts.get(part, ())]
        lowest = self.scale * (clip.world[:, trunk, 2, 3].min(axis=1) - theirs) - footwork.shift
        return ours - _PAD * self._ours.leg_length + np.minimum(lowest, 0.0)

    def _hanging_arms(self) -> dict[int, np.ndarray]:
        """Return the (4,) turns that lower the bones of each arm that the source lacks, as a mech does."""
        return {
            node: quat.about(FORWARD, -sign * _HANGING)
            for side, sign in SIDES.items()
            if f"upper_arm{side}" not in self.source.parts
            for part in ("upper_arm", "forearm", "hand")
            for node in self.target.parts.get(part + side, ())
        }

    def _travel(self, clip: Clip, foot_lock: bool) -> tuple[Clip, RootMotion]:
        """Return the clip and its travel. For the lock, a cycle that stops a frame short gets that frame."""
        profile = replace(
            self.source.profile, feet=self.source.profile.feet or tuple(s.foot for s in self._theirs.soles.values())
        )
        if foot_lock and clip.duration < _LONGEST_CYCLE:
            (whole,), (travel,) = with_closing_frames(profile, [clip])
            if whole is clip or (len(whole) == len(clip) + 1 and not whole.skipped):
                return whole, with_stride(profile, whole, travel)
        (travel,) = find_travel(profile, [clip])
        return clip, with_stride(profile, clip, travel) if foot_lock else travel

    def _turns(self, clip: Clip) -> np.ndarray:
        """Return the (frames, rows, 4) turns of the simple rig's bones from their rest."""
        posed = turns_from_rest(self.source.skeleton, clip.world, self._read)
        posed = quat.mul(
            quat.mul(quat.about(UP, self._placing.yaw), posed), quat.inverse(self._theirs.turns[self._read])
        )
        if self._long_bones:  # A joint may leave its bone, as a loose foot or a stretched limb does.
            rows, joints, ways = map(np.array, zip(*self._long_bones, strict=True))
            shown = np.diff(clip.world[..., :3, 3][:, joints], axis=2)[:, :, 0]
            posed[:, rows] = aimed(posed[:, rows], ways, quat.mul_vec(quat.about(UP, self._placing.yaw), shown))
        turns, mixed = posed.take(self._first, axis=1), np.flatnonzero(self._shares)
        if len(mixed):
            arcs = quat.to_rotvec(quat.mul(quat.inverse(turns[:, mixed]), posed[:, self._second[mixed]]))
            turns[:, mixed] = quat.mul(turns[:, mixed], quat.from_rotvec(arcs * self._shares[mixed, None]))
        for upper, lower, along, bend in self._hinges:  # Mocap's straight joints go a little past straight.
            way = quat.mul_vec(quat.mul(quat.inverse(turns[:, upper]), turns[:, lower]), along)
            past = np.arctan2(-way @ bend, way @ along)
            past = np.clip(np.minimum(past, 2 * _PAST_STRAIGHT - past), 0.0, None)
            turns[:, lower] = quat.mul(
                quat.about(quat.mul_vec(turns[:, upper], quat.cross(along, bend)), past), turns[:, lower]
            )
        turns = quat.mul(turns, self._stance_turns)
        turns[:, OBJECT] = quat.IDENTITY
        return turns

    def _find_long_bones(self) -> Iterator[tuple[int, list[int], np.ndarray]]:
        """Yield the source's limb bones that are read: the place among those, both joints, and the stance's way."""
        for side, sign in SIDES.items():
            for limb, way in ((("thigh", "shin", "foot"), -UP), (("upper_arm", "forearm", "hand"), sign * LEFT)):
                for head, tail in itertools.pairwise(self.source.bone(part + side) for part in limb):
                    if head and tail and head in self._read:
                        yield int(self._read.searchsorted(head)), [head, tail], way

    def _find_hinges(self) -> Iterator[tuple[int, int, np.ndarray, np.ndarray]]:
        """Yield each knee's and elbow's two rows, the way that its limb points in the stance, and the way it bends."""
        knee = FORWARD if self._ours.knees_point_back else -FORWARD
        limbs = [(f"thigh{leg}", f"shin{leg}", -UP, knee) for leg in self.legs]
        limbs += [(f"upper_arm{side}", f"forearm{side}", sign * LEFT, FORWARD) for side, sign in SIDES.items()]
        for first, second, along, bend in limbs:
            if (upper := self.simple.row(first)) and (lower := self.simple.row(second)):
                yield upper, lower, along, bend

    def _root_moves(self, travel: RootMotion, path: np.ndarray) -> np.ndarray:
        """Return the (frames, 4) moves of the target's root from its rest. It takes the travel, wherever that was."""
        moves = path - self._placing.end
        on_hips, extent = travel.motion == "hips", np.ptp(moves[:, :3], axis=0) / self._ours.leg_length
        # A fall or a lunge that was made over a still root stays so.
        if travel.motion == "in_place" or (
            on_hips and self.source.profile.roots and extent.max() < 1 and not travel.closes
        ):
            return np.zeros_like(moves)
        if on_hips and extent[2] < _NO_SLOPE:
            moves[:, 2] = 0.0
        return moves

    def _off_centre(self, as_person: bool) -> np.ndarray:
        """Return the (2,) metres forward and left of the source's hips at which the target's stand over its root."""
        places = [
            ground.seen_from(start, stance.body.layout.rest[hips].mean(axis=0)[None])[0, :2]
            for stance, hips, start in zip(
                (self._theirs, self._ours), self._hips, (self._placing.start, self._placing.end), strict=True
            )
        ]
        offset = places[1] - self.scale * places[0] * (not as_person)
        is_meant = (
            self._ours.stands and "root" in self.target.parts
            if as_person
            else self._ours.stands and self._theirs.stands
        )
        return offset * (is_meant and np.linalg.norm(offset) > _OFF_CENTRE * self._ours.leg_length)
