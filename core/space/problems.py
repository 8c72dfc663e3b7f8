"""What to warn the user about, in their words. Warnings are data, so that the panel and the command line agree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..analysis import rig_warnings, trajectory
from ..analysis.axes import DIRECTIONS, Axis, short
from ..analysis.measures import WHOLE
from ..anim.pose import LOCATION, ROTATION, SCALE
from ..anim.skeleton import OBJECT
from ..base.errors import quoted
from ..maths import quat
from .analyzed_clip import AnalyzedClip
from .clip_set import ClipSet, motion_key
from .foot_curves import FootCurves
from .layout import Layout
from .spec import BlendSpaceSpec

_VISIBLE_SEAM = 0.005  # Of the body's size.


def of_space(
    spec: BlendSpaceSpec,
    clip_set: ClipSet,
    foot_curves: FootCurves,
    layout: Layout,
    out_of_step: Sequence[str],
    warps: bool,
) -> tuple[str, ...]:
    read = (warning for example in spec.examples for warning in example.clip.warnings)
    found = [
        *read,
        *rig_warnings.of_size(clip_set.profile),
        *unmeasured(spec, clip_set),
        *layout.warnings,
        *_layout(spec, clip_set.clips, layout),
        *_model(spec, clip_set),
        *_seams(
            spec, [t for t, example in zip(clip_set.clips, spec.examples, strict=True) if not example.extrapolation]
        ),
        *_feet(spec, clip_set, foot_curves),
        *_unkeyed(spec, clip_set),
    ]
    if (not warps or any(axis.is_manual for axis in spec.axes)) and layout.is_thin():
        found.append(
            "The examples' layout is thin: they lie nearly on one line or plane, so the axes cannot be set "
            "independently. Add an example off to the side, or remove an axis."
        )
    if out_of_step:
        found.append(
            f"The steps of {quoted(out_of_step)} could not be matched with the other examples', so the legs may "
            "blend out of step. Check the contacts, or use Find Cycles."
        )
    return tuple(dict.fromkeys(found))


def of_blend(
    axes: Sequence[Axis],
    requested: np.ndarray,
    nearest: np.ndarray,
    measured: np.ndarray,
    steps: np.ndarray,
    warps: bool,
) -> tuple[str, ...]:
    if not any(axis.differs(*pair) for axis, *pair in zip(axes, measured, requested, strict=True)):
        return ()
    asked, given = describe(axes, requested), describe(axes, measured)
    if any(axis.differs(*pair) for axis, *pair in zip(axes, nearest, requested, strict=True)):
        how = "mix or warp" if warps else "mix"
        return (
            f"No {how} of the examples reaches {asked}, so this is the nearest: {given}. Add an example out there.",
        )
    if not steps.any():
        return (f"The examples for {asked} stay in place, so their blend does too. The game has to move it.",)
    return (f"The blend for {asked} measures {given}; a larger trim would skate. Add an example nearer to it.",)


def describe(axes: Sequence[Axis], point: np.ndarray) -> str:
    words = [axis.describe(value) for axis, value in zip(axes, point, strict=True) if not axis.is_trajectory]
    if len(words) < len(axes):
        places, turns = trajectory.split(point[[axis.is_trajectory for axis in axes]])
        end = f"{short(places[-1].real)} m forward and {short(places[-1].imag)} m left"
        words.insert(0, f"a trajectory to {end}, turning {short(np.degrees(turns[-1]), 0)} deg")
    return ", ".join(words)


def _model(spec: BlendSpaceSpec, clip_set: ClipSet) -> Iterator[str]:
    unknown = [name for name in spec.joints if name not in clip_set.skeleton.names]
    if unknown:
        yield f"The joint mask names {quoted(unknown)}, which this rig does not have. Remove them from it."
    if spec.idle_to_move and any(axis.name == "speed" and axis.window == WHOLE for axis in spec.axes):
        yield "A start from idle is known by the speed that it reaches. Set the Window of Speed to 0.8 to 1."


def _layout(spec: BlendSpaceSpec, clips: Sequence[AnalyzedClip], layout: Layout) -> Iterator[str]:
    groups: dict[int, list[int]] = {}
    for first, second in layout.coincident():
        # CryEngine's files list one clip at both ends of a circle, and an idle beside each direction.
        repeated = spec.solver == "faces" and motion_key(spec.examples[first]) == motion_key(spec.examples[second])
        if not repeated and not any(first in group[1:] for group in groups.values()):
            groups.setdefault(first, [first]).append(second)
    for first, group in groups.items():
        in_place = all(clips[index].travel.stands and clips[index].duration for index in group)
        fix = (
            "They stay in place: give them positions by hand, or check the feet."
            if in_place
            else "Move one or remove it."
        )
        yield (
            f"{quoted(clips[index].name for index in group)} {'both' if len(group) == 2 else 'all'} sit at "
            f"{describe(spec.axes, layout.positions[first])}, and always blend equally. {fix}"
        )
    names = {axis.name for axis in spec.axes}
    going = [clip for clip in clips if np.linalg.norm(clip.covered[-1, :2]) > 0.1 * spec.examples[0].clip.skeleton.size]
    if going and names & {"speed", "distance"} and not names & DIRECTIONS:
        ways = np.array([clip.covered[-1, :2] / np.linalg.norm(clip.covered[-1, :2]) for clip in going])
        usual = ways[(ways @ (ways.sum(axis=0) + np.array([0.5, 0.0]))).argmax()]
        against = [clip.name for clip, way in zip(going, ways, strict=True) if way @ usual < 0.3]
        if against:
            yield f"No axis tells {quoted(against)} from the examples that go another way. Add a travel_angle axis."


def _seams(spec: BlendSpaceSpec, clips: Sequence[AnalyzedClip]) -> Iterator[str]:
    size = spec.examples[0].clip.skeleton.size
    long = [clip for clip in clips if not clip.travel.closes and any(len(spans) > 2 for spans in clip.contacts)]
    by_rate = any(axis.kind.is_rate and axis.window == WHOLE for axis in spec.axes)
    if not spec.loop and by_rate and 2 * len(long) > len(clips):
        yield f"{quoted(clip.name for clip in long)} play once. To loop raw takes, use Find Cycles or --cycles."
    gaping = [clip for clip in clips if spec.loop and clip.travel.seam > _VISIBLE_SEAM * size]
    if gaping:
        worst = max(clip.travel.seam for clip in gaping)
        yield (
            f"The last pose of {quoted(clip.name for clip in gaping)} is up to {short(100 * worst, 1)} cm from the "
            "first. Blends spread that gap over the cycle."
            + " For a raw take, use Find Cycles or --cycles."
            * any(clip in long for clip in gaping)
        )


def unmeasured(spec: BlendSpaceSpec, clip_set: ClipSet) -> list[str]:
    """Return what keeps the space from being measured, so that no check of it can pass."""
    by_feet = [
        clip.name
        for example, clip in zip(spec.examples, clip_set.clips, strict=True)
        if clip.travel.is_unread and example.travel_from_feet and not example.manual and not example.extrapolation
    ]
    has_travel = any(not axis.is_manual for axis in spec.axes) or not all(clip.travel.stands for clip in clip_set.clips)
    if not clip_set.feet and spec.foot_lock and (has_travel or by_feet):
        return rig_warnings.of_feet(clip_set.profile)
    return rig_warnings.of_unread(clip_set.profile, by_feet)


def _feet(spec: BlendSpaceSpec, clip_set: ClipSet, foot_curves: FootCurves) -> Iterator[str]:
    if not spec.foot_lock or all(clip.travel.stands for clip in clip_set.clips):
        return
    if names := foot_curves.slipping():
        yield (
            f"The feet of {quoted(names)} slide as they were keyed, since planting them would change the look. "
            "To plant them anyway, set the contacts with Edit on Timeline."
        )
    for obstacle in dict.fromkeys(foot.obstacle for foot in clip_set.feet if foot.obstacle):
        feet = quoted(foot.name for foot in clip_set.feet if foot.obstacle == obstacle)
        yield f"{feet} cannot be locked: {obstacle}."


def _unkeyed(spec: BlendSpaceSpec, clip_set: ClipSet) -> Iterator[str]:
    """Name the bones that one example moves and another does not key."""
    skeleton = spec.examples[0].clip.skeleton
    keyed = np.array([example.clip.keyed.any(axis=1) for example in spec.examples])
    if (keyed == keyed[0]).all():
        return
    rest = skeleton.rest
    moved = np.zeros((len(skeleton), 3), bool)
    for example in spec.examples:
        pose = example.clip.pose
        moved[:, LOCATION] |= np.abs(pose.location - rest.location).max(axis=0).max(axis=1) > 1e-4
        moved[:, ROTATION] |= np.abs(quat.dot(pose.rotation, rest.rotation)).min(axis=(0, 2)) < 1 - 1e-6
        moved[:, SCALE] |= np.abs(pose.scale - rest.scale).max(axis=0).max(axis=1) > 1e-4
    moved[[OBJECT, *clip_set.profile.roots]] = False  # An in-place clip has no need to key those.
    if spec.joints:
        moved[~np.isin(skeleton.names, spec.joints)] = False
    for example in spec.examples:
        lacking = np.flatnonzero(moved.any(axis=1) & ~example.clip.keyed.any(axis=1))
        if len(lacking) and not example.extrapolation:
            yield (
                f'"{example.name}" does not key {quoted((skeleton.names[node] for node in lacking), 4)}, which other '
                "examples move, so it counts as the rest pose there. Key those bones if that is not what you want."
            )
