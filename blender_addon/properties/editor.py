"""How the viewport editor shows a space. None of it changes the blend."""

from __future__ import annotations

from bpy.props import (
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from ...core.view.heat_map import HEAT_MAPS
from .property_kinds import display_setting, display_switch


class ViewSettings(PropertyGroup):
    # Axes are named, so that removing one leaves the choice of the others alone. Empty chooses for the user.
    axis_x: StringProperty(options=set())
    axis_y: StringProperty(options=set())
    use_polar: display_switch("Polar", "Show a direction as a compass, with forward at the top")
    heat_map: display_setting(
        EnumProperty,
        "Heat Map",
        "What to colour the plot by",
        items=[
            ("NONE", "None", "No heat map", 0),
            *((name, kind.label, kind.description, kind.number) for name, kind in HEAT_MAPS.items()),
        ],
    )
    grid: display_setting(
        EnumProperty,
        "Grid",
        "Which grid of points to show",
        items=[
            ("NONE", "None", "No grid", 0),
            ("EXPORT", "Virtual Examples", "The points of the virtual example grid, which a .bspace holds", 1),
            ("BAKE", "Bake", "The points that Bake Grid makes actions for", 2),
        ],
    )
    show_names: display_switch("Names", "Name the examples. A name that finds no room appears under the pointer")
    show_weights: display_switch("Weights", "Show how much of each example is in the blend")
    show_hull: display_switch("Hull", "Shade the region that mixes of the examples can reach")
    show_faces: display_switch("Faces", "Show the faces, and light the one that holds the request")
    show_problems: display_switch(
        "Problems", "Mark holes, overlaps, slivers, twisted faces, coincident and unused examples"
    )
    show_path: display_switch("Path", "Draw where the blend is going, with a mark every half second")
    show_footprints: display_switch("Footprints", "Draw where the feet have landed, and where they will")
    show_ghost: display_switch("Ghost", "While you edit an example, show the blend over it")
    show_stage: display_switch(
        "Stage", "Show the whole space as small copies of the character. Click one to go there", False
    )
    stage_figures: display_setting(
        EnumProperty,
        "Figures At",
        "Where the figures stand",
        items=[
            ("EXAMPLES", "Examples", "One for each example", 0),
            ("GRID", "Grid", "One at each point of a grid that the space reaches", 1),
        ],
    )
    stage_points: display_setting(IntProperty, "Points", "Figures on each axis of the grid", default=7, min=2, max=20)
    stage_size: display_setting(
        FloatProperty, "Size", "The stage's width, in body heights", default=2.0, min=0.5, max=100, soft_max=8
    )
    figure_size: display_setting(
        FloatProperty, "Figures", "The figures' size beside the character's", default=0.28, min=0.02, max=1.0
    )


class GraphSettings(PropertyGroup):
    """Kept with the screen, like the rest of the interface, so that undo leaves it alone."""

    show: display_switch("Plot", "Show the space in the viewport. Drag in it to scrub the blend")
    show_footfalls: display_switch(
        "Footfalls", "Chart when each foot is down, in every example and in the blend", False
    )
    mode: display_setting(
        EnumProperty,
        "Mode",
        "What dragging in the plot does. Tab over the plot switches it",
        items=[
            ("SCRUB", "Scrub", "Drag anywhere to move the request", 0),
            ("EDIT", "Edit", "Select and move examples, and make faces", 1),
        ],
    )
    # In pixels at an interface scale of 1, from the bottom left of what the toolbar and sidebar leave free.
    corner: FloatVectorProperty(size=2, default=(10, 10), options=set())
    size: FloatVectorProperty(size=2, default=(440, 410), options=set())
