"""Showing the active space, or the graph, on a rig. It only sets the pose: no action, track or key is touched."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..core.drive.player import Latch, Player
from ..core.drive.shot_head import ShotHead
from ..core.drive.take import Shot
from ..core.errors import BlendSpaceError
from ..core.skeleton import OBJECT
from ..core.space.playhead import Follower, Playhead
from ..core.space.space import Blend, BlendSpace
from .actions import extras
from .actions.posing import Poser
from .actions.rig import scene_of
from .driving import keyed, requests
from .nodes import showing, watching
from .spaces import cache, properties, recipe, saved_pose
from .spaces.properties import BlendSpaceSettings, settings


@dataclass
class _Playing:
    playhead: Playhead
    poser: Poser
    follower: Follower
    request: np.ndarray
    frame: float
    latch: Latch | None = None  # for as long as it plays on
    driven: bool = False  # by something that cannot be sampled, so that its phase depends on the frames before
    unkeyed: object = None  # the rig's animation when it was found to have no say in the request
    shown: object = None  # what the last edit showed, until the frame changes


_playing: dict[int, _Playing] = {}  # by the rig's `session_uid`
_previewed: set[int] = set()  # so that a frame change costs nothing while no preview is on
_held: dict[int, tuple[list[float], Shot | None]] = {}
_catching_up = False


def set_preview(space: BlendSpaceSettings, on: bool = True, *, in_place: bool | None = None) -> None:
    """Show `space` on its rig, or give the rig back as it was. Frame N of the scene shows frame N of a bake."""
    rig: Any = space.id_data
    recipe.check_version(rig)
    stored = settings(rig)
    if on:
        cache.compiled(space, verify=True)
        stored.preview_graph = False  # type: ignore[attr-defined]
        stored.active_space = list(stored.spaces).index(space)
    if in_place is not None:
        stored.preview_in_place = in_place
    stored.preview = on


def playhead(rig: Object) -> Playhead | None:
    """Return what `rig` is showing, if its preview is on."""
    playing = _playing.get(rig.session_uid)
    return playing.playhead if playing else None


def shown_blend(space: BlendSpaceSettings, built: BlendSpace) -> Blend:
    """Return the blend on the rig, which smoothing can keep behind the request, or else that of the request."""
    head = playhead(space.id_data)  # type: ignore[arg-type]
    return head.blend if head and head.space is built else cache.blend_at(space, built, cache.requested(space, built))


def hold(space: BlendSpaceSettings, values: list[float], shot: Shot | None = None) -> None:
    """Set the whole request at once, and keep it from its own keys until `let_go`. A `shot` is shown in its place."""
    rig: Any = space.id_data
    stored: Any = settings(rig)
    if stored.preview_graph:  # Whoever drags a request wants to see its space.
        stored.preview_graph, stored.preview = False, True
    _held[rig.session_uid] = values, shot
    space.axes.foreach_set("value", values)
    rig.update_tag(refresh={"OBJECT"})
    _on_edit(rig)


def let_go() -> None:
    _held.clear()


def _is_running() -> bool:
    screen = bpy.context.screen  # There is none on a render's thread.
    return bool(screen and screen.is_animation_playing and not screen.is_scrubbing)


def _on_edit(rig: Object) -> None:
    stored: Any = settings(rig)
    if stored.version > properties.FORMAT_VERSION:
        return
    if stored.shows_graph and not (stored.preview and stored.graph):
        stored.shows_graph = stored.preview = False
    if not stored.preview or (stored.active is None and not stored.shows_graph):
        _stop(rig)
        return
    _previewed.add(rig.session_uid)
    cache.stir()
    # During playback the next frame shows it, so that a drag solves once a frame and not once an event.
    if not _is_running():
        _show(rig, rig, scene_of(rig).frame_current_final, edit=True)


def _stop(rig: Object) -> None:
    _previewed.discard(rig.session_uid)
    _playing.pop(rig.session_uid, None)
    showing.stop(rig)


def _compiled(space: BlendSpaceSettings, scrubbing: bool) -> BlendSpace | None:
    """With a window, reading is left to the cache's timer: it is slow, and unsafe in the middle of a render."""
    if built := cache.undisturbed(space, scrubbing):
        return built
    try:
        if bpy.app.background:
            return cache.compiled(space)
    except BlendSpaceError:
        return None
    return cache.peek(space).space


def _is_scrubbed(rig: Object, space: BlendSpaceSettings) -> bool:
    """Return whether an edit follows another and has moved the request, so that it was of nothing else."""
    playing = _playing.get(rig.session_uid)
    if playing is None or playing.shown is None:
        return False
    return not np.array_equal(cache.requested(space, playing.playhead.space), playing.request)


def _show(rig: Object, evaluated: Object, frame: float, edit: bool) -> None:
    stored: Any = settings(rig)
    if stored.version > properties.FORMAT_VERSION:
        return
    if stored.shows_graph:
        _playing.pop(rig.session_uid, None)
        if stored.graph and rig.mode != "EDIT" and not cache.is_reading():
            showing.show(rig, frame, edit)
        return
    space, asked = stored.active, settings(evaluated).active
    if space is None or asked is None or rig.mode == "EDIT" or cache.is_reading():
        return
    if rig.session_uid in _held:
        space.axes.foreach_set("value", _held[rig.session_uid][0])
        asked = space
    built = _compiled(space, scrubbing=edit and _is_scrubbed(rig, asked))
    if built is None or len(built.skeleton) - 1 != len(rig.pose.bones):  # type: ignore[union-attr]
        return
    try:
        playing = _advance(rig, space, built, cache.requested(asked, built), frame, edit)
        head, in_place = playing.playhead, stored.preview_in_place
        # Posing makes the cache check the rig, and that check counts as an edit: this ends the round.
        if edit and playing.shown == (head.moment(frame), in_place) and playing.poser.is_shown(rig):
            return
        motion = head.motion(frame, in_place)
    except (BlendSpaceError, KeyError):  # The panel shows the error; a renamed bone waits for the next reading.
        return
    for channel, extra in motion.extras.items():
        extras.set_value(rig, channel, float(extra.values[0]))
    playing.poser.apply(rig, motion.pose[0], built.keyed[OBJECT])
    playing.shown = (head.moment(frame), in_place) if edit else None


def _advance(rig: Object, space: Any, built: BlendSpace, request: np.ndarray, frame: float, edit: bool) -> _Playing:
    """Bring the rig's playhead to `frame` and `request`."""
    playing = _playing.get(rig.session_uid)
    earlier, rebuilt = playing and playing.playhead, playing is None or playing.playhead.space is not built
    if playing is None or rebuilt:
        if earlier and earlier.space.spec.joints != built.spec.joints:  # Bones that leave the mask are given back.
            saved_pose.restore(rig)
        poser = Poser(rig, built.skeleton, built.mask)
        saved_pose.remember(rig, built.keyed[OBJECT], built.extra_channels)
        head = Playhead(built, cache.blend_at(space, built, request))
        playing = _Playing(head, poser, Follower(request), request, playing.frame if playing else frame)
        _playing[rig.session_uid] = playing
    elapsed, changed = frame - playing.frame, not np.array_equal(request, playing.request)
    playing.frame, playing.request = frame, request
    latch, playing.latch = playing.latch, None

    if steered := _held.get(rig.session_uid, ((), None))[1]:
        playing.playhead = ShotHead(steered, frame)
        return playing
    if rig.session_uid not in _held and _follow_keys(playing, space):
        return playing
    if isinstance(playing.playhead, ShotHead):
        playing.playhead = Playhead(built, playing.playhead.blend)
    running = not edit and _is_running()
    playing.driven = not edit and 0 <= elapsed <= 1 and (playing.driven or (changed and requests.needs_blender(space)))
    step = _played(scene_of(rig), elapsed) if running else elapsed
    if earlier and step != elapsed:
        earlier.jump(frame - elapsed + step, frame)
    if not (running or playing.driven):
        playing.follower = Follower(request)
    elif step and (changed or not np.array_equal(playing.follower.query, request)):
        by_name = {axis.axis_name: axis.smoothing for axis in space.axes}
        smoothing = np.array([by_name.get(axis.name, 0.0) for axis in built.axes])
        playing.follower = playing.follower.towards(built, request, smoothing, abs(step) / built.spec.fps)
    query = playing.follower.query
    if running or playing.driven:
        head = playing.playhead
        playing.latch = latch or Latch(Player(built), head.blend.requested)
        query = playing.latch.admitted(query, head.laps_between(frame - step, frame), head.idles, abs(step))
    if not np.array_equal(query, playing.playhead.blend.requested):
        playing.playhead = Playhead(built, cache.blend_at(space, built, query))
    # Someone who scrubs must not see the phase jump; a script gets the bake's own frame.
    if not (running or playing.driven or (edit and not bpy.app.background)):
        playing.playhead.rewind()
    elif earlier and earlier is not playing.playhead and earlier.space.spec.name == built.spec.name:
        playing.playhead.continue_from(earlier, frame)
    return playing


def _follow_keys(playing: _Playing, space: Any) -> bool:
    """Play the request's keys and drivers, if they are what sets it, and return whether they are."""
    built, animation = playing.playhead.space, space.id_data.animation_data
    # Looking through the curves of every strip costs more than the rest of a frame.
    glance = (
        cache.stirs(),
        animation and (getattr(animation.action, "name", ""), len(animation.drivers), len(animation.nla_tracks)),
    )
    if glance == playing.unkeyed:
        return False
    playing.unkeyed = None if requests.is_animated(space) else glance
    shot = keyed.shown_shot(space, built, playing.frame, playing.request, bpy.app.background or _catching_up)
    if shot:
        playing.playhead = ShotHead(shot, playing.frame)
        playing.follower = Follower(playing.playhead.query)
    elif keyed.is_waiting(space, built, playing.frame) and not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up, first_interval=0.1)
    return shot is not None


def _catch_up() -> float | None:
    """Evaluating drivers is slow, and unsafe in the middle of a frame change or a render."""
    global _catching_up
    if bpy.app.is_job_running("RENDER"):
        return 1.0
    _catching_up = True
    try:
        for rig in [rig for rig in bpy.data.objects if rig.session_uid in _previewed]:
            _show(rig, rig, scene_of(rig).frame_current_final, edit=True)
    finally:
        _catching_up = False
    return None


def _played(scene: Scene, elapsed: float) -> float:
    """Return how many frames playback has moved on, given that it comes round at the ends of its range."""
    preview = scene.use_preview_range
    span = 1 + (scene.frame_preview_end - scene.frame_preview_start if preview else scene.frame_end - scene.frame_start)
    return elapsed - span * round(elapsed / span)


@persistent
def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    if not _previewed:
        return
    rigs = [rig for rig in scene.objects if rig.session_uid in _previewed]
    if depsgraph.id_type_updated("ACTION"):  # A script's edit, which goes unannounced if it then sets the frame.
        cache.stir()
    for rig in rigs:
        # Keyed requests reach only the evaluated object during a render.
        _show(rig, rig.evaluated_get(depsgraph), scene.frame_current_final, edit=False)
    if len(rigs) < len(_previewed):
        for deleted in _previewed - {rig.session_uid for rig in bpy.data.objects}:
            _previewed.discard(deleted)
            _playing.pop(deleted, None)


@persistent
def _on_depsgraph(scene: Scene, depsgraph: Depsgraph) -> None:
    """A rig that is appended, linked or duplicated arrives with its preview on, and tells no one."""
    if not scene.name.startswith("."):  # Our own scratch scenes hold copies too.
        changed: list[Any] = [update.id.original for update in depsgraph.updates if isinstance(update.id, Object)]
        _previewed.update(rig.session_uid for rig in changed if rig.type == "ARMATURE" and settings(rig).preview)


@persistent
def _resume(*_: Any) -> None:
    """Undo changes the settings without telling anyone. What is still previewed keeps its phase."""
    rigs = [rig for rig in bpy.data.objects if rig.type == "ARMATURE" and settings(rig).preview]
    _previewed.clear()
    for stopped in _playing.keys() - {rig.session_uid for rig in rigs if settings(rig).saved_pose}:
        del _playing[stopped]
    for rig in rigs:
        _on_edit(rig)
        if bpy.app.background and settings(rig).shows_graph:  # type: ignore[attr-defined]
            _show(rig, rig, scene_of(rig).frame_current_final, edit=False)  # Before a render can begin.


@persistent
def _forget(*_: Any) -> None:
    for held in (_playing, _previewed, _held):
        held.clear()


HANDLERS = {
    "frame_change_post": _on_frame,
    "depsgraph_update_post": _on_depsgraph,
    "load_pre": _forget,
    "load_post": _resume,
    "undo_post": _resume,
    "redo_post": _resume,
}


def register() -> None:
    properties.listeners.append(_on_edit)
    watching.listeners.append(_on_edit)


def unregister() -> None:
    properties.listeners.remove(_on_edit)
    watching.listeners.remove(_on_edit)
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
    for rig in getattr(bpy.data, "objects", ()):
        if rig.session_uid in _previewed and settings(rig).version <= properties.FORMAT_VERSION:
            settings(rig).preview = settings(rig).shows_graph = False  # type: ignore[attr-defined]
            _stop(rig)
    _forget()
