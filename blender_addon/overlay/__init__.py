"""The editor in the 3D viewport: the graph, its gizmo and the stage. `core.view` works out what they look like."""

from . import drawing, feet, gizmo, jobs, state
from .stage import figures, picking, shaders, staging

MODULES = (state, jobs, feet, figures, shaders, staging, drawing, gizmo, picking)
