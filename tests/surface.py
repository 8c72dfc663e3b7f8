"""The public surface as lines of text, one for each promise. `python tests/surface.py` adds today's to the list."""

import argparse
import inspect
import os
import sys
from pathlib import Path

LIST = Path(__file__).parent / "fixtures" / "surface.txt"


def surface():
    return {*_functions(), *_commands(), *_operators(), *_stored()}


def _functions():
    from blendspace import core
    from blendspace.blender_addon import api

    for prefix, module in (("api", api), ("core", core)):
        for name in module.__all__:
            yield f"{prefix}.{name}"
            function = getattr(module, name)
            given = list(inspect.signature(function).parameters.values()) if inspect.isfunction(function) else []
            needed = [one for one in given if one.default is one.empty and one.kind.name[:3] != "VAR"]
            yield f"{prefix}.{name} needs {len(needed)}"
            for place, one in enumerate(given):
                how = f"#{place}" if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD) else one.kind.name
                default = "" if one.default is one.empty else f"={one.default!r}"
                yield f"{prefix}.{name}({one.name}{default}) {how.lower()}"


def _commands(parser=None):
    from blendspace.blender_addon.cli import arguments

    parser = parser or arguments._parser()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _commands(command)
        elif action.dest != "help":
            takes = {None: "one", 0: "none"}.get(action.nargs, action.nargs)
            for flag in action.option_strings or [action.dest.upper()]:
                yield f"{parser.prog} {flag} takes {takes}"
                if not action.required:
                    yield f"{parser.prog} {flag} is optional"


def _operators():
    import bpy

    for name in dir(bpy.ops.blendspace):
        yield f"ops.{name}"
        for about in getattr(bpy.ops.blendspace, name).get_rna_type().properties:
            if about.identifier != "rna_type":
                yield from _property(f"ops.{name}", about, numbered=False)


def _stored():
    import bpy
    from blendspace import registration

    yield from _below("Object.blend_spaces", bpy.types.Object.bl_rna.properties["blend_spaces"].fixed_type)
    yield from _below("Screen.blend_space_graph", bpy.types.Screen.bl_rna.properties["blend_space_graph"].fixed_type)
    for cls in (cls for module in registration._MODULES for cls in getattr(module, "CLASSES", ())):
        if issubclass(cls, bpy.types.NodeTree | bpy.types.Node | bpy.types.NodeSocket):
            yield cls.bl_idname
            yield from _below(cls.bl_idname, cls.bl_rna)
            for side in ("inputs", "outputs") if hasattr(cls, "spec") else ():
                yield from (f"{cls.bl_idname}.{side}[{one.name}] {one.type}" for one in getattr(cls.spec, side))


def _below(path, struct):
    import bpy

    for about in struct.properties:
        if about.is_runtime and not about.is_skip_save:  # The others are Blender's own, or views for the panels.
            yield from _property(path, about, numbered=True)
            held = getattr(about, "fixed_type", None)
            if held and held.base and held.base.identifier == bpy.types.PropertyGroup.__name__:
                yield from _below(f"{path}.{about.identifier}", held)


def _property(path, about, numbered):
    """A file leaves out what was never set, so a default is as much a part of it as a name."""
    path, size = f"{path}.{about.identifier}", getattr(about, "array_length", 0)
    yield f"{path} {about.type.lower()}" + f"[{size}]" * bool(size)
    for item in getattr(about, "enum_items", ()):
        yield f"{path} has {item.identifier}" + f"={item.value}" * numbered
    if numbered and not about.is_enum_flag and hasattr(about, "default"):
        values = about.default_array if size else [about.default]
        yield f"{path} defaults to " + ",".join(f"{v:g}" if isinstance(v, float) else repr(v) for v in values)


if __name__ == "__main__":
    import conftest  # noqa: F401

    sys.modules["blendspace"].register()
    LIST.write_text("\n".join(sorted({*LIST.read_text().splitlines(), *surface()})) + "\n")
    os._exit(0)
