"""Running a rig's graph over its scene. The preview and the bake both use this."""

from __future__ import annotations

from dataclasses import dataclass, field

from bpy.types import NodeTree, Object

from ...core.base.errors import BlendSpaceError
from ...core.base.in_progress import InProgress
from ...core.base.progress import Progress
from ...core.graph.checking import problems
from ...core.graph.model import Graph
from ...core.graph.running import Result, run
from ...core.graph.wiring import Wiring
from ...core.space.space import BlendSpace
from ..adapter.posing import Poser
from ..adapter.rig import scene_of
from ..properties.reading import check_version
from . import attachments, states
from .conversion import strangers, translate
from .scene_queries import SceneWorld
from .tree import graph_of

busy = InProgress()  # What happens meanwhile is not the user's doing.


@dataclass(eq=False)
class Outcome:
    """There is a `result`, or there are `errors`. It holds no reference to Blender's data."""

    result: Result | None = None
    problems: dict[str, list[str]] = field(default_factory=dict)  # by node; "" is the graph as a whole
    errors: list[str] = field(default_factory=list)  # those that stop it; a node that feeds nothing does not
    warnings: list[str] = field(default_factory=list)
    carried: dict[str, attachments.CarriedKeys] = field(default_factory=dict)  # by object
    spaces: dict[str, BlendSpace] = field(default_factory=dict)
    clips: dict[tuple[str, bool], BlendSpace] = field(default_factory=dict)  # by action, and whether it loops
    poser: Poser | None = None
    shown: object = None  # what the preview last made of it


def quick_problems(tree: NodeTree, rig: Object | None) -> dict[str, list[str]]:
    """Return those that need no action or mesh to be read."""
    try:
        return problems(translate(tree, rig)) | strangers(tree)
    except BlendSpaceError as error:
        return {"": [str(error)]}


def work_out(
    rig: Object,
    frames: tuple[int, int] | None,
    verify: bool = False,
    foot_lock: bool = True,
    progress: Progress | None = None,
) -> Outcome:
    """Without `frames`, only look for problems. It evaluates other scenes, so it must not run in a window's render."""
    tree = graph_of(rig)
    with busy:
        world = SceneWorld(rig, verify)
        outcome = Outcome(spaces=world.spaces, clips=world.clips)
        try:
            check_version(rig)
            graph = translate(tree, rig)
            outcome.problems = problems(graph, world) | _carrying_problems(graph, world, rig) | strangers(tree)
            needed = {"", *Wiring(graph).needed(), *strangers(tree)}
            outcome.errors = messages({node: texts for node, texts in outcome.problems.items() if node in needed})
            outcome.warnings = states.lost_keys(rig)
            if frames and not outcome.errors:
                attachments.give_back(rig)
                result = run(graph, world, *frames, foot_lock, progress)
                span = range(result.shot.first, result.shot.last + 1)
                for name, carried in result.carried.items():
                    outcome.carried[name] = attachments.keys_of(world.object(name), rig, carried, span)
                outcome.result = result
                outcome.warnings += result.warnings
        except BlendSpaceError as error:
            outcome.problems[""] = outcome.errors = [str(error)]
    return outcome


def messages(found: dict[str, list[str]]) -> list[str]:
    return [f'Node "{node}": {text}' if node else text for node, texts in found.items() for text in texts]


def scene_range(rig: Object) -> tuple[int, int]:
    scene = scene_of(rig)
    return scene.frame_start, max(scene.frame_end, scene.frame_start + 2)


def _carrying_problems(graph: Graph, world: SceneWorld, rig: Object) -> dict[str, list[str]]:
    found = {}
    for node in graph.nodes:
        try:
            if node.kind == "bone_position" and node.options["object"]:
                attachments.check(world.object(node.options["object"]), rig)
        except BlendSpaceError as error:
            found[node.name] = [str(error)]
    return found
