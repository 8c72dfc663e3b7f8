"""The Python interface. These names, their arguments and their results stay stable; docs/python.md describes them.

Values are in file units: m/s, metres, degrees. Bad input raises `BlendSpaceError`, and changes nothing.
"""
# ruff: noqa: F401

from ..core.base.errors import BlendSpaceError
from ..core.formats.cryengine.files import convert
from .baking.cycles import bake, describe, evaluate, grid, read_points
from .batch.running import run_batch
from .building import build_space
from .checking import check
from .cryengine.importing import import_bspace, match_clips, missing_clips
from .cryengine.linking import reload_bspace
from .demo.scene import add_demo_scene
from .demo.showcase import run_demo
from .demo.spaces import add_demo
from .driving.operations import bake_timeline, drive
from .editing.annotation import annotate, duplicate_example
from .editing.cleanup import add_marker, add_mirror, contacts, find_cycles, set_contacts, suggest_examples
from .editing.extensions import add_extrapolated, combine, set_bone_smoothing, set_joint_mask, train_network
from .editing.faces import add_face, describe_faces, generate_faces, remove_faces
from .editing.gaps import fill_gaps
from .editing.made_examples import make_example
from .editing.ordering import move_axis, move_space
from .editing.presets import add_preset
from .editing.renaming import update_actions
from .editing.root_bone import add_root_bone
from .editing.spaces import (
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
from .export.baking import bake_to_file
from .export.formats import export
from .inbetween.learning import score_inbetweening, train_inbetweener
from .inbetween.operations import inbetween, transition
from .loading import import_clips, load_inputs, open_blend
from .measuring.clips import analyze
from .nodes.operations import add_node, bake_graph, find_graph, graph_problems, new_graph, preview_graph
from .nodes.states import set_state
from .outputs.listing import list_outputs
from .outputs.updating import update_outputs
from .preview import set_preview
from .retargeting.bone_maps import bone_map, set_bone_map, write_bone_map
from .retargeting.operations import retarget

__all__ = [name for name in dir() if not name.startswith("_")]
