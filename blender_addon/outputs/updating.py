"""Making stale bakes and exports again, just as they were asked for."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bpy.types import Action

from ...core.base.errors import BlendSpaceError
from ...core.base.files import unusable
from ...core.base.progress import Progress, Steps, finish
from .. import cache
from ..baking import cycles, naming
from ..driving.operations import bake_timeline, drive
from ..export import records
from ..export.baking import bake_to_file
from ..export.formats import export_steps
from ..export.job import ExportJob
from ..export.options import FileOptions
from ..nodes import recipes as graph_recipes
from ..nodes.operations import bake_graph
from . import listing

_VERBS: dict[str, Callable[..., Any]] = {verb.__name__: verb for verb in (bake_to_file, drive, bake_timeline)}
# A .blend may come from anyone, and what it says must not make us replace files or assign actions.
_NEVER_STORED = {"space", "rig", "force", "progress", "assign"}


def update_outputs(space: Any, progress: Progress | None = None) -> dict[str, Any]:
    """Make the space's stale bakes and exports again. Those that were edited are left alone.

    Return the names of those `updated`, of those that `failed`, and `warnings`.
    """
    return finish(update_steps(space), progress)


def update_steps(space: Any) -> Steps[dict[str, Any]]:
    """As `update_outputs`. Each output is whole, old or new, wherever this is stopped."""
    cache.compiled(space, verify=True)
    result: dict[str, Any] = {"updated": [], "failed": [], "warnings": []}
    batches: dict[str, list[Action]] = {}
    actions = list(listing.bakes(space))
    for done, action in enumerate(actions):
        yield "Comparing", done, len(actions)
        if listing.of_bake(space, action).state == "stale":
            recipe = naming.mark_of(action)["recipe"]
            alike = json.dumps(recipe["options"]) if recipe["verb"] == "bake" else action.name
            batches.setdefault(alike, []).append(action)
    for batch in batches.values():
        with _noting(result, [action.name for action in batch]):
            result["warnings"] += yield from _bake_again(space, batch)
    for row in range(len(space.exports)):
        yield "Exporting", row, len(space.exports)
        if (output := listing.of_export(space, row)).state == "stale":
            with _noting(result, [output.name]):
                result["warnings"] += yield from _export_again(space, row, Path(output.name))
    return {**result, "warnings": list(dict.fromkeys(result["warnings"]))}


def forget_export(space: Any, row: int) -> None:
    """Stop keeping an export up to date. Its files stay."""
    if not 0 <= row < len(space.exports):
        raise BlendSpaceError(f'"{space.name}" has no such export. Choose one from its list.')
    space.exports.remove(row)


def _bake_again(space: Any, batch: Sequence[Action]) -> Steps[list[str]]:
    marks = [naming.mark_of(action) for action in batch]
    if marks[0]["recipe"]["verb"] == graph_recipes.VERB:
        graph_recipes.follow_rig(space.id_data, marks[0]["origin"])
        options = _known(bake_graph, {**marks[0]["recipe"]["options"], "name": batch[0].name})
        return list(bake_graph(space.id_data, **options)["warnings"])
    for action, mark in zip(batch, marks, strict=True):  # The rig or the space may have been renamed.
        origin = {**mark["origin"], "rig": space.id_data.name, "space": space.name}
        naming.amend_mark(action, origin=origin, rig=naming.baked_for(mark))
    recipe, axes = marks[0]["recipe"], cache.compiled(space).axes
    options = recipe["options"]
    if recipe["verb"] != "bake":
        with _requesting(space, recipe["point"]):
            return _call(recipe["verb"], space, {**options, "name": batch[0].name})
    points = [{a.name: mark["recipe"]["point"].get(a.name, 0.0) / a.kind.in_core for a in axes} for mark in marks]
    count = options["cycles"] if space.repeats else 1
    prepared = cycles.prepare(
        space, points, count, None, options.get("foot_lock"), options.get("root_motion"), None, options.get("warp")
    )
    made = yield from cycles.bake_steps(space, prepared, count, options["in_place"], None, options["key_curves"], batch)
    return [warning for action in made["actions"] for warning in action["warnings"]]


def _export_again(space: Any, row: int, path: Path) -> Steps[list[str]]:
    recipe: Any = records.recipe_of(space.exports[row])
    options = {name: value for name, value in recipe["options"].items() if name not in ("path", "options")}
    if recipe["verb"] != "export":
        return _call(recipe["verb"], space, {**options, "path": path})
    job = ExportJob(space, path, options=FileOptions(**_known(FileOptions, options)), **_known(ExportJob, options))
    written = yield from export_steps(job, options.get("format", ""))
    return [warning for warning in written["warnings"] if warning not in cache.peek(space).warnings]


def _known(function: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the stored `options` that `function` may be given."""
    return {
        name: options[name] for name in inspect.signature(function).parameters.keys() - _NEVER_STORED if name in options
    }


def _call(verb: str, space: Any, options: Mapping[str, Any]) -> list[str]:
    result = _VERBS[verb](space, **_known(_VERBS[verb], options))
    return [warning for warning in result["warnings"] if warning not in cache.peek(space).warnings]


@contextmanager
def _requesting(space: Any, values: Mapping[str, float]) -> Iterator[None]:
    before = [axis.value for axis in space.axes]
    space.axes.foreach_set("value", [values.get(axis.axis_name, axis.value) for axis in space.axes])
    try:
        yield
    finally:
        space.axes.foreach_set("value", before)


@contextmanager
def _noting(result: dict[str, Any], names: list[str]) -> Iterator[None]:
    """One output that cannot be made does not hold up the others."""
    try:
        yield
    except (BlendSpaceError, OSError) as error:
        result["failed"] += names
        result["warnings"].insert(
            0, f'"{names[0]}" is still stale. {unusable(error) if isinstance(error, OSError) else error}'
        )
    else:
        result["updated"] += names
