"""The Python interface. These names, their arguments and their results stay stable; docs/python.md describes them.

Values are in file units: m/s, metres, degrees. Bad input raises `BlendSpaceError`, and changes nothing.
"""
# ruff: noqa: F401

from ..core.errors import BlendSpaceError
from ..core.formats.cryengine import convert
from .analysis import analyze
from .baking import bake, describe, evaluate, grid, read_points
from .batch import run_batch
from .building import build_space
from .checking import check
from .cryengine import import_bspace, match_clips, missing_clips, reload_bspace
from .demo.scene import add_demo_scene
from .demo.showcase import run_demo
from .demo.spaces import add_demo
from .driving.verbs import bake_timeline, drive
from .engines.baking import bake_to_file
from .exporting import export
from .inbetween.learning import score_inbetweening, train_inbetweener
from .inbetween.verbs import inbetween, transition
from .loading import import_clips, load_inputs, open_blend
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

__all__ = [name for name in dir() if not name.startswith("_")]
