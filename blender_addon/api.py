"""The Python interface. These names, their arguments and their results stay stable; docs/python.md describes them.

Values are in file units: m/s, metres, degrees. Bad input raises `BlendSpaceError`, and changes nothing.
"""

from ..core.errors import BlendSpaceError
from .analysis import analyze
from .baking import bake, describe, evaluate, grid
from .batch import run_batch
from .checking import check
from .cryengine import import_bspace, match_clips, missing_clips, reload_bspace
from .demo.scene import add_demo_scene
from .demo.spaces import add_demo
from .driving.verbs import bake_timeline, drive
from .engines.baking import bake_to_file
from .exporting import export
from .inbetween.learning import score_inbetweening, train_inbetweener
from .inbetween.verbs import inbetween, transition
from .loading import import_clips, load_inputs
from .nodes.states import set_state
from .nodes.verbs import add_node, bake_graph, find_graph, graph_problems, new_graph, preview_graph
from .preview import set_preview
from .rooting import add_root_bone
from .spaces.annotation import annotate, duplicate_example
from .spaces.cleanup import add_marker, add_mirror, contacts, find_cycles, set_contacts, suggest_examples
from .spaces.editing import (
    add_axis,
    add_example,
    correct_rig,
    find_space,
    new_space,
    remove_axis,
    remove_example,
    remove_space,
    set_position,
    set_request,
)
from .spaces.faces import add_face, describe_faces, generate_faces, remove_faces
from .spaces.gaps import fill_gaps
from .spaces.model import add_extrapolated, combine, set_joint_mask, train_network
from .spaces.ordering import move_axis, move_space
from .spaces.presets import add_preset
from .spaces.renaming import update_actions

__all__ = [
    "BlendSpaceError",
    "add_axis",
    "add_demo",
    "add_demo_scene",
    "add_example",
    "add_extrapolated",
    "add_face",
    "add_marker",
    "add_mirror",
    "add_node",
    "add_preset",
    "add_root_bone",
    "analyze",
    "annotate",
    "bake",
    "bake_graph",
    "bake_timeline",
    "bake_to_file",
    "check",
    "combine",
    "contacts",
    "correct_rig",
    "describe",
    "describe_faces",
    "drive",
    "duplicate_example",
    "evaluate",
    "export",
    "fill_gaps",
    "find_cycles",
    "find_graph",
    "find_space",
    "generate_faces",
    "graph_problems",
    "grid",
    "import_bspace",
    "import_clips",
    "inbetween",
    "load_inputs",
    "match_clips",
    "missing_clips",
    "move_axis",
    "move_space",
    "new_graph",
    "new_space",
    "preview_graph",
    "reload_bspace",
    "remove_axis",
    "remove_example",
    "remove_faces",
    "remove_space",
    "run_batch",
    "score_inbetweening",
    "set_contacts",
    "set_joint_mask",
    "set_position",
    "set_preview",
    "set_request",
    "set_state",
    "suggest_examples",
    "train_inbetweener",
    "train_network",
    "transition",
    "update_actions",
]
