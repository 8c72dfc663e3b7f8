"""The add-on's preferences, and the style that they and Blender's theme make."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import blf
from bpy.props import FloatProperty, FloatVectorProperty
from bpy.types import AddonPreferences, Context

from ..core.view.canvas import faded
from ..core.view.style import Style
from .adapter import redraws

_ADD_ON = (__package__ or "").rpartition(".")[0]
_COLORS = ("request", "measured", "hull", "face", "problem")


def _color(name: str, description: str) -> Any:
    default = getattr(Style, name)[:3]
    return FloatVectorProperty(
        name=name.title(),
        description=description,
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        default=default,
        update=redraws.request,
    )


def _size(name: str, description: str, default: float, least: float, most: float) -> Any:
    return FloatProperty(
        name=name, description=description, default=default, min=least, max=most, update=redraws.request
    )


class Preferences(AddonPreferences):
    bl_idname = _ADD_ON

    request_color: _color("request", "The ring that you drag. White stands for the theme's text color")
    measured_color: _color("measured", "The dot that shows what the blend really does, and its path")
    hull_color: _color("hull", "The region that the examples reach")
    face_color: _color("face", "Faces")
    problem_color: _color("problem", "Problems, and a measured point that misses the request")
    marker_size: _size("Markers", "The size of the examples' markers", 1.0, 0.5, 2.5)
    text_size: _size("Text", "The size of the plot's text, beside that of the interface", 1.0, 0.7, 1.6)
    opacity: _size("Opacity", "How much the plot hides of the scene behind it", 1.0, 0.2, 1.0)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.use_property_split = True
        row = layout.row()
        for names in ([f"{name}_color" for name in _COLORS], ["marker_size", "text_size", "opacity"]):
            column = row.column()
            for name in names:
                column.prop(self, name, slider=True)


def current_style(context: Any) -> Style:
    preferences = context.preferences
    entry = preferences.addons.get(_ADD_ON)  # There is none when a script registered the package.
    ours = entry.preferences if entry else None
    theme, scale = preferences.themes[0], preferences.system.ui_scale or 1.0
    # A menu's text on a menu's ground is a pair that every theme keeps readable.
    widgets, opacity = theme.user_interface, getattr(ours, "opacity", 1.0)
    ground, text = widgets.wcol_menu_back.inner, faded(widgets.wcol_menu_item.text, 1.0)
    colors: dict[str, Any] = {
        name: faded(getattr(ours, f"{name}_color", getattr(Style, name)), 1.0) for name in _COLORS
    }
    if min(colors["request"]) == 1:
        colors["request"] = text
    return Style(
        scale=scale,
        font=preferences.ui_styles[0].widget.points * scale * getattr(ours, "text_size", 1.0),
        marker=Style.marker * scale * getattr(ours, "marker_size", 1.0),
        panel=faded([0.92 * part + 0.08 * ink for part, ink in zip(ground, text, strict=True)], opacity),
        well=faded(ground, opacity),
        button=faded(text, 0.16),
        pressed=faded(widgets.wcol_radio.inner_sel, 1.0),
        text=text,
        selected=faded(theme.view_3d.object_selected, 1.0),
        active=faded(theme.view_3d.object_active, 1.0),
        measure=_text_width,
        **colors,
    )


@lru_cache(maxsize=4096)
def _text_width(text: str, font: float) -> float:
    blf.size(0, font)
    return blf.dimensions(0, text)[0]


CLASSES = (Preferences,)
