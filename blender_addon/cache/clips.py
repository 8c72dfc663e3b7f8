"""The clips of one space, each read again only when its fingerprint, or that of the rig, has changed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Action, Armature, Collection, Mesh, Object

from ...core.anim.clip import Clip
from ...core.anim.skeleton import OBJECT, Skeleton
from ...core.base.progress import Progress
from ..adapter.curve_arrays import CurveReader, curve_reader
from ..adapter.reading import Source, gait_sources, read_clips
from ..adapter.rig import needs_blender, read_skeleton, scene_of
from ..adapter.shape_keys import curves_with
from ..adapter.skin import read_skin
from ..properties import settings
from . import fingerprints, revisions, saved_pose
from .snapshot import ClipKey

_SKIN = (Mesh, Collection)  # A mesh that is added or removed changes its collection.


@dataclass
class ClipCache:
    clips: dict[ClipKey, Clip] = field(default_factory=dict)
    checked: int = revisions.NEVER
    actions: set[int] = field(default_factory=set)  # the `session_uid`s of those that were last asked for, or read
    _fingerprints: dict[ClipKey, int] = field(default_factory=dict)
    _rig: int = 0  # its fingerprint
    _constraints: int | None = None  # their fingerprint, if all the clips were read with it
    _placement: Sequence[object] = ()  # the object's location, rotation and scale
    _gaits: dict[ClipKey, int] = field(default_factory=dict)  # the fingerprints of those that every clip comes with

    def is_dirty(self, rig: Object) -> bool:
        return self._has_changed(rig.session_uid, Armature, *_SKIN, *self.actions)

    def has_dirty_action(self) -> bool:
        return self._has_changed(*self.actions)

    def doubt(self, rig: Object) -> None:
        """Have `update` take every fingerprint, since a script's edits may go unannounced."""
        self.checked = revisions.NEVER
        if needs_blender(rig) and (self._constraints is None or self._constraints != fingerprints.of_constraints(rig)):
            self.clips = {}

    def update(
        self, rig: Object, sources: dict[ClipKey, Source], driven: Iterable[bool], progress: Progress | None
    ) -> bool:
        """Read those of `sources` that are missing or stale, and return whether there were any.

        `driven` says which of the object's three transforms the space sets, so that they are no part of its rest.
        """

        def read(keys: Sequence[ClipKey]) -> dict[ClipKey, Clip]:
            # The preview may have moved the object since its skeleton was read.
            as_read = None if settings(rig).saved_pose else skeleton
            with saved_pose.as_the_user_left_it(rig):
                clips = read_clips(rig, [sources[key] for key in keys], progress, curves, as_read)
            return dict(zip(keys, clips, strict=True))

        try:
            self.actions = {key.action for key in sources}
            skeleton, curves = read_skeleton(rig), curve_reader()
            self._check_actions(rig, sources, curves)
            self._check_rig(rig, skeleton, driven)
        finally:
            self.checked = revisions.latest()
        missing = [key for key in sources if key not in self.clips]
        new = read(missing) if missing else {}
        if new:
            constraints = fingerprints.of_constraints(rig) if needs_blender(rig) else None
            self._constraints = constraints if len(new) == len(sources) or constraints == self._constraints else None
        if len(new) == len(sources):
            self.clips = new
        elif new and any(map(_changes_the_rest, (*self.clips.values(), *new.values()))):
            self.clips = read(list(sources))
        elif new:
            shared = next(iter(self.clips.values())).skeleton
            self.clips |= {key: replace(clip, skeleton=shared) for key, clip in new.items()}
        return bool(new)

    def _has_changed(self, *inputs: revisions.Input) -> bool:
        return revisions.of(inputs) > self.checked

    def _check_actions(self, rig: Object, sources: dict[ClipKey, Source], curves: CurveReader) -> None:
        gaits = {ClipKey.of(source, scene_of(rig)): source for source in gait_sources(rig, sources.values())}
        before = self._fingerprints
        beside = (Action,) if bpy.data.shape_keys else ()
        now = {key: value for key, value in before.items() if not self._has_changed(key.action, *beside)}
        now |= {
            key: fingerprints.of_source(one, rig, curves) for key, one in (sources | gaits).items() if key not in now
        }
        own_gaits = {key: now[key] for key in gaits}
        kept = self.clips.items() if own_gaits == self._gaits else ()
        self.clips = {key: clip for key, clip in kept if now.get(key) == before[key]}
        self._fingerprints, self._gaits = now, own_gaits
        self.actions |= {key.action for key in gaits}
        for source in sources.values():  # Its shape keys may be in an action of their own.
            self.actions |= {one.session_uid for c in curves_with(source.action, rig).values() if (one := c.id_data)}

    def _check_rig(self, rig: Object, skeleton: Skeleton, driven: Iterable[bool]) -> None:
        placement, fingerprint = saved_pose.placement(rig), fingerprints.of_rig(rig, skeleton)
        has_moved = any(a != b and not moves for a, b, moves in zip(placement, self._placement, driven, strict=False))
        if has_moved or fingerprint != self._rig or self._has_new_skin(rig, skeleton):
            self.clips = {}
        self._rig, self._placement = fingerprint, placement

    def _has_new_skin(self, rig: Object, skeleton: Skeleton) -> bool:
        if not (self.clips and self._has_changed(*_SKIN)):
            return False
        old, new = next(iter(self.clips.values())).skeleton.skin, read_skin(rig, skeleton)
        return not (np.array_equal(old.nodes, new.nodes) and np.allclose(old.points, new.points, atol=1e-5))


def _changes_the_rest(clip: Clip) -> bool:
    """Keys on the object, or on what constraints may read, change what is at rest in the other clips."""
    return bool(clip.keyed[OBJECT].any() or (clip.curves and clip.evaluated is not None))
