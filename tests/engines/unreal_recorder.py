"""A stand-in for Unreal's Python module, made from its published stubs. It refuses whatever they do not have."""

import inspect
import re
from pathlib import Path
from types import SimpleNamespace

from game_files import fbx_takes


def stubs_for(script, stub):
    """Return the text of the classes and functions that `script` names, and of their bases. The whole is 25 MB."""
    blocks = {re.match(r"\w+ (\w+)", text)[1]: text for text in re.split(r"\n(?=(?:class|def) \w)", stub)[1:]}
    wanted = {*re.findall(r"unreal\.(\w+)", script), "Array", "AssetTools", "LinearColor", "Text"} - {"py"}
    while bases := {base for name in wanted for base in _bases(blocks[name]) if base in blocks} - wanted:
        wanted |= bases
    kept = "\n".join([stub[: stub.index("\nclass ")], *(text for name, text in blocks.items() if name in wanted)])
    # Annotations and default arguments name classes that are left out.
    return "# mypy: ignore-errors\n" + re.sub(r"\b[A-Z]\w+\.[A-Z_0-9]+(?=[,)\]])", "...", kept)


def _bases(text):
    return re.findall(r"\w+", text.partition(":")[0])[2:] if text.startswith("class") else []


def recorder(stubs):
    """Return the module, its assets by path, and the calls to its libraries as (name, arguments)."""
    assets, calls, made = {}, [], {}
    declared = {"__name__": "unreal"}
    exec(stubs, declared)

    class Recorded:
        def __init__(self, *values):
            self.values, self.properties, self.name = values, {}, ""

        def get_editor_property(self, name):
            kind = self._kind_of(name, "Read-")
            default = [None] * 3 if name == "blend_parameters" else made[kind]() if kind in made else None
            return self.properties.setdefault(name, default)

        def set_editor_property(self, name, value):
            kind = self._kind_of(name)
            expected = {"bool": bool, "float": (int, float), "int32": int, "str": str}.get(kind) or made.get(
                kind, object
            )
            assert value is None or isinstance(value, expected | list if name == "blend_parameters" else expected), (
                name,
                value,
            )
            self.properties[name] = value

        def set_editor_properties(self, values):
            for name, value in values.items():
                self.set_editor_property(name, value)

        def _kind_of(self, name, access="Read-Write"):
            text = "".join(own.__doc__ or "" for own in declared[type(self).__name__].__mro__)
            found = re.search(rf"- ``{name}`` \((.*?)\): +\[{access}", text)
            assert found, f"{type(self).__name__} has no property {name} to edit"
            return found[1]

        @classmethod
        def cast(cls, value):
            assert isinstance(value, cls)
            return value

    def add(path, kind):
        asset = assets.setdefault(path, made[kind]())
        asset.name = path.rpartition("/")[2]
        return asset

    def import_tasks(_, tasks):
        (task,) = (one.properties for one in tasks)
        options, path = task["options"].properties, f"{task['destination_path']}/{task['destination_name']}"
        takes = list(fbx_takes(Path(task["filename"]))) * options["import_animations"]
        if options["import_mesh"]:
            add(path, "SkeletalMesh").properties["skeleton"] = add(f"{path}_Skeleton", "Skeleton")
        for take in takes:
            add(f"{path}_{take}" if len(takes) > 1 else path, "AnimSequence")

    answers = {
        "static_class": lambda kind: kind,
        "get_name": lambda asset: asset.name,
        "get_objects": lambda _: [None],
        "get_asset_tools": lambda _: made["AssetTools"](),
        "import_asset_tasks": import_tasks,
        "create_asset": lambda _, name, folder, kind, factory: add(f"{folder}/{name}", kind.__name__),
        "does_asset_exist": lambda _, path: path in assets,
        "load_asset": lambda _, path: assets[path],
        "list_assets": lambda _, folder, deep: [path for path in assets if path.rpartition("/")[0] == folder],
        "generated_class": lambda _, blueprint: blueprint.name,
        "get_console_variable_bool_value": lambda *_: True,
        "get_editor_subsystem": lambda kind: kind(),
    }

    def checked(name, function):
        def call(*arguments):
            inspect.signature(function).bind(*arguments)
            calls.append((name, arguments[1:]))
            return answers[name](*arguments) if name in answers else None

        return call

    for name, own in declared.items():
        if inspect.isfunction(own) and own.__module__ == "unreal":
            made[name] = checked(name, own)
        elif inspect.isclass(own) and own.__module__ == "unreal":
            members = {key: checked(key, one) for key, one in vars(own).items() if inspect.isfunction(one)}
            members |= {
                key: classmethod(checked(key, one.__func__))
                for key, one in vars(own).items()
                if isinstance(one, classmethod)
            }
            members = {key: one for key, one in members.items() if key[0] != "_" and key not in vars(Recorded)}
            made[name] = type(
                name,
                tuple(made[base.__name__] for base in own.__bases__ if base.__name__ in made) or (Recorded,),
                members,
            )
            for key in {*vars(own), *vars(own).get("__annotations__", ())}:
                if key.isupper():
                    setattr(made[name], key, made[name](key))
    return SimpleNamespace(**made), assets, calls
