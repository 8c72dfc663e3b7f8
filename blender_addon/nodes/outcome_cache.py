"""Each graph's last outcome, and knowing when it is out of date. All of it is disposable.

`outcome` is for drawing and for frame changes. In a window it only returns what there is, and the timer catches up.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, Armature, Material, NodeTree, Object

from ...core.anim.skeleton import OBJECT
from ...core.base.errors import BlendSpaceError
from .. import cache
from ..adapter import slots
from ..adapter.rig import frame_rate, metres_per_unit, scene_of
from ..cache import fingerprints, revisions, timers
from ..driving.scene_geometry import driver_targets
from ..properties import edited, settings
from . import axes, running, scene_queries, states
from . import tree as trees
from .conversion import pointed_at, translate
from .running import Outcome
from .tree import graph_of

_SETTLE = 0.2  # Seconds without an edit before the graph is run again.


@dataclass
class _Known:
    outcome: Outcome
    summary: Any
    checked: int  # the revision at which it was last found to be current
    objects: list[int]  # the `session_uid`s of those whose every change has the graph run again
    stale: bool = False

    def must_run(self) -> bool:
        return self.stale or revisions.of(self.objects) > self.checked


_known: dict[int, _Known] = {}  # by the rig's `session_uid`


def outcome(rig: Object, at_once: bool = False) -> Outcome | None:
    known = _known.get(rig.session_uid)
    if known is None or _is_dirty(rig, known):
        if at_once:
            return _refresh(rig)
        _want(rig)
    return known.outcome if known else None


def peek(rig: Object | None) -> Outcome | None:
    """Return the last outcome without looking at anything."""
    known = _known.get(rig.session_uid) if rig else None
    if rig and not known:
        _want(rig)
    return known.outcome if known else None


def problems(tree: Any) -> dict[str, list[str]]:
    """Return what to show on the nodes."""
    rig = trees.rig_of(tree)
    if rig and axes.behind(tree, rig):
        _want(rig)
    known = peek(rig)
    is_current = known and rig and not timers.is_scheduled(_catch_up, rig)
    return (known.problems if known and is_current else {}) | running.quick_problems(tree, rig)


def _is_dirty(rig: Object, known: _Known) -> bool:
    if known.must_run() or revisions.of([Action, Armature, Material]) > known.checked:
        return True
    return bool(known.summary != _summary(rig, known.outcome))


def _is_unchanged(rig: Object, known: _Known) -> bool:
    """Have the cache check all that the graph played. One that failed is tried again."""
    made, scene = known.outcome, scene_queries.SceneWorld(rig, verify=False)
    try:
        same = [scene.space(name) is built for name, built in made.spaces.items()]
        same += [scene.clip(*key) is built for key, built in made.clips.items()]
    except BlendSpaceError:
        return False
    return all(same) and not made.errors and known.summary == _summary(rig, made)


def _refresh(rig: Object) -> Outcome:
    known = _known.get(rig.session_uid)
    if known and not known.must_run() and _is_unchanged(rig, known):
        known.checked = revisions.latest()
        return known.outcome
    previewed = settings(rig).preview_graph
    made = running.work_out(rig, running.scene_range(rig) if previewed else None)
    # What follows the rig moves whenever the preview does, and would have it run for ever.
    free = [obj for obj in _watched(rig, made) if not obj.constraints]
    objects = [obj.session_uid for obj in free if not driver_targets(obj) or obj in pointed_at(graph_of(rig)).values()]
    _known[rig.session_uid] = _Known(made, _summary(rig, made), revisions.latest(), objects)
    return made


def _watched(rig: Object, made: Outcome) -> list[Any]:
    """Return the objects that the graph reads, with their parents and the targets of their constraints and drivers."""
    named = [block for (kind, _), block in pointed_at(graph_of(rig)).items() if kind == "OBJECT"]
    for obj in (named := [rig, *named]):  # It grows, as a target may have targets of its own.
        constraints = () if obj == rig else obj.constraints
        targets = [*(getattr(c, "target", None) for c in constraints), *(t.id for t in driver_targets(obj))]
        named += [other for other in dict.fromkeys(targets) if isinstance(other, Object) and other not in named]
    found = dict.fromkeys(
        other for obj in named if rig not in scene_queries.lineage(obj) for other in scene_queries.lineage(obj)
    )
    return [obj for obj in found if obj.name not in made.carried]


def _summary(rig: Object, made: Outcome) -> Any:
    """Return what the outcome depends on and is quick to read on each frame: a script's edits are not announced."""
    scene, stored = scene_of(rig), settings(rig)
    try:
        graph = translate(graph_of(rig), rig)
    except BlendSpaceError as error:
        return str(error)
    spaces = [cache.peek(space) for space in stored.spaces if space.name in made.spaces or made.errors]
    placed = made.result and not made.result.shot.sequence.keyed[OBJECT].any() and not _played(rig)
    read = [(n.options["object"], n.options["path"]) for n in graph.nodes if n.kind == "property"]
    return (
        graph,
        (stored.preview_graph, running.scene_range(rig), frame_rate(scene), metres_per_unit(scene)),
        states.keys(rig) or states.chosen(rig, [0]),
        [(state.space, state.is_current) for state in spaces],
        np.array(rig.matrix_basis).tobytes() if placed else b"",
        [_played(obj) or np.array(obj.matrix_basis).tobytes() for obj in _watched(rig, made)],
        [_property(bpy.data.objects.get(owner, rig), path) for owner, path in read],
    )


def _played(obj: Any, path: str = "") -> list[Any]:
    """Return a fingerprint of the keys and drivers of `path`, or else of the object's own transform."""
    animation = obj.animation_data
    if not animation:
        return []
    starts = (path.rpartition("[")[0] or path, f'["{path}"]') if path else ("location", "rotation_", "scale", "delta_")
    strips = [strip for track in animation.nla_tracks if not track.mute for strip in track.strips]
    actions = dict.fromkeys(filter(None, [animation.action, *(strip.action for strip in strips)]))
    keyed = [c for action in actions for c in slots.all_curves(action) if c.data_path.startswith(starts)]
    driven = [curve.driver.expression for curve in animation.drivers if curve.data_path.startswith(starts)]
    played = [fingerprints.of_curves(keyed), *((s.frame_start, s.frame_end) for s in strips)] if keyed else []
    return [*played, *driven]


def _property(obj: Any, path: str) -> Any:
    if "matrix" in path or (path.startswith("data.") and getattr(obj.data, "animation_data", None)):
        return None
    try:
        return _played(obj, path) or repr(scene_queries.number(obj, path))
    except BlendSpaceError:
        return None


def _want(rig: Object, postpone: bool = False) -> None:
    timers.schedule(_catch_up, rig, _SETTLE, postpone)


def _catch_up(rig: Object) -> None:
    if graph_of(rig) and rig.mode != "EDIT":
        with running.busy:
            axes.follow(graph_of(rig))
        _refresh(rig)
        edited(settings(rig))  # The preview shows it.


def _on_tree(tree: NodeTree) -> None:
    # Blender also updates trees while it reads a file, when there are no objects to look through.
    for rig in trees.rigs_of(tree) if _known and hasattr(bpy.data, "objects") else ():
        _want(rig, postpone=not running.busy)


def _on_rig(rig: Object) -> None:
    if graph_of(rig) and not running.busy:
        axes.follow(graph_of(rig))
        if known := _known.get(rig.session_uid):
            # Turning the preview off and on always runs it again.
            known.stale |= known.outcome.result is not None and not settings(rig).preview
            if _is_dirty(rig, known):
                _want(rig)


def _on_update(blocks: list[ID]) -> None:
    if not _known or running.busy:
        return
    for rig in [obj for obj in bpy.context.scene.objects if obj.session_uid in _known and graph_of(obj)]:  # type: ignore[union-attr]
        if _is_dirty(rig, _known[rig.session_uid]):
            _want(rig, postpone=True)


HANDLERS = {
    "graph_edited": _on_tree,
    "rig_edited": _on_rig,
    "scene_updated": _on_update,
    **dict.fromkeys(("undo_pre", "redo_pre"), lambda *_: _known.clear()),
}
CACHES = (_known,)
