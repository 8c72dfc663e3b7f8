"""Opening and saving .blend files, and putting the clips of BVH, FBX, glTF and .blend files on one rig."""

from .blend_files import find_rig, open_blend, save_blend
from .libraries import missing_libraries
from .loader import Loaded, import_clips, load_inputs

__all__ = ["Loaded", "find_rig", "import_clips", "load_inputs", "missing_libraries", "open_blend", "save_blend"]
