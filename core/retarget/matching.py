"""Choosing how the clips of one rig get on to another."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis.profile import UNCORRECTED, Corrections
from ..anim.clip import Clip
from ..anim.skeleton import OBJECT, Skeleton
from ..base.errors import BlendSpaceError, quoted
from ..maths import ground, quat
from .body import BodyParts, readings
from .bone_pairs import corrected
from .deform_skeleton import DeformingRig
from .disguised_copies import copy_scale, match_by_shape, rest_turns
from .same_skeleton import SkeletonCopy, bare_names, match_names
from .transfer import BodyTransfer, Placing

BoneMap = Mapping[str, str]  # By a source's bone, the target's that it drives, or "" for none.
SAME_SKELETON = 0.005  # The `misfit` up to which two rigs with the same names are one.


class MismatchError(BlendSpaceError):
    """Two skeletons that cannot take each other's clips."""


@dataclass(frozen=True, eq=False)
class Character:
    """One side of a retarget. The `clips` are its own, and show what it is. A target may have none."""

    label: str
    rig: Skeleton
    clips: Sequence[Clip] = ()
    corrections: Corrections = UNCORRECTED
    is_constrained: bool = False

    @cached_property
    def deforming(self) -> DeformingRig:
        return DeformingRig(self.rig, self.is_constrained)

    def plain(self, clip: Clip) -> Clip:
        """Return a clip of the rig as one of its body."""
        return self._plain.get(clip) or self.deforming.clip(clip)

    def bodies(self) -> Iterator[BodyParts]:
        """Yield the ways to read it, the likeliest first. Each is found once, when it is first needed."""
        yield from self._bodies
        for body in self._readings:
            self._bodies.append(body)
            yield body

    @cached_property
    def _plain(self) -> dict[Clip, Clip]:
        return {clip: self.deforming.clip(clip) for clip in self.clips}

    @cached_property
    def _bodies(self) -> list[BodyParts]:
        return []

    @cached_property
    def _readings(self) -> Iterator[BodyParts]:
        names, given = self.deforming.skeleton.names, self.corrections
        # On a control rig the user may have named controls, which are no part of its body.
        own = Corrections(
            given.root * (given.root in names),
            given.forward,
            given.feet * all(name in names for name in given.feet),
            given.hips * (given.hips in names),
        )
        return readings(self.deforming.skeleton, list(self._plain.values()), own)


@dataclass(frozen=True, eq=False)
class Match:
    way: SkeletonCopy | BodyTransfer
    pairs: dict[str, str]  # the whole bone map, without the bones that drive nothing
    parts: dict[str, str]  # by the source's bone, its part of the body, if that was looked for
    is_retargeted: bool = True  # or else the two are one skeleton


def match(source: Character, target: Character, bone_map: BoneMap) -> Match:
    """Return the way from `source` to `target`. The user's `bone_map` comes before what is found."""
    by_name = match_names(source.rig, target.rig)
    try:
        found = _match(source, target, by_name, {})
    except MismatchError:
        if not bone_map:
            raise
        return _corrected(source, target, by_name, bone_map)
    changes = {theirs: ours for theirs, ours in bone_map.items() if found.pairs.get(theirs, "") != ours}
    return _corrected(source, target, by_name, changes) if changes else found


def _corrected(source: Character, target: Character, by_name: np.ndarray | None, changes: BoneMap) -> Match:
    try:
        return _match(source, target, by_name, changes)
    except MismatchError:
        # With no legs to go by, a map can still say that two skeletons are one under other names.
        names = tuple(changes.get(name, name) or f"{name} " * bool(name) for name in source.rig.names)
        if (renamed := match_names(replace(source.rig, names=names), target.rig)) is None:
            raise
        return _copied(SkeletonCopy(source.rig, target.rig, renamed), source, target, None)


def _match(source: Character, target: Character, by_name: np.ndarray | None, changes: BoneMap) -> Match:
    copy = None if by_name is None or changes else SkeletonCopy(source.rig, target.rig, by_name)
    if copy and copy.misfit() < SAME_SKELETON:
        return _copied(copy, source, target, None, False)
    try:
        theirs, ours = _alike(source, target, by_name, changes)
    except MismatchError:
        if copy is None:
            raise
        return _copied(copy, source, target, None, False)
    in_body = [theirs.skeleton.names[node] for part, nodes in theirs.parts.items() if part != "root" for node in nodes]
    in_body.remove(theirs.skeleton.names[theirs.parts["hips"][0]])
    if copy and copy.misfit(in_body) < 2 * SAME_SKELETON:  # Only helpers lie elsewhere.
        return _copied(copy, source, target, theirs, False)
    is_plain = source.deforming.skeleton is source.rig and target.deforming.skeleton is target.rig
    if is_plain and not changes and (disguise := _in_disguise(theirs, ours, by_name)):
        return _copied(disguise, source, target, theirs)
    way = BodyTransfer(theirs, ours, _nodes(theirs, ours, changes, target.label))
    names, our_names = theirs.skeleton.names, ours.skeleton.names
    # Where a bone drives several, the map shows the one that is most like it.
    drives = sorted(
        way.drives.items(),
        key=lambda pair: (way.target.part_of(pair[0]) == way.source.part_of(pair[1].nearest), abs(pair[1].share - 0.5)),
    )
    pairs = {names[drive.nearest]: our_names[node] for node, drive in drives}
    if "root" in way.source.parts and "root" in way.target.parts:
        pairs[names[way.source.parts["root"][0]]] = our_names[way.target.parts["root"][0]]
    pairs |= changes
    return Match(way, {name: pairs[name] for name in names if pairs.get(name)}, _parts(way.source))


def _alike(
    source: Character, target: Character, by_name: np.ndarray | None, changes: BoneMap
) -> tuple[BodyParts, BodyParts]:
    """Return the two bodies, read so that they have the same legs."""
    for theirs in source.bodies():
        for ours in target.bodies():
            ours = _as_named(theirs, ours) if by_name is not None else ours
            if theirs.legs and theirs.legs == ours.legs:
                return theirs, ours
    theirs, ours = next(source.bodies()), next(target.bodies())
    if changes:  # The user knows what a horse is to do with a person's walk.
        as_paired = corrected(theirs, ours, _nodes(theirs, ours, changes, target.label))
        if len(set(as_paired[0].legs) & set(as_paired[1].legs)) > 1:
            return theirs, ours
    start = f'"{source.label}" does not match "{target.label}"'
    if theirs.legs and ours.legs:
        raise MismatchError(
            f"{start}: it has {len(theirs.legs)} legs, not {len(ours.legs)}. Use clips of a like creature."
        )
    if theirs.legs:
        raise MismatchError(
            f"{start}, on which no legs were found. Pick its feet in the Rig panel, or give a bone map."
        )
    known = set(bare_names(target.rig.names))
    others = [name for name in bare_names(source.rig.names) if name not in known]
    differs = f"the rig has no {quoted(others, 2)}" if others else "its bones hang in another order"
    raise MismatchError(f"{start}: {differs}, and no legs were found to go by. Give a bone map.")


def _as_named(theirs: BodyParts, ours: BodyParts) -> BodyParts:
    """Return `ours` with the parts of a body that has the same bones."""
    nodes = {name: node for node, name in enumerate(bare_names(ours.skeleton.names))}
    names = bare_names(theirs.skeleton.names)
    parts = {part: tuple(nodes[names[n]] for n in own if names[n] in nodes) for part, own in theirs.parts.items()}
    if not parts["hips"] or not ours.skeleton.location_axes[parts["hips"][0]].any():
        return ours
    return replace(ours, parts={part: own for part, own in parts.items() if own})


def _in_disguise(theirs: BodyParts, ours: BodyParts, by_name: np.ndarray | None) -> SkeletonCopy | None:
    source, target = theirs.skeleton, ours.skeleton
    sources = match_by_shape(theirs, ours) if by_name is None else by_name
    scale = None if sources is None else copy_scale(theirs, target, sources)
    if sources is None or scale is None:
        return None
    placing = Placing(theirs, ours, scale)
    start, end = (
        np.array([*at[:2], _floor(body), at[3]]) for at, body in ((placing.start, theirs), (placing.end, ours))
    )
    move = ground.to_matrix(end) @ np.diag([scale, scale, scale, 1.0]) @ np.linalg.inv(ground.to_matrix(start))
    turns = quat.to_matrix(quat.inverse(rest_turns(theirs, target, sources, scale, placing.yaw)))
    axes = np.linalg.inv(source.rest_world[sources, :3, :3]) @ turns @ target.rest_world[:, :3, :3]
    return SkeletonCopy(source, target, sources, (move, axes))


def _floor(body: BodyParts) -> float:
    """A rest pose alone does not show the floor if it is in the air."""
    return body.profile.floor if body.layout.clips else min(body.profile.floor, float(body.layout.rest[OBJECT, 2]))


def _nodes(theirs: BodyParts, ours: BodyParts, changes: BoneMap, label: str) -> dict[int, int | None]:
    for body, names in ((theirs, [name for name, bone in changes.items() if bone]), (ours, changes.values())):
        if control := next((name for name in names if name and name not in body.skeleton.names), None):
            raise BlendSpaceError(
                f'The bone map of "{label}" pairs "{control}", which is a control. Pair the bones that move the skin: '
                "their controls follow."
            )
    known = theirs.skeleton.names
    return {known.index(a): ours.skeleton.index(b) if b else None for a, b in changes.items() if a in known}


def _copied(
    copy: SkeletonCopy, source: Character, target: Character, body: BodyParts | None, is_other: bool = True
) -> Match:
    paired = itertools.islice(zip(copy.sources.tolist(), target.rig.names, strict=True), 1, None)
    pairs = {source.rig.names[origin]: name for origin, name in sorted(paired) if origin > 0}
    return Match(copy, pairs, _parts(body) if body else {}, is_other)


def _parts(body: BodyParts) -> dict[str, str]:
    return {body.skeleton.names[node]: part for part, nodes in body.parts.items() for node in nodes}
