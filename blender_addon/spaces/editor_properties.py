"""What a .blend stores for the editor. It is attached to the classes of `properties`, and the same promise holds.

Only the faces can change the blend. They refer to examples by `uid`, which survives removing, reordering and renaming.
"""

from __future__ import annotations

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup, Screen

from ...core.faces.shapes import MAX_CORNERS
from ...core.view.heat import HEAT_MAPS
from . import cache
from .properties import AxisSettings, BlendSpaceSettings, ExampleSettings, attach, detach


def redraw(self: Any, context: Any) -> None:
    cache.redraw()


def _plain(kind: Any, name: str, description: str, **more: Any) -> Any:
    """Return a property that cannot be keyed, and that redraws the viewports."""
    return kind(name=name, description=description, options=set(), update=redraw, **more)


def _switch(name: str, description: str, default: bool = True) -> Any:
    return _plain(BoolProperty, name, description, default=default)


class FaceSettings(PropertyGroup):
    corners: IntVectorProperty(size=MAX_CORNERS, options=set())  # examples' `uid`s in winding order, then zeros


class ViewSettings(PropertyGroup):
    # Axes are named, so that removing one leaves the choice of the others alone. Empty chooses for the user.
    axis_x: StringProperty(options=set())
    axis_y: StringProperty(options=set())
    use_polar: _switch("Polar", "Show a direction as a compass, with forward at the top")
    heat_map: _plain(
        EnumProperty,
        "Heat Map",
        "What to colour the graph by",
        items=[
            ("NONE", "None", "No heat map", 0),
            *((name, kind.label, kind.description, kind.number) for name, kind in HEAT_MAPS.items()),
        ],
    )
    grid: _plain(
        EnumProperty,
        "Grid",
        "Which grid of points to show",
        items=[
            ("NONE", "None", "No grid", 0),
            ("EXPORT", "Virtual Examples", "The points of the virtual example grid, which a .bspace holds", 1),
            ("BAKE", "Bake", "The points that Bake Grid makes actions for", 2),
        ],
    )
    show_names: _switch("Names", "Name the examples. A name that finds no room appears under the pointer")
    show_weights: _switch("Weights", "Show how much of each example is in the blend")
    show_hull: _switch("Hull", "Shade the region that mixes of the examples can reach")
    show_faces: _switch("Faces", "Show the faces, and light the one that holds the request")
    show_problems: _switch("Problems", "Mark holes, overlaps, slivers, twisted faces, coincident and unused examples")
    show_path: _switch("Path", "Draw where the blend is going, with a mark every half second")
    show_stage: _switch("Stage", "Show a small figure for each example beside the character, at its position", False)
    stage_size: _plain(
        FloatProperty, "Size", "The stage's width, in body heights", default=2.0, min=0.5, max=100, soft_max=8
    )
    figure_size: _plain(
        FloatProperty, "Figures", "The figures' size beside the character's", default=0.28, min=0.02, max=1.0
    )


class GraphSettings(PropertyGroup):
    """Kept with the screen, like the rest of the interface, so that undo leaves it alone."""

    show: _switch("Graph", "Show the space in the viewport. Drag in it to scrub the blend")
    mode: _plain(
        EnumProperty,
        "Mode",
        "What dragging in the graph does. Tab over the graph switches it",
        items=[
            ("SCRUB", "Scrub", "Drag anywhere to move the request", 0),
            ("EDIT", "Edit", "Select and move examples, and make faces", 1),
        ],
    )
    # In pixels at an interface scale of 1, from the bottom left of what the toolbar and sidebar leave free.
    corner: FloatVectorProperty(size=2, default=(10, 10), options=set())
    size: FloatVectorProperty(size=2, default=(440, 410), options=set())


CLASSES = (FaceSettings, ViewSettings, GraphSettings)
_ATTACHED: dict[Any, dict[str, Any]] = {
    AxisSettings: {
        "smoothing": _plain(
            FloatProperty,
            "Smoothing",
            "Seconds that playback takes to catch up with the request, as a game would. Cycle bakes ignore it",
            min=0,
            max=60,
            soft_max=2,
            step=5,
            unit="TIME_ABSOLUTE",
        )
    },
    ExampleSettings: {
        "uid": IntProperty(options=set()),  # 0 until a face or a pseudo example needs it
        "select": _switch("Select", "Whether the example is selected in the graph", False),
        "note": _plain(StringProperty, "Note", "Anything worth remembering. It appears when you point at the example"),
        "tags": _plain(StringProperty, "Tags", "Words to find and select examples by, separated by commas"),
        "use_color": _switch("Own Color", "Choose the example's color yourself", False),
        "color": _plain(
            FloatVectorProperty,
            "Color",
            "The example's color",
            subtype="COLOR_GAMMA",
            min=0,
            max=1,
            default=(0.8, 0.8, 0.8),
        ),
    },
    BlendSpaceSettings: {"faces": CollectionProperty(type=FaceSettings), "view": PointerProperty(type=ViewSettings)},
    Screen: {"blend_space_graph": PointerProperty(type=GraphSettings)},
}


def register() -> None:
    attach(_ATTACHED)


def unregister() -> None:
    detach(_ATTACHED)
