"""A small file that uses every feature, and plain copies of all that a file holds, to compare before and after."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.editing.request_keys import key_request
from playback import AT_REST, add_object, key_data
from shots import add_curve
from walkers import cycle, walker

CLIPS = {"Walk": (1, 0), "Run": (3, 0), "Left": (2, 40), "Right": (2, -40)}
OF_ANY_NODE = set(bpy.types.Node.bl_rna.properties.keys()) - {"name"}
BSPACE = """<ParaGroup Author="Zoë">
 <Dimensions><Param Name="MoveSpeed" Min="1" Max="3" Cells="3"/></Dimensions>
 <ExampleList><Example AName="walk"/><Example AName="run"/></ExampleList>
 <Blendable><Face p0="0" p1="1"/></Blendable>
 <Studio Reviewed="yes"/>
</ParaGroup>"""


def small_project():
    """Return a rig with one space, "Move". Nothing but the space keeps its actions in the file."""
    bpy.context.scene.frame_end = 12
    rig = walker()
    actions = [cycle(rig, name, speed, frames=8, turn=turn) for name, (speed, turn) in CLIPS.items()]
    # A narrow range needs fewer clips in an export.
    api.new_space(rig, actions, ["speed", "turn_rate"], name="Move").warp.grows_ranges = False
    for action in actions:
        action.use_fake_user = False
    return rig


def whole_project(folder, network=False):
    """Return a rig with faces, a pseudo example, a combined space, CryEngine data, keys, a graph and the preview on."""
    rig = small_project()
    spaces = rig.blend_spaces.spaces
    api.add_extrapolated(spaces["Move"], "Walk", "Run", 1.25)
    api.generate_faces(spaces["Move"])
    api.annotate(spaces["Move"], "Run", note="Zoë's take", tags=["fast"])
    (folder / "pace.bspace").write_text(BSPACE, encoding="utf-8")
    api.import_bspace(rig, folder / "pace.bspace")
    api.new_space(rig, [bpy.data.actions[name] for name in ("Left", "Right")], ["turn_rate"], name="Turn")
    api.combine([spaces["pace"], spaces["Turn"]], name="Both")
    if network:
        api.train_network(spaces["Turn"])
    spaces["Move"].drive.path = add_curve([(0, 0, 0), (0, -1, 0)])
    key_request(spaces["Move"], {1: {0: 1.0}, 12: {0: 3.0}})

    rig.blend_spaces.active_space = 0
    graph = api.new_graph(rig, "Graph")
    api.add_node(
        graph, "state", (40, -200), state="Clip", motion=api.add_node(graph, "play_clip", clip=bpy.data.actions["Left"])
    )
    api.add_node(graph, "bone_position", bone="Arm.L", object=add_object("Torch"))
    api.set_state(rig, "Main", 1)
    api.set_state(rig, "Clip", 6)
    rig.pose.bones["Head"].location.x = 0.25
    api.set_preview(spaces["Move"], in_place=False)
    return rig


def stored(struct):
    """Return the add-on's properties of `struct` and all below it as plain data, with data-blocks by name."""
    found = {}
    for about in struct.bl_rna.properties:
        name = about.identifier
        if name == "rna_type" or about.is_skip_save or (isinstance(struct, bpy.types.Node) and name in OF_ANY_NODE):
            continue
        value = getattr(struct, name)
        if about.type == "COLLECTION":
            value = [stored(item) for item in value]
        elif about.type == "POINTER":
            value = value and (value.name if isinstance(value, bpy.types.ID) else stored(value))
        elif getattr(about, "is_array", False):
            value = list(value)
        found[name] = sorted(value) if isinstance(value, set) else value
    return found


def stored_graph(tree):
    inputs = {node.name: [(s.identifier, getattr(s, "value", None)) for s in node.inputs] for node in tree.nodes}
    links = sorted((link.from_node.name, link.to_node.name, link.to_socket.identifier) for link in tree.links)
    return {"version": tree.version, "nodes": list(map(stored, tree.nodes)), "inputs": inputs, "links": links}


def file_state():
    """Return all that a user could notice had changed in the open file."""
    kinds = [about.identifier for about in bpy.data.bl_rna.properties if about.type == "COLLECTION"]
    rigs, scene = [obj for obj in bpy.data.objects if obj.type == "ARMATURE"], bpy.context.scene
    posed = [*bpy.data.objects, *(bone for rig in rigs for bone in rig.pose.bones)]
    return {
        "blocks": {kind: sorted(block.name for block in getattr(bpy.data, kind)) for kind in kinds},
        "keys": {action.name: key_data(action) for action in bpy.data.actions},
        "spaces": {rig.name: stored(rig.blend_spaces) for rig in rigs},
        "graphs": {tree.name: stored_graph(tree) for tree in bpy.data.node_groups},
        "assigned": [getattr(rig.animation_data and rig.animation_data.action, "name", None) for rig in rigs],
        "poses": [np.round([x for name in AT_REST for x in getattr(owner, name)], 5).tolist() for owner in posed],
        "time": (scene.name, scene.frame_current, scene.frame_start, scene.frame_end, scene.render.fps),
    }


def disk_state(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def shown(rig, frames=(2, 7, 11), bone="Arm.L"):
    """Return the (frames, 4, 4) world matrices that Blender shows of a bone."""
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        matrices.append(np.array(posed.matrix_world @ posed.pose.bones[bone].matrix))
    return np.array(matrices)


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def add_scripts(rig, folder):
    """Give the file a registered text and Python drivers, each of which makes a file in `folder` if it is run."""
    folder.mkdir()
    text = bpy.data.texts.new("startup.py")
    text.write(f"open({str(folder / 'text')!r}, 'w').close()")
    text.use_module = True
    rig.pose.bones["Head"].constraints.new("LIMIT_ROTATION")  # So that reading has Blender evaluate the rig.
    for name, block, path in (
        ("object", rig, "pass_index"),
        ("armature", rig.data, "axes_position"),
        ("scene", bpy.context.scene, "audio_volume"),
    ):
        block.driver_add(path).driver.expression = f"open({str(folder / name)!r}, 'w').close() or 0"
    for action in bpy.data.actions:
        action.use_fake_user = True


def overridden(linked):
    """Return a library override of a linked object, in the scene. Blender 5.3 makes none of one that is not in use."""
    bpy.context.scene.collection.objects.link(linked)
    return linked.override_create(remap_local_usages=True)
