"""Writing the clips of one skeleton as actions of a rig."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from bpy.types import Action, Object

from ...core.analysis import name_hints
from ...core.anim.clip import Channel, Clip, ValueCurve
from ...core.anim.motion import Motion
from ...core.anim.pose import Pose
from ...core.anim.shape_keys import shape_channel, shape_key_of
from ...core.base.errors import BlendSpaceError, quoted
from ...core.retarget.matching import Character, Match
from ...core.retarget.same_skeleton import SkeletonCopy
from ..adapter import curves, shape_keys, slots, value_curves
from ..adapter.markers import EXACT_FRAMES
from ..adapter.reading import Source, sample_clips, source_range
from ..adapter.rig import frame_rate, needs_blender, read_skeleton, scene_of
from ..adapter.skin import read_skin
from ..adapter.writing import Writer, write_action
from ..baking.naming import is_baked
from ..properties.reading import corrections_of
from .controls import control_rig, held_back

MARK = "blend_spaces_retargeted"  # On an action: the name of the clip that it was made from.
_VERTICES = 6000  # Enough to outline a sole.
_GAITS, _SECONDS = 2, 4.0  # Of the rig's own clips, which show how it stands.
_MISFIT = 0.05  # Of the limbs' length. Past this, feet visibly slide.
_MAIN_PARTS = ("spine", "head", "upper_arm", "forearm", "thigh", "shin", "foot")
_Held = TypeVar("_Held")


@dataclass(frozen=True, eq=False)
class SourceTake:
    """An action of another rig, with all that is needed once that rig is gone."""

    action: Action
    clip: Clip
    frames: np.ndarray  # (frames,) on which the samples lie
    customs: Mapping[str, value_curves.Custom]  # by data path, the custom properties that it keys

    @classmethod
    def read(cls, rig: Object, action: Action, rate: float | None = None) -> SourceTake:
        """`rate` is the frames a second for which its keys are timed, if not the scene's."""
        (clip,), (first, last) = sample_clips(rig, [Source(action)]), source_range(Source(action), rig)
        customs = {path: custom for path, _ in clip.curves if (custom := value_curves.describe_custom(rig, path))}
        clip = replace(clip, duration=(last - first) / rate) if rate else clip
        return cls(action, clip, np.linspace(first, last, len(clip)), customs)


def telling_clips(clips: Mapping[str, _Held]) -> dict[str, _Held]:
    """Return the few of some clips, by name, that best show how their character stands."""
    names = sorted(clips, key=lambda name: ("walk" not in name.casefold(), len(name), name))
    gaits = [name for name in names if name_hints.goes_ahead(name) > 0][:_GAITS]
    idles = [name for name in names if name_hints.IDLE.search(name) and not name_hints.NO_IDLE.search(name)][:1]
    others = [name for name in names if not name_hints.rules_out_steps(name)][: _GAITS + 1]
    return {name: clips[name] for name in (*(gaits or others), *idles)}


def read_character(rig: Object, label: str, foreign: Collection[Action] = ()) -> Character:
    """Return `rig` as a target. Actions that are `foreign`, or that we made, say nothing of it."""
    bare = read_skeleton(rig)
    skeleton = replace(bare, skin=read_skin(rig, bare, _VERTICES))
    own = {
        a.name: a
        for a in slots.rig_actions(rig)
        if not (a in foreign or a.get(MARK) or is_baked(a)) and slots.made_for(a, rig)
    }
    clips = []
    for action in telling_clips(own).values():
        with suppress(BlendSpaceError):  # It is not what was asked for.
            first, last = source_range(Source(action), rig)
            part = Source(action, (first, min(last, first + _SECONDS * frame_rate(scene_of(rig)))))
            clips.append(replace(sample_clips(rig, [part], skeleton=bare)[0], skeleton=skeleton))
    return Character(label, skeleton, clips, corrections_of(rig), needs_blender(rig))


class Retargeter:
    """The two skeletons are compared once, in `match`, for any number of takes."""

    def __init__(self, rig: Object, source: Character, target: Character, match: Match, foot_lock: bool = True) -> None:
        self.rig, self.match, self._source, self._target, self._foot_lock = rig, match, source, target, foot_lock
        self.customs: dict[str, value_curves.Custom] = {}  # those that the new actions key, for `give_customs`
        self.notes: list[str] = []
        self.at_rest: list[str] = []  # the main bones of the rig that nothing drives
        self._paths = {slots.bone_path(theirs): slots.bone_path(ours) for theirs, ours in match.pairs.items()}
        self._switches: dict[Channel, float] = {}
        # (nodes, 3) the channels that the rig's own clips take away from rest, and would leave so.
        self._left_posed = np.zeros((len(target.rig), 3), bool)
        for clip in target.clips:
            away = (clip.pose.location, clip.pose.rotation[..., 1:], clip.pose.scale - 1)
            self._left_posed[1:] |= np.stack([np.abs(part[:, 1:]).max(axis=(0, 2)) > 1e-4 for part in away], axis=1)
        self._is_tried = not target.is_constrained
        way = match.way
        if isinstance(way, SkeletonCopy):
            self.scale = way.resize
            self._note_differences(way)
            return
        self.scale = way.scale
        self._controls, self._switches = control_rig(rig, target.rig, way.simple)
        main = [nodes[-1] for part, nodes in way.target.parts.items() if part.startswith(_MAIN_PARTS)]
        self.at_rest = [way.target.skeleton.names[node] for node in main if node not in way.drives]
        if self.at_rest:
            self.notes.append(
                f"Nothing drives {quoted(self.at_rest)}. If the source has such bones, correct the bone map."
            )

    def write(self, name: str, take: SourceTake) -> Action:
        """Return a new action that has the take's frames, markers and other curves."""
        pose, keyed = self._pose(take.clip)
        made = write_action(name, self.rig, self._target.rig, pose, keyed, self._curves(take), take.frames)
        self._key_at_rest(made, self._left_posed & ~keyed, take.frames[:1])
        action = take.action
        for marker in action.pose_markers:
            made.pose_markers.new(marker.name).frame = marker.frame
        for key, value in action.items():
            if not (is_baked(action) and key.startswith("blend_spaces_") and key != EXACT_FRAMES):
                made[key] = value
        if action.use_frame_range:
            made.use_frame_range, made.frame_range = True, action.frame_range
        made.use_cyclic = action.use_cyclic
        if self.match.is_retargeted:
            made[MARK] = action.name
        return made

    def give_customs(self) -> None:
        """Give the rig the custom properties that its new actions key."""
        for path, custom in self.customs.items():
            value_curves.ensure_custom(self.rig, path, custom)

    def renamed(self, path: str) -> str:
        """Return a data path as it is on the rig, or "" if it belongs to a bone that drives none."""
        bone = slots.bone_of(path)
        if not bone:
            return path
        return self._paths[bone] + path.removeprefix(bone) if bone in self._paths else ""

    def _pose(self, clip: Clip) -> tuple[Pose, np.ndarray]:
        way = self.match.way
        if isinstance(way, SkeletonCopy):
            # The rig's own constraints would act a second time on bones that had been baked with them.
            bakes = self._source.is_constrained and not self._target.is_constrained
            return way.convert(clip.world if bakes else clip.unconstrained, clip.keyed)
        posed = way.pose(self._source.plain(clip), self._foot_lock)
        pose, keyed = self._controls.pose(posed), self._controls.keyed
        if not self._is_tried:
            self._is_tried, some = True, np.linspace(0, len(pose) - 1, 4).astype(int)
            if astray := held_back(self.rig, self._target.rig, way.simple, keyed, posed[some], pose[some]):
                self.notes.append(
                    f"The rig's constraints keep {quoted(astray, 3)} from following. Switch those limbs to FK, or "
                    "mute the constraints, and retarget again."
                )
        return pose, keyed

    def _key_at_rest(self, action: Action, channels: np.ndarray, frame: np.ndarray) -> None:
        """Give each of the (nodes, 3) `channels` one key."""
        if channels.any():
            writer, bag = Writer(self.rig, self._target.rig, channels), slots.bags(action)[0]
            keys = writer.keys(Motion(self._target.rig.rest.repeated(1), {}), frame)
            for (group, (path, index), _), points in zip(keys.curves, keys.points, strict=True):
                curve = bag.fcurves.new(path, index=index)
                curve.group = bag.groups.get(group) or bag.groups.new(group)
                curves.set_keys(curve, *points.T)

    def _curves(self, take: SourceTake) -> dict[Channel, ValueCurve]:
        kept, count = dict[Channel, ValueCurve](), len(take.clip)
        # What steers one rig's constraints would only upset another's.
        is_own = isinstance(self.match.way, SkeletonCopy)
        for (path, index), curve in take.clip.curves.items():
            if shape := shape_key_of(path):
                owners = [key.name for key in shape_keys.keys_of(self.rig) if shape[1] in key.key_blocks]
                kept |= {shape_channel(owner, shape[1]): curve for owner in owners}
            elif (renamed := self.renamed(path)) and (is_own or path in take.customs):
                if path in take.customs:
                    self.customs.setdefault(renamed, take.customs[path])
                if path in take.customs or value_curves.get_value(self.rig, (renamed, index)) is not None:
                    kept[renamed, index] = curve
        return kept | {channel: ValueCurve(np.full(count, value), value) for channel, value in self._switches.items()}

    def _note_differences(self, copy: SkeletonCopy) -> None:
        theirs, ours, pairs = self._source.rig.names[1:], self._target.rig.names[1:], self.match.pairs
        if missing := [name for name, origin in zip(ours, copy.sources[1:], strict=True) if origin < 0]:
            self.notes.append(f"No keys for the rig's {quoted(missing)}, which will stay at rest.")
        if extra := [name for name in theirs if name not in pairs]:
            self.notes.append(f"The rig has no {quoted(extra)}, so those keys are left out.")
        if self.match.is_retargeted:
            return
        if copy.resize != 1:
            self.notes.append(
                f"The skeleton is in another unit than the rig, so its motion was scaled by {copy.resize:.3g}."
            )
        if not self.match.parts and copy.misfit() > _MISFIT:
            self.notes.append(
                "The proportions or rest pose differ from the rig's, and no legs were found, so feet may slide."
            )

    def report(self, action: Action, source: str, rate: float) -> dict[str, Any]:
        first, last = action.frame_range[:]
        return {
            "name": action.name,
            "source": source,
            "first": first,
            "last": last,
            "seconds": (last - first) / rate,
            "scale": self.scale,
            "retargeted": self.match.is_retargeted,
        }


def as_source(label: str, takes: Sequence[SourceTake], is_constrained: bool, rig: Object | None = None) -> Character:
    """Return the character whose `takes` these are. They share one skeleton."""
    clips = [take.clip for take in takes]
    source = Character(label, clips[0].skeleton, clips, is_constrained=is_constrained)
    return replace(source, corrections=corrections_of(rig)) if rig else source
