"""What a plan's feet do, as the blend of what its clips' feet do."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..analysis.contacts import depth_graph, heights_over_ground, runs
from ..anim.pose import Pose, interpolate
from ..maths import ground, quat
from ..maths.ground import UP, YAW
from ..maths.matrices import inverted
from ..maths.smoothing import ease
from ..modifiers import toe_hold
from ..modifiers.body_tops import body_tops
from ..modifiers.foot_lock import FootTargets
from ..modifiers.leg_ik import Legs, keyed_by_ik
from ..modifiers.lock_intervals import lock_intervals
from ..modifiers.posture import Trunk
from ..modifiers.warp import warp_footprints
from .analyzed_clip import AnalyzedClip
from .authored_slide import authored_slip
from .clip_set import ClipSet
from .derived_clips import standing
from .mixing import WeightedClip, WeightedClips
from .plan import BlendPlan, PlanBatch

_MOST_BOB_GAIN = 2.5  # Where bobs cancel outright, what is left has no timing worth keeping.
IDLE_DUTY = 0.8  # A loop on the spot whose feet are down for more of it than this is an idle.
_PLAIN = 0.03  # Body sizes of slip that anyone would see.
_WALKING = 0.2  # The weight of a gait from which an idle's own steps are left out: they would be at the wrong time.
_OUTWEIGHS = 0.7  # The weight from which a clip starts to keep its own slide. A more even mix has no one's look.
_SOFT_KNEE, _WARPED = 0.005, 0.2  # Of its reach that a leg keeps in hand, lest it snap, from that much of a warp.
_LEVEL_FROM = 0.4  # The extent of a warp from which planted toes are held level.
_UNLIKE = 0.06  # The same, for the mean part of a stride by which the clips' stances differ in length.
_ROOM = 0.12  # Of what a leg has left to stretch: the most that its toe is lowered, or the hips would lose their bob.
_AIRBORNE = 0.05  # Body sizes over the ground at which a warped foot may fall short, before the hips sink for it.
_LEAST_PACE = 0.4  # Strides a second. A foot is not placed for a turn that is any farther off.
_SHORTEST_STEP, _FIRM = 0.2, 0.04  # Seconds in which a foot can get anywhere; strides into a contact when it bears.
_BLOCK = 256  # Frames of a shot that are blended together, from just the clips that play in them.
# Foot curves are (frames, feet) records. Places are metres forward, left and up from the root.
CURVES = np.dtype(
    [
        ("toe", float, 3),  # its height is over the clip's own ground
        ("middle", float, 2),  # its mean over the clip
        ("fidget", float, 3),  # how far an idle has moved it from where it usually stands
        ("grip", float, 3),  # see `FootTargets`, as for slip, floor and reach
        ("slip", float, 2),
        ("pivot", float, 3),  # where the toe would be with its ankle at its hip
        ("span", float),  # from hip to ankle
        ("incline", float, 2),  # of the clip's own ground
        ("bob", float, 2),  # the hips' rise and fall, twice a stride, as a turning vector: their height is its x
        ("bob_size", float),
        ("stride", float),  # how far the toe would go in a stride at its top speed
        ("lead", float),  # strides that it is ahead of where it is at mid-stance
        ("gap", float),  # the most that it gets ahead of the foot beside it
        ("height", float),  # of the hip joints over the toes' floor
        ("pitch", float),  # radians by which the head is ahead of the hips
        ("idle", float),  # 1 for a clip that stands
        *(
            (name, float) for name in ("floor", "reach", "depth", "duty", "lifted", "pace", "unlike")
        ),  # see `FootCurves._mixed`
    ]
)


class _Analysis(NamedTuple):
    curves: np.ndarray  # (frames, feet) `CURVES`
    depths: list[tuple[np.ndarray, np.ndarray]]  # for each foot, frames and how many strides inside a contact they are
    say: np.ndarray  # (feet,) how much it counts in when they are down
    stride: float  # frames


class FootCurves:
    def __init__(self, clip_set: ClipSet) -> None:
        self.clip_set = clip_set
        self.can_lock = any(not foot.obstacle for foot in clip_set.feet)
        self._analyses: WeakKeyDictionary[AnalyzedClip, _Analysis] = WeakKeyDictionary()

    def keyed(self) -> np.ndarray:
        """Return the (nodes, 3) mask of what the foot lock may change."""
        return keyed_by_ik(self.clip_set.profile, self.clip_set.feet)

    def fits_in(self, mask: np.ndarray) -> bool:
        """Return whether a (nodes,) joint mask has all the bones that the lock needs. A prop can be left behind."""
        profile, needed = self.clip_set.profile, self.keyed()
        legs = profile.skeleton.lineage[[foot.tops[0] for foot in profile.feet]]
        needed[[top for top in body_tops(profile)[1:] if not legs[:, top].any()]] = False
        return not needed[~mask].any()

    def slipping(self) -> list[str]:
        """Return the names of the examples whose feet plainly slide as they were keyed."""
        clips, least = [clip for clip in self.clip_set.clips if clip.keeps_look], _PLAIN * self.clip_set.profile.size
        slips = {clip.name: self._analysis(clip.looped).curves["slip"] for clip in clips}
        return [name for name, slip in slips.items() if np.abs(slip).max(initial=0.0) > least]

    def curves(self, plan: BlendPlan) -> np.ndarray:
        """Return the plan's (frames, feet) `CURVES`. Those of a cycle go on for three laps: see `BlendPlan.rows`."""
        if plan.kind == "shot":
            blocks = np.array_split(np.arange(len(plan)), max(len(plan) // _BLOCK, 1))
            curves = np.concatenate([self._mixed(plan.parts_at(frames)) for frames in blocks])
            if plan.planted is not None:
                down = _without_short_steps(curves["depth"] > _FIRM, plan.planted, round(_SHORTEST_STEP * plan.fps))
                curves["depth"][down], curves["lifted"][down] = 0.5, 0.0
            return curves
        return plan.unrolled(self._mixed(plan.parts))

    @cached_property
    def trunk(self) -> Trunk:
        clips = self.clip_set.clips
        gait = max(clips, key=lambda clip: (not clip.travel.stands, clip.duties.mean(), clip.name))
        keyed = np.any([clip.keyed for clip in clips], axis=0)
        return Trunk(
            self.clip_set.profile, gait.pose, standing(self.clip_set, gait).pose, self.clip_set.home[YAW], keyed
        )

    @cached_property
    def _least_pitch(self) -> float:
        """That of the most upright clip, which is the character's own."""
        return min(_pitch(self.clip_set, clip.pose[:: 1 + len(clip.pose) // 4]) for clip in self.clip_set.clips)

    @cached_property
    def _idle_stance(self) -> np.ndarray:
        """The (2,) `_stance` of the tallest idle. Without one, no gait is any lower or farther forward."""
        idles = (_stance(self._analysis(clip).curves)[0] for clip in self.clip_set.clips if clip.travel.stands)
        return max(idles, key=lambda stance: stance[1], default=np.full(2, -np.inf))

    def free_targets(self, plan: BlendPlan) -> FootTargets:
        """Return the `targets` of one plan."""
        return self.targets(PlanBatch([plan]), self.curves(plan))

    def targets(self, batch: PlanBatch, curves: np.ndarray) -> FootTargets:
        """Return the targets, still to be planted, of plans with those `curves`.

        They are the mean of the clips' toes. Mixed joint angles miss that: a leg swings in an arc, so between a stride
        and a stand the toe dips through the floor.
        """
        root, toes, size = batch.root, curves["toe"], self.clip_set.profile.size
        fps, top_speed = batch.lead.fps, curves["stride"] * curves["pace"]
        toes = toes - curves["fidget"] * ease((1 - curves["idle"][..., None]) / _WALKING)
        if (scale := batch.stride_scale) is not None:
            middle = np.dstack([curves["middle"], curves["floor"]])
            toes, top_speed = middle + scale[:, None] * (toes - middle), top_speed * scale[:, :1]
        posture = None
        if batch.warp:
            stance = curves["duty"] / np.maximum(curves["pace"] * fps, _LEAST_PACE)
            lead = curves["lead"] / np.maximum(curves["pace"] * fps, _LEAST_PACE)
            gaps = curves["gap"] * (1.0 if scale is None else scale[:, :1])
            toes, posture = warp_footprints(
                toes,
                warp=batch.warp,
                trunk=self.trunk,
                middles=curves["middle"],
                lead=lead,
                stance=stance,
                gaps=gaps,
                floor=curves["floor"].mean(axis=1),
                height=curves["height"][:, 0],
                crouch=np.maximum(self._idle_stance - _stance(curves), 0.0),
                pitch=np.maximum(curves["pitch"][:, 0] - self._least_pitch, 0.0),
            )
        world = ground.placed_at(root[:, None] * (1, 1, 0, 1), toes)
        # A walk is highest over the standing foot, where a run is lowest, so their bobs cancel. Like root steps, they
        # are mixed with size apart from timing. A straight leg has no room to rise, so the dips are deepened instead.
        bob, own_size = curves["bob"][:, 0], curves["bob_size"][:, 0]
        left = np.hypot(*bob.T)
        gain = np.minimum(np.maximum(own_size / (left + 1e-30), 1.0), _MOST_BOB_GAIN)
        intervals = lock_intervals(
            world, curves["depth"], curves["duty"], curves["lifted"], top_speed, size, batch.segments
        )
        # A run has left the ground while a walk still stands on it, and a warp hurries what a planted toe does.
        warped = ease(batch.warp.extent / _LEVEL_FROM)[:, None] if batch.warp else np.zeros((len(toes), 1))
        over = toes[..., UP] - curves["floor"]
        if (levelling := np.maximum(warped, ease(curves["unlike"] / _UNLIKE))).any():
            room = np.where(curves["reach"] > 0, _ROOM * (curves["reach"] - curves["span"]), np.inf)
            moves = toe_hold.levelling(over, intervals, fps, size, batch.segments)
            toes[..., UP] += levelling * np.maximum(moves, -np.maximum(room, 0.0))
        return FootTargets(
            root=root,
            toes=toes,
            intervals=intervals,
            footprints=toe_hold.footprints(world[..., :2], intervals, self._strain(curves)),
            farthest=np.full(len(intervals), toe_hold.FARTHEST * size),
            slip=curves["slip"] * (1 - warped[..., None]),
            floor=curves["floor"],
            changing=batch.changing,
            grips=curves["grip"],
            reach=curves["reach"] * (1 - _SOFT_KNEE * np.maximum(ease(warped / _WARPED), levelling / 2)),
            lift=(gain - 1) * (bob[:, 0] - left),
            segments=batch.segments,
            posture=posture,
            slack=warped * ease(over / (_AIRBORNE * size)) * ease(-curves["depth"] / _UNLIKE) if batch.warp else None,
        )

    def _strain(self, curves: np.ndarray) -> np.ndarray:
        return toe_hold.strain(curves["reach"], curves["span"], self.clip_set.profile.size)

    def _mixed(self, parts: WeightedClips) -> np.ndarray:
        analyses = [self._analysis(part.clip) for part in parts]
        tables = [analysis.curves[..., None].view(float) for analysis in analyses]
        sampled = parts.sample(tables)
        own = sampled.view(CURVES)[..., 0]  # (parts, frames, feet)
        for foot, leg in parts.legs.items():
            bob = own["bob"][:, :, foot].copy()  # The hips keep the body's time.
            sampled[:, :, foot] = leg.sample([table[:, foot] for table in tables])
            own["bob"][:, :, foot] = bob
        if parts.directions is not None:
            _turn(own, parts.directions[..., None])
        curves = np.ascontiguousarray(quat.weighted(parts.weights, sampled)).view(CURVES)[..., 0]
        curves["slip"] = quat.weighted(ease((parts.weights - _OUTWEIGHS) / (1 - _OUTWEIGHS)), own["slip"])

        # A floor and a leg's length must not be extrapolated.
        weights = parts.weights.reshape(len(parts), -1)
        pull, firsts = np.maximum(weights, 0.0), own[:, 0]
        pull = (pull / pull.sum(axis=0)).T
        curves["floor"], curves["reach"] = pull @ firsts["floor"], pull @ firsts["reach"]

        # The clips vote on when a foot is down. Where the mean depth is zero lies between their own touchdowns.
        times = [parts.legs.get(foot, parts).laps[1] for foot in range(curves.shape[1])]
        depths = np.array(
            [
                [np.interp(at[row], *own) for at, own in zip(times, a.depths, strict=True)]
                for row, a in enumerate(analyses)
            ]
        ).swapaxes(1, 2)  # (parts, frames, feet)
        votes = np.abs(weights)[..., None] * np.array([analysis.say for analysis in analyses])[:, None]
        votes /= votes.sum(axis=0)
        frames = np.array([part.frames / analysis.stride for part, analysis in zip(parts, analyses, strict=True)])
        paces = np.abs(frames[:, 1:] - frames[:, :-1])[..., None]  # strides a frame
        paces = np.concatenate([paces, paces[:, -1:] if paces.size else np.zeros((len(parts), 1, 1))], axis=1)
        curves["depth"] = (votes * np.minimum(np.maximum(depths, -0.5), 0.5)).sum(axis=0)
        curves["duty"] = (votes * firsts["duty"][:, None]).sum(axis=0)
        curves["unlike"] = (votes * np.abs(firsts["duty"][:, None] - curves["duty"])).sum(axis=0)
        curves["lead"] = (votes * own["lead"]).sum(axis=0)
        curves["pace"] = (votes * paces).sum(axis=0)
        lifted = np.minimum(np.maximum(0.5 - depths / (paces + 1e-30), 0.0), 1.0)  # It rises over one frame.
        curves["lifted"] = (votes * lifted * (firsts["duty"][:, None] > 0)).sum(axis=0)
        return curves

    def _analysis(self, clip: AnalyzedClip) -> _Analysis:
        if clip not in self._analyses:
            self._analyses[clip] = analysis = _analysed(self.clip_set, clip)
            if clip.keeps_look and clip.cyclic and self.can_lock:
                fps = len(clip.steps) / clip.duration
                alone = BlendPlan.of(
                    [WeightedClip(clip, 1.0, np.arange(len(clip.pose), dtype=float))], clip.steps, True, fps
                )
                curves = self.curves(alone)
                analysis.curves["slip"] = authored_slip(
                    self.clip_set, clip, self.targets(PlanBatch([alone]), curves), self._strain(curves)
                )
        return self._analyses[clip]


def _without_short_steps(down: np.ndarray, planted: np.ndarray, fewest: int) -> np.ndarray:
    """Return (frames, feet): the (frames,) `planted`, and any swing beside them of under `fewest` frames."""
    forced, near = planted[:, None].repeat(down.shape[1], axis=1), np.convolve(planted, np.ones(3), "same") > 0
    for foot, up in enumerate((~down & ~forced).T):
        for first, last in runs(up).tolist():
            forced[first : last + 1, foot] = last - first < fewest and near[first : last + 1].any()
    return forced


def _turn(curves: np.ndarray, angles: np.ndarray) -> None:
    """Turn the steps in (parts, frames, feet) `curves`, each about its own middle."""
    curves["toe"][..., :2] = curves["middle"] + ground.rotated(curves["toe"][..., :2] - curves["middle"], angles)
    for name in ("slip", "incline"):
        curves[name] = ground.rotated(curves[name], angles)


def _stance(curves: np.ndarray) -> np.ndarray:
    """Return (frames, 2) how far ahead of the root the toes usually are, and how high the hip joints."""
    return np.column_stack([curves["middle"][..., 0].mean(axis=1), curves["height"][:, 0]])


def _pitch(clip_set: ClipSet, pose: Pose) -> float:
    hips, head = clip_set.skeleton.world(pose, [clip_set.profile.hips, clip_set.profile.head])[..., :3, 3].mean(axis=0)
    forward, _, up = ground.seen_from(np.append(hips, clip_set.home[YAW]), head)
    return float(np.arctan2(forward, up))


def _analysed(clip_set: ClipSet, clip: AnalyzedClip) -> _Analysis:
    curves, last = np.zeros(clip.toes.shape[:2], CURVES), len(clip.steps)
    steps = clip.cyclic and not clip.travel.stands
    stride, legs = max(last, 1) / clip.strides, Legs.of(clip_set.skeleton, clip_set.feet, clip.pose)
    heights = clip_set.skeleton.world(clip.pose, [clip_set.profile.hips])[:, 0, 2, 3]

    curves["toe"], curves["middle"] = clip.toes, clip.toes[..., :2].mean(axis=0)
    curves["toe"][..., UP] = heights_over_ground(clip.toes, clip.covered[-1])
    curves["incline"] = -heights_over_ground(np.eye(3)[:2], clip.covered[-1])
    curves["pivot"] = curves["toe"] - ground.seen_from(clip_set.home * (0, 0, 0, 1), legs.hip_to_ankle)
    curves["span"], curves["reach"], curves["floor"] = legs.spans, clip.reach, clip.floor
    curves["idle"] = clip.travel.stands
    for index, foot in enumerate(clip_set.feet):
        if foot.joints and foot.holder == foot.node:
            curves["grip"][:, index] = foot.point
        else:  # Constraints decide where the toe is.
            away = ground.placed_at(clip_set.home, clip.toes[:, index]) - legs.holders[:, index, :3, 3]
            curves["grip"][:, index] = (inverted(legs.holders[:, index, :3, :3]) @ away[..., None])[..., 0]
    if clip_set.feet:
        tops = legs.joints[:, :, 0, 2, 3] if all(foot.joints for foot in clip_set.feet) else heights
        curves["pitch"] = _pitch(clip_set, clip.pose[:: 1 + last // 4])
        curves["height"] = tops.mean() - clip_set.home[UP] - clip.floor.mean()
    if clip.cyclic and clip.travel.stands and clip.duties.mean() > IDLE_DUTY:
        curves["fidget"] = curves["toe"] - np.median(curves["toe"], axis=0)
    if steps:
        turns = np.exp(4j * np.pi * np.arange(last + 1) / stride)
        bob = 2 / last * np.vdot(turns[:-1], heights[:-1] - heights[:-1].mean())
        curves["bob"], curves["bob_size"] = ground.as_vectors(bob * turns)[:, None], abs(bob)
        world = ground.placed_at(ground.from_steps(clip.steps, np.zeros(4))[:, None], clip.toes)
        curves["stride"] = np.linalg.norm(np.diff(world[..., :2], axis=0), axis=-1).max(axis=0) * stride
        curves["duty"] = clip.duties
        covered = ground.as_complex(clip.covered[-1]) / clip.strides
        if clip_set.feet and abs(covered) > _PLAIN * clip_set.profile.size:
            along = (ground.as_complex(clip.toes) / covered).real
            curves["lead"] = np.clip(along - interpolate(along, clip.mid_stances).diagonal(), -0.5, 0.5)
            middles = ground.as_complex(curves["middle"][0] - curves["middle"][0].mean(axis=0))
            beside = along[:, (np.abs(middles - middles.conj()[:, None]) + 1e9 * np.eye(len(middles))).argmin(axis=1)]
            curves["gap"] = np.abs(along - beside).max(axis=0) * abs(covered)

    graphs = [depth_graph(spans, last, clip.cyclic) for spans in clip.contacts]
    never_lifts = np.array([depths[0] == np.inf for _, depths in graphs], bool)
    # An idle's feet say next to nothing of when a slow walk lifts them, and nor does a foot that never lifts. In a
    # gait, such a foot is dragged along.
    say = np.where(never_lifts, 1e-6, 1.0) * (1e-9 if clip.travel.stands else 1.0)
    always = -1.0 if steps else 1.0
    depths = [(frames, np.nan_to_num(inside / stride, posinf=always, neginf=-1.0)) for frames, inside in graphs]
    return _Analysis(curves, depths, say, stride)
