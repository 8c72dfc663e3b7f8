"""The one pose in which any two bodies can be compared, whatever their rest poses.

It faces +X, with its left at +Y. The trunk and the feet are as the character stands. The limbs of a person are
straight, the legs down and the arms out, with knees that bend back and elbows that bend forward.
"""

from __future__ import annotations

import itertools
import re

import numpy as np

from ..analysis import name_hints
from ..maths import quat
from . import part_names
from .arms import SIDES
from .body import BodyParts
from .bone_layout import sampled
from .soles import Sole, find_sole
from .world_turns import FORWARD, LEFT, UP, aimed, angle_between, rolled, turns_from_rest, unit

_HANGS = np.radians(25)  # From straight down, for the legs of someone who stands.
_BOWED, _UPRIGHT = np.radians([45, 30])  # Of a trunk, from the vertical.
_LEVEL, _ABREAST = 0.06, 0.2  # Leg lengths between a standing pair of joints: up, and forward.
_BENT_AT_REST, _BENT_IN_CLIPS = np.radians([20, 8])  # Less than this does not show which way a joint bends.
_MOST_CLIPS = 12


class Stance:
    def __init__(self, body: BodyParts, as_person: bool, is_source: bool) -> None:
        """Unless it is taken `as_person`, the limbs stay as they stand too: animals' legs are folded in many ways."""
        self.body, self._rest, skeleton, layout = body, body.layout.rest, body.skeleton, body.layout
        self._as_person = as_person
        self.leg_length = float(np.mean([self.length(leg) for leg in body.legs]))  # metres, thigh and shin
        profile = body.profile
        self._left = unit(skeleton.rest_world[profile.hips, :3, :3] @ profile.lefts[profile.hips])
        self.stands = self._rest_is_a_stance(as_person)
        # (nodes, 4) each bone's turn in the world, from its rest to the stance.
        self.turns = np.tile(rolled(quat.IDENTITY, UP, self._left, LEFT), (len(skeleton), 1))
        self._is_set = np.zeros(len(skeleton), bool)
        if not self.stands:
            self._stand_as_in_clips(as_person) if layout.clips else self._straighten(as_person)
        # What bends a source's limbs is in its clips. A target's mesh was made to bend as it stands.
        self._shown = sampled(layout.clips[:_MOST_CLIPS]) if layout.clips and (is_source or not self.stands) else None
        if is_source and self._shown is not None:  # A cartoon's legs stretch, and its stride with them.
            self.leg_length *= self._stretch(self._shown)
        self.knees_point_back = as_person and self.stands and all(map(self._bends_backward, body.legs))
        for leg in body.legs if as_person else ():
            self._set_leg(leg)
        for side in SIDES if as_person else ():
            self._set_arm(side)
        for node, following in itertools.pairwise(body.parts.get("tail", ())):  # One hangs at rest, and one sticks out.
            self._set(node, aimed(self.turns[node], self._rest[following] - self._rest[node], -FORWARD))
        self.soles: dict[str, Sole] = {}
        for leg in body.legs:
            self.soles[leg], flat = find_sole(body, leg, self.turns, self.leg_length, self.stands, as_person, is_source)
            for node, turn in flat.items():
                self._set(node, turn)
        if not as_person:  # Which bones are a thigh and a shin differs from one animal to the next.
            self.leg_length = max(float(np.mean([self.hip_height(leg) for leg in body.legs])), self.leg_length / 2)

    @property
    def hip_width(self) -> float:
        """The metres between the hind legs' hip joints."""
        return float(self.body.layout.lengths([self.body.parts[f"thigh{leg}"][0] for leg in self.body.legs[:2]]).sum())

    def hip_height(self, leg: str) -> float:
        """Return the metres from a leg's hip joint down to the ball of its foot."""
        bones = [node for part in ("thigh", "shin", "foot") if (node := self.body.bone(part + leg)) is not None]
        steps = np.diff([*self._rest[bones], self.soles[leg].ball], axis=0)
        return float(-quat.mul_vec(self.turns[bones], steps)[:, 2].sum())

    def hinge(self, leg: str) -> np.ndarray:
        """Return the (3,) axis that a knee bends about, as it lies at rest."""
        bones, ways = self._leg(leg)
        left = quat.mul_vec(quat.inverse(self.turns[bones[0]]), LEFT)
        if self._as_person:
            return -left if self.knees_point_back else left
        shown = self._hinge(bones, ways, sampled(self.body.layout.gaits) if self.body.layout.clips else None)
        return unit(quat.cross(*unit(ways)) + 0.02 * left if shown is None else shown)

    def _set(self, node: int, turn: np.ndarray) -> None:
        """Turn a bone, and those below it that have no turn of their own yet."""
        lineage = self.body.skeleton.lineage
        below = lineage[:, node].copy()
        self._is_set[node] = False
        self.turns[below & ~lineage[:, below & self._is_set].any(axis=1)] = turn
        self._is_set[node] = True

    def _limb(self, upper: str, lower: str, end: str) -> tuple[list[int], np.ndarray]:
        """Return a limb's one or two long bones, and the (bones, 3) ways that they point at rest."""
        body = self.body
        bones = [node for part in (upper, lower) if (node := body.bone(part)) is not None]
        far_end = body.layout.stump_end if end.startswith("foot") else body.layout.end
        last = self._rest[body.parts[end][0]] if end in body.parts else far_end(bones[-1])
        if last is None:
            above = bones[0] if len(bones) > 1 else body.skeleton.parents[bones[0]]
            last = 2 * self._rest[bones[-1]] - self._rest[above]
        return bones, np.diff([*self._rest[bones], last], axis=0)

    def _leg(self, leg: str) -> tuple[list[int], np.ndarray]:
        return self._limb(f"thigh{leg}", f"shin{leg}", f"foot{leg}")

    def length(self, leg: str) -> float:
        """Return the metres of a leg's thigh and shin."""
        return float(np.linalg.norm(self._leg(leg)[1], axis=1).sum())

    def _stretch(self, shown: np.ndarray) -> float:
        """Return how many times as long as at rest the legs are in the (frames, nodes, 4, 4) `shown`."""
        legs = ([self.body.bone(part + leg) for part in ("thigh", "shin", "foot")] for leg in self.body.legs)
        bones = np.array([pair for leg in legs for pair in itertools.pairwise(filter(None, leg))], int).reshape(-1, 2)
        played, at_rest = (
            quat.length(np.diff(at[:, bones], axis=2)).mean(axis=0).sum()
            for at in (shown[..., :3, 3], self._rest[None])
        )
        return float(played / at_rest) if at_rest else 1.0

    def _trunk_line(self, heads: np.ndarray) -> np.ndarray:
        """Return the (..., 3) way from the hip joints to the base of the neck, given (..., nodes, 3) joints."""
        parts = self.body.parts
        top = (*parts.get("neck", ()), *parts.get("head", ()), *parts.get("spine", ())[::-1], *parts["hips"])[0]
        hips = [parts[f"thigh{leg}"][0] for leg in self.body.legs[:2]]
        return heads[..., top, :] - heads[..., hips, :].mean(axis=-2)

    def _rest_is_a_stance(self, as_person: bool) -> bool:
        body, ahead = self.body, quat.cross(self._left, UP)
        legs = np.array([self._leg(leg)[1].sum(axis=0) for leg in body.legs])
        gaps = (legs[::2] - legs[1::2] if len(legs) % 2 == 0 else legs[:1] * 0) / self.leg_length
        is_square = np.abs(gaps @ UP).max() < _LEVEL and np.abs(gaps @ ahead).max() < _ABREAST
        if not (
            is_square and abs(self._left[2]) < 0.1 and angle_between(legs.sum(axis=0), -UP) < _HANGS * (2 - as_person)
        ):
            return False
        if as_person and body.layout.clips and not body.layout.skinned.any() and not self._is_even():
            return False  # A file of clips rests on any frame, and its head may be turned or bowed in that.
        if not (as_person and body.layout.clips) or angle_between(self._trunk_line(self._rest), UP) < _BOWED:
            return True
        lines = unit(self._trunk_line(sampled(body.layout.gaits)[..., :3, 3]))
        return bool(np.median(lines[:, 2]) < np.cos(_UPRIGHT))  # It is hunched by nature.

    def _is_even(self) -> bool:
        """Return whether the rest pose is the same on both sides."""
        parts = self.body.parts
        pairs = [(part, part[:-1] + "R") for part in parts if part.endswith(".L")]
        spans = [self._rest[parts[a][0]] - self._rest[parts[b][0]] for a, b in pairs if b in parts]
        return all(angle_between(span, self._left) < 0.1 for span in spans if span.any())

    def _stand_as_in_clips(self, as_person: bool) -> None:
        """Take the mean pose of the calmest clips, with the trunk upright."""
        body, layout = self.body, self.body.layout
        walks = [clip for clip in layout.gaits if re.search("walk", clip.name, re.IGNORECASE)]
        idles = [c for c in layout.clips if name_hints.IDLE.search(c.name) and not name_hints.NO_IDLE.search(c.name)]
        world = sampled(walks or sorted(idles, key=lambda clip: len(clip.name))[:1] or layout.gaits)
        facing = quat.about(UP, -body.profile.heading(world, body.profile.hips))[:, None]
        turns = quat.mul(facing, turns_from_rest(body.skeleton, world, np.arange(len(body.skeleton))))
        means = quat.average(turns, np.full(len(turns), 1 / len(turns)))
        line = quat.mul_vec(facing[:, 0], self._trunk_line(world[..., :3, 3])).mean(axis=0)
        upright = quat.between(line, UP) if as_person else quat.IDENTITY
        is_even = self._is_even()
        for part, nodes in body.parts.items():
            if as_person and "." in part and not part.startswith("shoulder"):
                continue
            for node in nodes:
                turn = means[node] if part == "head" else quat.mul(upright, means[node])
                # A rest pose that is the same on both sides knows left from right better than an idle does.
                self._set(node, aimed(turn, self._left, LEFT) if is_even and "." not in part else turn)

    def _straighten(self, as_person: bool) -> None:
        """With nothing but a rest pose that is no stance, stand it up, and point each bone of the trunk at the next."""
        parts = self.body.parts
        up = (
            self._trunk_line(self._rest)
            if as_person
            else -np.vstack([self._leg(leg)[1] for leg in self.body.legs]).sum(axis=0)
        )
        turn = rolled(aimed(quat.IDENTITY, self._left, LEFT), LEFT, up, UP)
        self.turns[:] = turn
        trunk = [parts["hips"][-1], *(node for part in ("spine", "neck", "head") for node in parts.get(part, ()))]
        spine, shoulders = (
            parts.get("spine", ()),
            [node for side in SIDES for node in parts.get(f"upper_arm{side}", ())],
        )
        for node, following in itertools.pairwise(trunk if as_person else ()):
            way = self._rest[following] - self._rest[node]
            if np.linalg.norm(way) > 0.03 * self.leg_length and angle_between(way, up) < _BOWED:
                turn = aimed(turn, way, UP)
            if node in spine and len(shoulders) == 2:  # The spine shares out any twist between hips and shoulders.
                square = rolled(turn, UP, self._rest[shoulders[0]] - self._rest[shoulders[1]], LEFT)
                share = 1 / (len(spine) - spine.index(node))
                turn = quat.average(np.array([turn, square]), np.array([1 - share, share]))
            self._set(node, turn)

    def _hinge(self, bones: list[int], ways: np.ndarray, shown: np.ndarray | None) -> np.ndarray | None:
        """Return the (3,) axis that a knee or an elbow bends about, as it lies at rest, if anything shows it."""
        if len(bones) < 2:
            return None
        if shown is not None:
            upper, lower = turns_from_rest(self.body.skeleton, shown, bones).swapaxes(0, 1)
            bends = quat.cross(unit(ways[0]), quat.mul_vec(quat.mul(quat.inverse(upper), lower), unit(ways[1])))
            sines = quat.length(bends)
            hinge = (bends * sines**2).sum(axis=0) / (np.square(sines).sum() + 1e-30)
            if np.linalg.norm(hinge) > np.sin(_BENT_IN_CLIPS):
                return hinge
        return quat.cross(*unit(ways)) if angle_between(*ways) > _BENT_AT_REST else None

    def _bends_backward(self, leg: str) -> bool:
        """A knee may be modelled well past straight, so clips count for more than the rest pose."""
        layout = self.body.layout
        hinge = self._hinge(*self._leg(leg), sampled(layout.gaits) if layout.clips else None)
        return hinge is not None and bool(unit(hinge) @ self._left < -0.5)

    def _set_leg(self, leg: str) -> None:
        bones, ways = self._leg(leg)
        turn = aimed(self.turns[self.body.parts["hips"][-1]], ways[0], -UP)
        hinge, about = self._hinge(bones, ways, self._shown), -LEFT if self.knees_point_back else LEFT
        if hinge is not None and not (self.stands and quat.mul_vec(turn, hinge) @ about < 0):
            turn = rolled(turn, UP, hinge, about)
        for node, way in zip(bones, ways, strict=True):
            self._set(node, turn := aimed(turn, way, -UP))

    def _set_arm(self, side: str) -> None:
        body, out = self.body, SIDES[side] * LEFT
        if f"upper_arm{side}" not in body.parts:
            return
        bones, ways = self._limb(f"upper_arm{side}", f"forearm{side}", f"hand{side}")
        # An arm that is only swung out keeps its palm down, wherever its elbow points.
        turn = palm = aimed(self.turns[bones[0]], ways[0], out)
        if (hinge := self._hinge(bones, ways, self._shown)) is not None:
            turn = rolled(turn, out, hinge, quat.cross(out, FORWARD))
        for node, way in zip(bones, ways, strict=True):
            self._set(node, turn := aimed(turn, way, out))
        if f"hand{side}" in body.parts:
            self._set_hand(side, aimed(palm, ways[-1], out) if self.stands else turn)

    def _set_hand(self, side: str, turn: np.ndarray) -> None:
        parts, out = self.body.parts, SIDES[side] * LEFT
        fingers = {finger: parts[finger + side] for finger in part_names.FINGERS if finger + side in parts}
        knuckles = self._rest[[nodes[0] for finger, nodes in fingers.items() if finger != "thumb"]]
        if len(knuckles) > 2:
            turn = aimed(turn, knuckles.mean(axis=0) - self._rest[parts[f"hand{side}"][0]], out)
            turn = rolled(turn, out, knuckles[0] - knuckles[-1], FORWARD)
        self._set(parts[f"hand{side}"][0], turn)
        for nodes in fingers.values():
            own = turn
            for node, following in itertools.pairwise(nodes):
                self._set(node, own := aimed(own, self._rest[following] - self._rest[node], out))
            if len(nodes) == 1 and (end := self.body.layout.end(nodes[0])) is not None:
                self._set(nodes[0], aimed(own, end - self._rest[nodes[0]], out))
