"""All that a space learns from its clips, before any axis is involved. It is the slow part, and is reused."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..analysis.axes import DIRECTIONS, TURNS
from ..analysis.contacts import find_contacts, heights_over_ground
from ..analysis.cycles.loop_ends import with_closing_frames
from ..analysis.cycles.stride_path import as_cycle
from ..analysis.cycles.strides import STRAIGHT
from ..analysis.finding import find_profile
from ..analysis.in_place import with_stride
from ..analysis.profile import Foot, RigProfile, foot_points
from ..analysis.root_motion import RootMotion, home
from ..anim.apply_root_motion import remove_travel
from ..anim.clip import Clip
from ..anim.root_bones import find_carriers
from ..anim.skeleton import OBJECT
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..maths.euler import wrap
from ..maths.ground import UP, YAW
from ..modifiers.leg_ik import leg_reach
from .analyzed_clip import AnalyzedClip
from .derived_clips import reversed_example
from .markers import game_events, spans_by_name, starts_of, sync_markers
from .mirror import Mirror
from .spec import BlendSpaceSpec, Example


def clip_set_key(spec: BlendSpaceSpec) -> Hashable:
    """Return a value that is equal for specs that can share a clip set."""
    examples = tuple((example.name, *motion_key(example)) for example in spec.examples)
    return examples, spec.corrections, spec.loop, _keeps(spec)


def motion_key(example: Example) -> tuple[Hashable, ...]:
    """Return a value that is equal for examples whose clips play alike."""
    return tuple(value for name, value in vars(example).items() if name not in ("name", "manual", "extrapolation"))


class ClipSet:
    def __init__(self, spec: BlendSpaceSpec) -> None:
        self.key = clip_set_key(spec)
        clips = [example.clip for example in spec.examples]
        self.skeleton = clips[0].skeleton
        self.profile = find_profile(clips, spec.corrections)
        self.feet = self.profile.feet
        # For each foot, a (nodes,) mask of its leg.
        self.legs: list[Any] = [self.skeleton.lineage[:, foot.tops].any(axis=1) for foot in self.feet]
        authored = [spec.loop and not example.close_loop for example in spec.examples]
        self._clips, found = with_closing_frames(self.profile, clips, authored)
        self.examples = [_with_clip(*pair) for pair in zip(spec.examples, self._clips, strict=True)]
        self._travels = [self._settled(spec, *pair) for pair in zip(self.examples, found, strict=True)]
        self._level_floors()
        anchors = Counter(sorted(travel.anchor for travel in found))
        # A root bone that any clip uses is where an engine will look for the travel.
        self.anchor = max(anchors, key=lambda node: (node in self.profile.roots, anchors[node]))
        self.home = home(self.profile, self.anchor)
        self._carriers: dict[int, list[int]] = {}
        starts = _starts(self.profile, self.examples, self._travels, self.home)
        analyzed_clips = [self._analyzed(spec, *row) for row in zip(self.examples, self._travels, starts, strict=True)]
        self._plain = analyzed_clips
        self.clips = [self._as_played(*pair) for pair in zip(spec.examples, analyzed_clips, strict=True)]

    def anchor_for(self, place: str) -> int:
        """Return the node that carries the travel of a bake that wants it on the "root", "hips" or "object"."""
        profile, skeleton = self.profile, self.skeleton
        if place == "root" and not profile.roots:
            raise BlendSpaceError(
                "This rig has no root bone. Use Add Root Bone, or --add-root, to make a copy that has."
            )
        if place == "hips" and self.anchor != profile.hips:
            beside = skeleton.follows & np.isin(skeleton.parents, skeleton.ancestors(profile.hips))
            if beside.any() or not skeleton.location_axes[profile.hips].any():
                raise BlendSpaceError(
                    f'"{skeleton.names[profile.hips]}" cannot carry this rig away from its root: it is connected, or '
                    "controls are constrained to the root. Put the root motion on the root or the object."
                )
        root = self.anchor if self.anchor in profile.roots else (OBJECT, *profile.roots)[-1]
        return {"": self.anchor, "root": root, "hips": profile.hips, "object": OBJECT}[place]

    def carriers(self, anchor: int) -> list[int]:
        if anchor not in self._carriers:
            evidence = [
                (clip, travel.path)
                for clip, travel in zip(self._clips, self._travels, strict=True)
                if travel.anchor == anchor and travel.motion != "in_place"
            ]
            self._carriers[anchor] = find_carriers(self.skeleton, anchor, evidence)
        return self._carriers[anchor]

    def unmirrored(self, index: int) -> AnalyzedClip:
        return self._plain[index]

    def source_feet(self, index: int) -> Sequence[int]:
        """Return, for each foot of an example as it plays, the foot of its action."""
        return self._mirror.feet if self.examples[index].mirror else range(len(self.feet))

    def _as_played(self, example: Example, clip: AnalyzedClip) -> AnalyzedClip:
        clip = self._mirror.of(clip) if example.mirror else clip
        return reversed_example(clip) if example.reverse else clip

    @cached_property
    def foot_places(self) -> np.ndarray:
        """(feet, 3) where each toe usually is: forward, left and up from the root."""
        return np.mean([clip.toes.mean(axis=0) for clip in self.clips], axis=0)

    @cached_property
    def _mirror(self) -> Mirror:
        return Mirror(self.profile, self.feet, self._plain)

    def _settled(self, spec: BlendSpaceSpec, example: Example, travel: RootMotion) -> RootMotion:
        if example.close_loop and len(example.clip) > 2:
            travel = as_cycle(self.profile, example.clip, travel, *_keeps(spec)[:2])
        return with_stride(self.profile, example.clip, travel) if example.travel_from_feet else travel

    def _level_floors(self) -> None:
        """Bring strides that were cut from higher ground down to the floor of the others."""
        cut = [
            (e.clip, t.path) for e, t in zip(self.examples, self._travels, strict=True) if e.close_loop and self.feet
        ]
        floors = [_lowest_toe(self.profile, clip, path) for clip, path in cut]
        for (_, path), floor in zip(cut, floors, strict=True):
            if floor - min(floors) > 0.05 * self.skeleton.size:
                path[:, UP] += floor - min(floors)

    def _analyzed(self, spec: BlendSpaceSpec, example: Example, travel: RootMotion, start: np.ndarray) -> AnalyzedClip:
        clip, size = example.clip, self.profile.size
        stands_at = home(self.profile, travel.anchor)
        toes = ground.seen_from(travel.path[:, None], foot_points(self.feet, clip.world))
        toes[..., 2] += stands_at[2] - self.home[2]
        steps = travel.steps
        if example.close_loop and not _keeps(spec)[2] and abs(steps[:, YAW].sum()) < STRAIGHT * clip.duration:
            steps[:, YAW] -= steps[:, YAW].mean()
        analyzed = AnalyzedClip(
            name=example.name,
            duration=clip.duration / example.playback_scale,
            travel=travel,
            steps=steps,
            pose=remove_travel(clip, travel.anchor, self.carriers(travel.anchor), travel.path, stands_at),
            keyed=clip.keyed,
            curves=clip.curves,
            start=start,
            toes=toes,
            floor=heights_over_ground(toes, travel.steps.sum(axis=0)).min(axis=0),
            reach=leg_reach(self.feet, self.skeleton, clip.pose) if self.feet else np.empty(0),
            contacts=(),
            markers={},
            cyclic=spec.loop and (travel.closes or travel.is_rough_cycle(clip)) and len(clip) > 2,
            cut=example.close_loop,
            keeps_look=not (example.close_loop or example.own_contacts or travel.stands),
        )
        if example.close_loop and len(clip) > 2:
            analyzed = analyzed.closed(smoothly=True)
        played = analyzed.looped if analyzed.cyclic else analyzed
        rate = (len(clip) - 1) / clip.duration if clip.duration else 0.0
        contacts = find_contacts(played.toes, ground.from_steps(played.steps, np.zeros(4)), rate, size, analyzed.cyclic)

        spans = spans_by_name(sync_markers(example, self.profile), example, analyzed.cyclic)
        if example.own_contacts:
            contacts = [spans.pop(self._marked(foot, spans), []) for foot in self.feet]
        events = starts_of(spans_by_name(game_events(example), example, analyzed.cyclic))
        return replace(analyzed, contacts=tuple(contacts), markers=starts_of(spans), events=events)

    def _marked(self, foot: Foot, names: Collection[str]) -> str:
        """Return the one of the markers' `names` that stands for a foot: its own, or that of a bone of its leg."""
        own = np.flatnonzero(self.skeleton.lineage[:, list(foot.leg)].any(axis=1))
        return next((name for name in (foot.name, *(self.skeleton.names[n] for n in own)) if name in names), "")


def _keeps(spec: BlendSpaceSpec) -> tuple[bool, bool, bool]:
    """Return whether strides cut from takes keep their slope, direction and turn. Without its axis, each is drift."""
    names = {axis.name for axis in spec.axes}
    return "slope" in names, bool(names & DIRECTIONS), bool(names & TURNS)


def _with_clip(example: Example, clip: Clip) -> Example:
    first, last = example.frames
    if clip is example.clip:
        return example
    rate = (last - first) / example.clip.duration
    return replace(
        example, clip=clip, frames=(first + rate * clip.skipped, first + rate * (clip.skipped + clip.duration))
    )


def _starts(
    profile: RigProfile, examples: Sequence[Example], travels: Sequence[RootMotion], at_home: np.ndarray
) -> np.ndarray:
    """Return (examples, 4) starts. Clips that agree keep theirs; takes from all over a room start at home."""
    starts = np.array([at_home if e.close_loop else t.path[0] for e, t in zip(examples, travels, strict=True)])
    # Where the object is the hips, a run starts lower than a walk, on the same floor.
    floors = starts[:, UP] + [_lowest_toe(profile, e.clip, t.path) for e, t in zip(examples, travels, strict=True)]
    lowest = int(starts[:, UP].argmin())
    for row, reference in ((0, starts[0].copy()), (lowest, np.array([*at_home[:2], starts[lowest, UP], at_home[YAW]]))):
        starts[:, YAW] = reference[YAW] + wrap(starts[:, YAW] - reference[YAW])
        near = np.linalg.norm((starts - reference)[:, :2], axis=1) < 0.25 * profile.skeleton.size
        level = np.abs([starts[:, UP] - reference[UP], floors - floors[row]]).min(axis=0) < 0.05 * profile.skeleton.size
        near &= np.abs(starts[:, YAW] - reference[YAW]) < np.radians(20)
        if (near & level).all():
            break
    settled = np.where((near & level)[:, None], starts, reference)
    settled[level, UP] = starts[level, UP]
    return settled


def _lowest_toe(profile: RigProfile, clip: Clip, path: np.ndarray) -> float:
    """Return its least height over the (frames, 4) `path`, or 0 if there are no feet."""
    return float((foot_points(profile.feet, clip.world)[..., 2].T - path[:, UP]).min()) if profile.feet else 0.0
