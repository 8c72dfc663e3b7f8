"""Baking a keyed request, and following a curve."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.analysis.axes import KINDS, finite, short, tidy
from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Progress
from ...core.paths.curve import PathCurve
from ...core.paths.following import follow, out_of_reach, pivot_of, seconds_lost, turning_back
from ...core.playback.player import Player, smoothed
from ...core.playback.sequence import Shot, check_length
from ...core.space.events import events_and_curves
from ...core.space.space import BlendSpace
from .. import cache
from ..adapter.rig import scene_of
from ..adapter.writing import write_motion
from ..baking import events, naming
from ..editing.selection import play_action
from ..properties.spaces import BlendSpaceSettings
from . import keyed, recipes, requests, scene_geometry

Result = dict[str, Any]
STEP = 0.3  # Body sizes: ground that is higher above the path than this is a ceiling.
_UNHURRIED = 2 * np.pi  # Radians a second by which the travel may swing round, where the body need not turn with it.


def bake_timeline(
    space: Any,
    *,
    frames: tuple[int, int] | None = None,
    name: str = "",
    in_place: bool = False,
    foot_lock: bool = True,
    assign: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Bake the space's keyed or driven request over `frames`, or the scene's range, as the preview shows it."""
    built, rig = cache.compiled(space, verify=True, progress=progress), space.id_data
    first, last = frames or (scene_of(rig).frame_start, scene_of(rig).frame_end)
    check_length(last - first)
    with requests.resumed(space):
        shot, animated = keyed.shot_of(space, built, last, foot_lock), requests.is_animated(space)
    if not shot.first <= first < last <= shot.last:
        raise BlendSpaceError(f"Cannot bake frames {first} to {last}. Give a rising range from {shot.first} on.")
    origin = {"rig": rig.name, "space": space.name, "at": "timeline"}
    report = write_shot(rig, shot, (first, last), name or f"{space.name}_timeline", origin, in_place, assign, progress)
    recipes.remember(
        space, report["name"], "bake_timeline", frames=(first, last), in_place=in_place, foot_lock=foot_lock
    )
    solved = shot.sequence.playbacks[0].solved[first - shot.first : last - shot.first + 1]
    still = [] if animated else ["The request has no keys or drivers, so it is the same throughout."]
    report["warnings"] += [*still, *out_of_reach(built.axes, solved, first)]
    return {"actions": [report], "warnings": [*cache.peek(space).warnings, *report["warnings"]]}


def drive(
    space: Any,
    path: Object | str,
    *,
    speed: float | None = None,
    arrive: int | None = None,
    start: int | None = None,
    ease: float = 0.0,
    target: Object | str | None = None,
    ground: Object | str | None = None,
    name: str = "",
    foot_lock: bool = True,
    assign: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Bake one action that follows the curve `path` from frame `start`, at `speed` or so as to `arrive` on a frame.

    With neither, the speed is the space's own request, keys included. `ease` is the seconds that it takes to set off
    from standing and to stop. The character faces `target` if there is one, and stands on the mesh `ground`.
    """
    built, rig = cache.compiled(space, verify=True, progress=progress), space.id_data
    scene, size, fps = scene_of(rig), built.skeleton.size, built.spec.fps
    first = scene.frame_start if start is None else start
    path = scene_geometry.find_object(path, "CURVE", "path")
    floor = (
        scene_geometry.SceneGround([scene_geometry.find_object(ground, "MESH", "ground")], scene, STEP * size)
        if ground
        else None
    )
    player, is_keyed = Player(built), speed is None and arrive is None
    pivot = pivot_of(player)._replace(rate=_UNHURRIED) if target else pivot_of(player)
    curve = PathCurve(scene_geometry.curve_points(path, scene), size, floor.heights if floor else None, pivot)
    warnings = (
        ["A part of the path is off the ground, and keeps its own height there."] if floor and floor.misses else []
    )
    if is_keyed:
        with requests.resumed(space):
            distances = _requested_distances(space, built, curve, first, warnings)
    else:
        distances = _even_distances(curve, speed, None if arrive is None else arrive - first, ease, fps)
        if speed:
            warnings += turning_back(curve.doubles_back, curve.seconds(speed) - curve.length / speed)
    frames = range(first, first + len(distances))
    faced = (
        scene_geometry.matrices(scene_geometry.find_object(target, what="target"), scene, frames)[:, :3, 3]
        if target
        else None
    )
    with requests.resumed(space):
        otherwise = requests.sample(space, built, frames)
    sequence, shortfalls = follow(player, curve, distances, otherwise, faced, foot_lock)

    origin = {"rig": rig.name, "space": space.name, "at": path.name}
    wanted, span = name or f"{space.name}_{path.name}", (first, frames[-1])
    report = write_shot(rig, Shot(sequence, first), span, wanted, origin, False, assign, progress)
    timing = {"speed": speed, "arrive": arrive, "start": first, "ease": ease}
    recipes.remember(
        space, report["name"], "drive", path=path, target=target, ground=ground, foot_lock=foot_lock, **timing
    )
    report["warnings"] += [*warnings, *(shortfall.message(first, built.axes) for shortfall in shortfalls[:12])]
    report |= {"path": path.name, "length": tidy(distances[-1]), "speed": tidy(distances[-1] / report["duration"])}
    report["shortfalls"] = [
        {
            "axis": shortfall.axis,
            "frames": [first + frame for frame in shortfall.frames],
            "distances": [tidy(distance) for distance in shortfall.distances],
            "requested": tidy(shortfall.wanted / KINDS[shortfall.axis].in_core),
            "reached": tidy(shortfall.given / KINDS[shortfall.axis].in_core),
        }
        for shortfall in shortfalls
    ]
    return {"actions": [report], "warnings": [*cache.peek(space).warnings, *report["warnings"]]}


def write_shot(
    rig: Any,
    shot: Shot,
    frames: Sequence[int],
    name: str,
    origin: Mapping[str, Any],
    in_place: bool = False,
    assign: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Key the first to the last of the scene's `frames` in a new action, which replaces an untouched one of the same
    `origin`. With `assign`, the rig then plays it in place of the preview."""
    sequence, (first, last) = shot.sequence, frames
    if assign and rig.animation_data and rig.animation_data.use_tweak_mode:
        raise BlendSpaceError(f'"{rig.name}" is in the NLA\'s Tweak Mode. Leave it, or bake without assigning.')
    motion = sequence.space.as_layer(sequence.motion(first - shot.first, last - shot.first, in_place, progress))
    action = write_motion(".Baking", rig, sequence.space.skeleton, motion, sequence.keyed, np.arange(first, last + 1))
    found = events_and_curves(sequence.evaluator.plan, sequence.evaluator.targets, sequence.space.foot_curves)
    events.add_to(action, found.between(*(sequence.lead_in + frame - shot.first for frame in frames)), first)
    if motion.reference:
        naming.mark_additive(action)
    warnings = naming.keep(action, rig, name.strip(), origin)
    if assign:
        play_action(rig, action)
    duration = tidy((last - first) / sequence.space.spec.fps)
    return {"name": action.name, "first": first, "last": last, "duration": duration, "warnings": warnings}


def _even_distances(curve: PathCurve, speed: float | None, frames: int | None, ease: float, fps: float) -> np.ndarray:
    if speed is not None and frames is not None:
        raise BlendSpaceError("Give a speed or a frame to arrive at, not both.")
    if speed is not None and not finite(speed, "The speed") > 0:
        raise BlendSpaceError(f"The speed is {speed:g} m/s. Give one above 0.")
    if finite(ease, "The ease") < 0:
        raise BlendSpaceError(f"The ease is {ease:g} seconds. Give 0 or more.")
    if frames is not None and frames < 2:
        raise BlendSpaceError("The frame to arrive at must be at least two after the start. Give a later one.")
    return curve.distances(frames / fps if frames else curve.seconds(speed or 1) + ease, ease, fps)


def _requested_distances(
    space: BlendSpaceSettings, built: BlendSpace, curve: PathCurve, first: int, warnings: list[str]
) -> np.ndarray:
    """Return how far the space's own speed has come on each frame, until it arrives or stops for good."""
    names, fps = [axis.name for axis in built.axes], built.spec.fps
    if "speed" not in names:
        raise BlendSpaceError(
            f'"{space.name}" has no speed axis to take the speed from. Give a speed, or a frame to arrive at.'
        )
    last = max(requests.span(space)[1] if requests.is_animated(space) else 0, first + 2)
    check_length(last - first)
    asked = requests.sample(space, built, range(first, last + 1))
    speeds = np.maximum(smoothed(built.axes, asked, requests.smoothing(space), fps)[:, names.index("speed")], 0.0)
    steps = (speeds[1:] + speeds[:-1]) / (2 * fps)
    distances = curve.braked(steps, fps)
    if distances[-1] < curve.length and speeds[-1] > 1e-3:
        # Time for the rest of the way, and for every turn even if it is behind.
        more = np.ceil((curve.seconds(speeds[-1]) - distances[-1] / speeds[-1]) * fps) + 2 * len(curve.doubles_back)
        check_length(len(distances) + more)
        steps = np.append(steps, np.full(int(more), speeds[-1] / fps))
        distances = curve.braked(steps, fps)
    if not distances[-1]:
        raise BlendSpaceError(f'The speed of "{space.name}" is 0. Raise or key it, or give a speed.')
    arrival = max(int(np.abs(distances - curve.length).argmin()), 2)
    passed = [place for place in curve.doubles_back if place < distances[-1]]
    warnings += turning_back(passed, seconds_lost(steps[:arrival], np.diff(distances)[:arrival], fps))
    if distances[-1] < curve.length:
        if distances[-1] < curve.length - 0.01:
            warnings.append(
                f"The keyed speed stops {short(curve.length - distances[-1])} m before the end of the path."
            )
        return distances
    # It ends on a whole frame. The last leg makes up the difference, so that slow steps stay at their turns.
    distances = distances[: arrival + 1]
    last_leg = np.maximum(distances - max((place for place in passed if place < distances[-1]), default=0.0), 0.0)
    return distances + (curve.length - distances[-1]) * (last_leg / last_leg[-1]) ** (2 if passed else 1)
