"""A space's bakes and exports, and the state of each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import bpy
import numpy as np
from bpy.types import Action

from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Progress
from ...core.base.stored_json import fits
from ...core.space.fingerprint import fingerprint
from ...core.space.space import BlendSpace
from .. import cache
from ..adapter import curves, slots
from ..adapter.markers import marker_frames
from ..adapter.writing import Writer
from ..baking import cycles, naming
from ..driving import recipes
from ..export import records
from ..nodes import recipes as graph_recipes
from ..nodes.tree import graph_of
from ..properties import file_rigs, settings

_SAME = 1e-5  # Between two keys. They are in single precision.
_SAME_FRAME = 1e-3
_OF_A_CYCLE = {"cycles": int, "in_place": bool, "key_curves": bool}
_MARK = {
    "origin": {"rig": str, "space": str},
    "recipe": {
        "verb": lambda verb: verb in ("bake", "drive", "bake_timeline"),
        "options": dict,
        "point": {str: float},
        "source": str,
    },
}
_OF_A_GRAPH = {
    "origin": {"rig": str, "graph": str},
    "recipe": {
        "verb": lambda verb: verb == graph_recipes.VERB,
        "options": dict,
        "source": str,
        "spaces": [str],
        "keyed": [str],
    },
}


@dataclass(frozen=True)
class Output:
    name: str  # of an action, or the path of an export
    kind: str  # "action", or an export's format
    # An edited one is the user's. A missing one has lost its files, or what it was made from. Neither is made again.
    state: Literal["current", "stale", "edited", "missing"]
    reason: str = ""
    row: int = -1  # of an export, in the space's list


def list_outputs(space: Any, progress: Progress | None = None) -> list[dict[str, str]]:
    """Return the `name`, `kind`, `state` and `reason` of each bake and export of the space."""
    cache.compiled(space, verify=True, progress=progress)
    found = [*(of_export(space, row) for row in range(len(space.exports))), *(of_bake(space, a) for a in bakes(space))]
    return [{"name": one.name, "kind": one.kind, "state": one.state, "reason": one.reason} for one in found]


def bakes(space: Any) -> Iterator[Action]:
    """Yield the actions that were baked from `space` or a graph that plays it, even if it or its rig was renamed."""
    rig = space.id_data
    names = {space.name, *(set(space.names.keys()) - set(settings(rig).spaces.keys()))}
    others = {other.name for other in file_rigs() if other != rig}
    for action in bpy.data.actions:
        mark = naming.mark_of(action)
        if action.library or slots.is_preview_copy(action) or names.isdisjoint(_spaces_in(mark)):
            continue
        of_rig = mark["origin"]["rig"]
        if of_rig == rig.name or (of_rig not in others and slots.keys_bones(slots.all_curves(action), rig)):
            yield action


def _spaces_in(mark: dict[str, Any]) -> list[str]:
    """Return the names of the spaces that a bake was made from, or none if its mark is damaged."""
    if fits(mark, _OF_A_GRAPH):
        return list(mark["recipe"]["spaces"])
    is_whole = fits(mark, _MARK) and (mark["recipe"]["verb"] != "bake" or fits(mark["recipe"]["options"], _OF_A_CYCLE))
    return [mark["origin"]["space"]] if is_whole else []


def of_bake(space: Any, action: Action) -> Output:
    recipe = naming.mark_of(action)["recipe"]
    if reason := naming.why_the_users(action, space.id_data):
        return Output(action.name, "action", "edited", f"It {reason}, so it is yours, and is left alone.")
    if recipe["verb"] == graph_recipes.VERB:
        return _of_graph(space.id_data, action)
    if recipe["verb"] == "bake":
        is_current = recipe["source"] == fingerprint(cache.compiled(space).spec) or _bakes_alike(space, action, recipe)
    elif lost := [
        n for key in recipes.SCENERY if (n := str(recipe["options"].get(key) or "")) and n not in bpy.data.objects
    ]:
        return Output(action.name, "action", "missing", f'"{lost[0]}", which it was made with, is gone.')
    elif recipe.get("keys") != recipes.request_keys(space):
        return Output(action.name, "action", "missing", "The request has other keys now. Bake it again to take those.")
    else:
        is_current = recipe["source"] == recipes.source_of(space, recipe["options"])
    return Output(action.name, "action", "current" if is_current else "stale")


def of_export(space: Any, row: int) -> Output:
    record = space.exports[row]
    path, recipe = records.path_of(record), records.recipe_of(record)
    found = records.on_disk(path, recipe["files"]) if recipe else set()
    if recipe is None or found <= {"missing"}:
        return Output(str(path), record.name, "missing", "Its files are gone. Export it again, or forget it.", row)
    if "edited" in found:
        return Output(str(path), record.name, "edited", "One of its files was changed, so it is left alone.", row)
    is_current = found == {"current"} and recipe["source"] == records.source_of(space)
    return Output(str(path), record.name, "current" if is_current else "stale", row=row)


def _of_graph(rig: Any, action: Action) -> Output:
    mark, tree = naming.mark_of(action), graph_of(rig)
    if tree is None or tree.name != mark["origin"]["graph"]:
        return Output(action.name, "action", "missing", f'The rig no longer has the graph "{mark["origin"]["graph"]}".')
    if lost := sorted(set(mark["recipe"]["keyed"]) - set(graph_recipes.keyed_properties(rig))):
        return Output(action.name, "action", "missing", f'The rig no longer plays the keys of "{lost[0]}".')
    is_current = mark["recipe"]["source"] == graph_recipes.source_of(rig)
    return Output(action.name, "action", "current" if is_current else "stale")


def _bakes_alike(space: Any, action: Action, recipe: dict[str, Any]) -> bool:
    """Most edits leave most bakes as they were, which only baking again can tell."""
    options = recipe["options"]
    try:
        built: BlendSpace = cycles.with_options(
            cache.compiled(space), *map(options.get, ("foot_lock", "root_motion", "warp"))
        )
        query = np.array([[recipe["point"].get(axis.name, 0.0) for axis in built.axes]])
        ((_, motion, found),) = cycles.motions(built, query, options["cycles"], options["in_place"])
    except BlendSpaceError:  # Updating it says why.
        return False
    keys = Writer(space.id_data, built.skeleton, built.keyed).keys(
        cycles.to_key(motion, found, options.get("key_curves"))
    )
    own = {(curve.data_path, curve.array_index): curve for curve in slots.all_curves(action)}
    marked = [marker.name for marker in action.pose_markers] == [event.name for event in found.events]
    if keys.shapes or not marked or own.keys() != {curve.channel for curve in keys.curves}:
        return False
    had = [curves.points(own[curve.channel], "co").reshape(-1, 2) for curve in keys.curves]
    return (
        all(len(points) == len(keys.frames) for points in had)
        and np.allclose(had, keys.points, atol=_SAME)
        and np.allclose(marker_frames(action), [event.frame for event in found.events], atol=_SAME_FRAME)
    )
