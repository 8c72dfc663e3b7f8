"""What the manual shows and what files store, a line each. `python tests/surface.py` adds today's to the list."""

import argparse
import inspect
import os
import re
import sys
from pathlib import Path

LIST = Path(__file__).parent / "fixtures" / "surface.txt"
DOCS = Path(__file__).parents[1] / "docs"


def surface():
    return {*_functions(), *_commands(), *_operators(), *_stored()}


def promised():
    """Return the part of the surface that users can know of."""
    manual = "\n".join(page.read_text(encoding="utf-8") for page in sorted(DOCS.rglob("*.md")))
    flags = {*re.findall(r"--[a-z][\w-]*", manual)}
    commands = {line for line in _commands() if {*re.findall(r"(?<!\S)-\S+", line)} <= flags}
    return {*_functions(manual), *commands, *_operators(), *_stored()}


def _functions(manual=None):
    """Yield each function's arguments, and their places. With a `manual`, only as far as its calls show them."""
    from blendspace import core
    from blendspace.blender_addon import api

    for prefix, module in (("api", api), ("core", core)):
        for name in module.__all__:
            if manual and not re.search(rf"[`.]{name}\b", manual):
                continue
            yield f"{prefix}.{name}"
            function = getattr(module, name)
            given = list(inspect.signature(function).parameters.values()) if inspect.isfunction(function) else []
            calls = re.findall(rf"\b{name}\((.*?)\)(?:`|$)", manual or "", re.MULTILINE)
            for place, one in enumerate(given):
                if manual and not any(re.search(rf"\b{one.name}\b", call) for call in calls):
                    continue
                yield f"{prefix}.{name}({one.name})"
                if one.default is not one.empty:
                    yield f"{prefix}.{name}({one.name}) is optional"
                # The manual writes `name=` for an argument that is passed by name.
                in_order = any(re.search(rf"\b{one.name}(?!=(,|$))\b", call) for call in calls)
                if one.kind is one.POSITIONAL_OR_KEYWORD and (in_order or not manual):
                    yield f"{prefix}.{name}({one.name}) #{place}"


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
    """The manual shows one argument of operators."""
    import bpy

    for name in dir(bpy.ops.blendspace):
        if "actions" in getattr(bpy.ops.blendspace, name).get_rna_type().properties:
            yield f"ops.{name}(actions)"


def _stored():
    import bpy

    yield from _below("Object.blend_spaces", bpy.types.Object.bl_rna.properties["blend_spaces"].fixed_type)
    yield from _below("Screen.blend_space_graph", bpy.types.Screen.bl_rna.properties["blend_space_graph"].fixed_type)
    for cls in _subclasses(bpy.types.NodeTree, bpy.types.Node, bpy.types.NodeSocket):
        if getattr(cls, "bl_idname", "").startswith("BlendSpace") and cls.is_registered:
            yield cls.bl_idname
            yield from _below(cls.bl_idname, cls.bl_rna)
            for side in ("inputs", "outputs") if hasattr(cls, "spec") else ():
                yield from (f"{cls.bl_idname}.{side}[{one.name}] {one.type}" for one in getattr(cls.spec, side))


def _subclasses(*bases):
    for base in bases:
        yield from (*base.__subclasses__(), *_subclasses(*base.__subclasses__()))


def _below(path, struct):
    import bpy

    for about in struct.properties:
        if about.is_runtime and not about.is_skip_save:  # The others are Blender's own, or views for the panels.
            yield from _property(path, about)
            held = getattr(about, "fixed_type", None)
            if held and held.base and held.base.identifier == bpy.types.PropertyGroup.__name__:
                yield from _below(f"{path}.{about.identifier}", held)


def _property(path, about):
    """A file leaves out what was never set, so a default is as much a part of it as a name."""
    path, size = f"{path}.{about.identifier}", getattr(about, "array_length", 0)
    yield f"{path} {about.type.lower()}" + f"[{size}]" * bool(size)
    for item in getattr(about, "enum_items", ()):
        yield f"{path} has {item.identifier}={item.value}"
    if not about.is_enum_flag and hasattr(about, "default"):
        values = about.default_array if size else [about.default]
        yield f"{path} defaults to " + ",".join(f"{v:g}" if isinstance(v, float) else repr(v) for v in values)


if __name__ == "__main__":
    import conftest  # noqa: F401

    sys.modules["blendspace"].register()
    LIST.write_text("\n".join(sorted({*LIST.read_text().splitlines(), *promised()})) + "\n")
    os._exit(0)
