"""The editor in the 3D viewport: the graph, its gizmo and the stage. `core.view` works out what they look like."""

from . import drawing, gizmo, jobs, state

MODULES = (state, jobs, drawing, gizmo)
