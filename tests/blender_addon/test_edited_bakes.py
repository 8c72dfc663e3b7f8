"""Any change at all to a bake makes it the user's, and only an untouched one is replaced."""

import json
from pathlib import Path

import bpy
import pytest
from blendspace.blender_addon import api
from playback import add_object, curves_of, key_data
from projects import reopen, shown, small_project
from shots import add_curve
from walkers import played

SLOTTED = bpy.app.version >= (4, 4)
VERBS = {
    "bake": lambda: api.bake(api.find_space(), {"speed": 2})["actions"][0],
    "timeline": lambda: api.bake_timeline(api.find_space())["actions"][0],
    "drive": lambda: api.drive(api.find_space(), "Path", speed=2)["actions"][0],
    "graph": lambda: api.bake_graph(api.find_graph())["actions"][0],
    "carried": lambda: api.bake_graph(api.find_graph())["actions"][1],
}
PARTS = {
    "action": lambda action: action,
    "curve": lambda action: curves_of(action)[4],
    "group": lambda action: curves_of(action)[4].group,
    "key": lambda action: curves_of(action)[4].keyframe_points[3],
    **({"slot": lambda action: action.slots[0], "layer": lambda action: action.layers[0]} if SLOTTED else {}),
}
# Selection and folding; what Blender works out or never saves; and views of other properties.
NO_EDITS = {
    *("select", "select_control_point", "select_left_handle", "select_right_handle"),
    *("show_expanded", "show_expanded_graph", "is_valid", "color", "tag", "is_runtime_data", "use_extra_user"),
    *("id_root", "target_id_type", "identifier", "co_ui"),
}


def bag(action):
    return action.layers[0].strips[0].channelbags[0] if SLOTTED else action


def custom_colour(action):
    curves_of(action)[4].color_mode, curves_of(action)[4].color = "CUSTOM", (0.1, 0.2, 0.3)


EDITS = {
    "marker": lambda action: action.pose_markers.new("footstep"),
    "property": lambda action: action.__setitem__("sound", "gravel"),
    "nested property": lambda action: action.__setitem__("game", {"events": [1, 2]}),
    "another add-on's property": lambda action: setattr(action.studio, "name", "approved"),
    "asset": lambda action: action.asset_mark(),
    "thumbnail": lambda action: action.preview_ensure(),
    "modifier": lambda action: curves_of(action)[4].modifiers.new("NOISE"),
    "colour": custom_colour,
    "new key": lambda action: curves_of(action)[4].keyframe_points.insert(2.5, 0),
    "removed key": lambda action: curves_of(action)[4].keyframe_points.remove(PARTS["key"](action)),
    "all keys stepped": lambda action: [
        setattr(key, "interpolation", "CONSTANT") for key in curves_of(action)[4].keyframe_points
    ],
    "samples": lambda action: curves_of(action)[4].convert_to_samples(0, 5),
    "empty curve": lambda action: bag(action).fcurves.new("pass_index"),
    "removed curve": lambda action: bag(action).fcurves.remove(curves_of(action)[4]),
    "empty group": lambda action: bag(action).groups.new("Mine"),
    "ungrouped": lambda action: bag(action).groups.remove(curves_of(action)[4].group),
    **({"second slot": lambda action: action.slots.new("OBJECT", "Other")} if SLOTTED else {}),
}


class Studio(bpy.types.PropertyGroup):
    pass


@pytest.fixture
def rig():
    rig = small_project()
    api.set_request(api.find_space(), {"speed": 2})
    add_curve([(0, 0, 0), (0, -1, 0)])
    api.add_node(api.new_graph(rig), "bone_position", bone="Arm.L", object=add_object("Torch"))
    bpy.utils.register_class(Studio)
    bpy.types.Action.studio = bpy.props.PointerProperty(type=Studio)
    yield rig
    del bpy.types.Action.studio
    bpy.utils.unregister_class(Studio)


def change(struct, about):
    old = getattr(struct, about.identifier)
    if about.type == "ENUM":
        new = next(item.identifier for item in reversed(about.enum_items) if item.identifier != old)
    elif about.type == "STRING":
        new = old + "x"
    elif about.type == "BOOLEAN":
        new = not old
    else:
        new = (old[0], old[1] + 1) if about.is_array else old + 1
    setattr(struct, about.identifier, new)


def every_edit(action):
    """Return `EDITS`, and a change to each property that this Blender lets one set."""
    edits = dict(EDITS)
    for name, part in PARTS.items():
        for about in part(action).bl_rna.properties:
            if not (about.is_readonly or about.type in ("POINTER", "COLLECTION") or about.identifier in NO_EDITS):
                edits[f"{name}.{about.identifier}"] = lambda made, part=part, about=about: change(part(made), about)
    return edits


def as_released(action):
    """The first release wrote the same actions, with a checksum of the keys alone."""
    mark = json.loads(action["blend_spaces_bake"])
    action["blend_spaces_bake"] = json.dumps({**{key: mark[key] for key in ("name", "origin", "keys")}, "version": 1})


@pytest.mark.parametrize(("verb", "released"), [*((verb, False) for verb in VERBS), ("bake", True), ("drive", True)])
def test_every_edit_survives_baking_again(rig, verb, released):
    sources, lost = set(bpy.data.actions), []
    edits = every_edit(bpy.data.actions[VERBS[verb]()["name"]])
    assert len(edits) > 40
    for what, edit in edits.items():
        bpy.data.batch_remove(set(bpy.data.actions) - sources)
        action = bpy.data.actions[VERBS[verb]()["name"]]
        if released:
            as_released(action)
        edit(action)
        name, uid, keys = action.name, action.session_uid, key_data(action)
        again = VERBS[verb]()["name"]
        kept = bpy.data.actions[name]
        if again == name or (kept.session_uid, key_data(kept)) != (uid, keys):
            lost.append(what)
    assert not lost


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("verb", VERBS)
def test_a_bake_that_was_only_played_and_looked_at_is_replaced(rig, tmp_path, verb, released):
    action = bpy.data.actions[name := VERBS[verb]()["name"]]
    if released:
        as_released(action)
    if verb != "carried":
        played(rig, name)
        rig.pose.bones["Root"].color.palette = curves_of(action)[0].group.color_set = "THEME03"
    assert not action.studio.name
    for curve in curves_of(action):
        curve.select = curve.group.select = curve.keyframe_points[0].select_control_point = False
        curve.group.show_expanded = True
    reopen(tmp_path / "looked at.blend")
    shown(bpy.data.objects["Rig"])
    names, uid = bpy.data.actions.keys(), bpy.data.actions[name].session_uid
    assert VERBS[verb]()["name"] == name and bpy.data.actions[name].session_uid != uid
    assert bpy.data.actions.keys() == names


def test_every_bake_of_a_grid_is_replaced_even_after_the_space_has_changed(rig):
    space = api.find_space()
    space.examples["Run"].playback_scale = 1.5  # So that the bakes differ in length.
    points = api.grid(space, [5, 3])
    names = [made["name"] for made in api.bake(space, points)["actions"]]
    space.loop = False
    assert [made["name"] for made in api.bake(space, points)["actions"]] == names


@pytest.mark.parametrize("edited", [False, True])
def test_a_bake_from_the_first_release_and_an_older_blender_is_judged_rightly(edited):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).parents[1] / "fixtures" / "graph-1.blend"))
    (old,) = [action for action in bpy.data.actions if "blend_spaces_bake" in action]
    name, old.use_cyclic = old.name, not edited
    (again,) = api.bake(bpy.data.objects["Rig"].blend_spaces.spaces[0], {"speed": 2}, warp=False)["actions"]
    assert again["name"] == name + ".001" * edited
