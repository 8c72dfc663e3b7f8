"""A file with every sort of data that a user can put in one, and a plain copy of all that Blender shows of a file."""

import wave

import bpy
from playback import add_object, key

# Blender works these out again, from the session or from what else is in the file.
_DERIVED = {"rna_type", "session_uid", "users", "original", "preview", "is_dirty", "pixels", "depsgraph", "all_ids"}
_DERIVED |= {"filepath_raw", "bindcode", "execution_time", "has_data", "system_bookmarks", "system_folders"}
# Blender 4 crashes on reading these without a window.
_DERIVED |= {"cursor_location", "uv_sculpt", "tab_search_results", "search_filter"}


def add_user_data(rig, folder):
    """Fill the open file, which must have been saved in `folder`."""
    _add_blocks(folder)
    _add_objects(rig)
    _add_animation(rig)
    _add_scenes()
    _add_interface()
    for block in (rig, rig.data, rig.pose.bones[0], rig.data.bones[0], bpy.context.scene, *bpy.data.actions):
        block["mine"] = {"text": "Zoë", "numbers": [1.5, 2.5], "object": bpy.data.objects["Lamp"]}
    rig["stamina"] = 0.5
    rig.id_properties_ui("stamina").update(min=0, max=2, description="How tired")
    rig.data.collections.new("Controls").assign(rig.data.bones[0])
    rig.pose.bones["Head"].color.palette = "THEME03"
    rig.pose.bones["Head"].custom_shape = bpy.data.objects["Marker"]
    rig.pose.bones["Head"].constraints.new("LIMIT_ROTATION").use_limit_x = True


def _add_blocks(folder):
    data = bpy.data
    data.libraries.write(str(folder / "library.blend"), {theirs := data.materials.new("Theirs")}, fake_user=True)
    data.materials.remove(theirs)
    with data.libraries.load(str(folder / "library.blend"), link=True, relative=True) as (_, linked):
        linked.materials = ["Theirs"]
    data.meshes.new("Spare").materials.append(linked.materials[0])
    with wave.open(str(folder / "step.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    data.sounds.load("//step.wav")
    data.images.new("Packed", 2, 2).pack()
    data.images.new("Skin", 2, 2).source, data.images["Skin"].filepath = "FILE", "//skin.png"
    data.texts.new("notes").write("Fix the left knee")
    data.node_groups.new("Scatter", "GeometryNodeTree").nodes.new("GeometryNodeMeshCube").location = (30, 40)
    data.materials.new("Paint").asset_mark()
    data.materials["Paint"].asset_data.tags.new("red")
    data.textures.new("Noise", "CLOUDS")
    data.palettes.new("Colours").colors.new().color = (1, 0, 0)
    for kind in ("worlds", "masks", "linestyles", "particles", "brushes", "volumes", "hair_curves"):
        getattr(data, kind).new("Mine")
    for about in data.bl_rna.properties:
        for block in getattr(data, about.identifier) if about.type == "COLLECTION" else ():
            if not block.users:
                block.use_fake_user = True


def _add_objects(rig):
    data = bpy.data
    mesh = data.meshes.new("Body")
    mesh.from_pydata([(0, 0, 0), (0.3, 0, 1), (0, 0, 1.7)], [], [(0, 1, 2)])
    mesh.uv_layers.new(name="Atlas")
    mesh.attributes.new("wetness", "FLOAT", "POINT").data[1].value = 0.7
    mesh.materials.append(data.materials["Paint"])
    body = add_object("Body", mesh, parent=rig)
    body.vertex_groups.new(name="Head").add([0, 2], 0.6, "REPLACE")
    body.modifiers.new("Skin", "ARMATURE").object = rig
    body.shape_key_add(name="Basis")
    body.shape_key_add(name="Smile").data[0].co.x = 0.1
    for name, held in {
        "Marker": None,
        "Lamp": data.lights.new("Lamp", "SPOT"),
        "Camera": data.cameras.new("Camera"),
        "Close-up": data.cameras.new("Close-up"),
        "Title": data.curves.new("Title", "FONT"),
        "Cage": data.lattices.new("Cage"),
        "Blob": data.metaballs.new("Blob"),
        "Radio": data.speakers.new("Radio"),
        "Probe": data.lightprobes.new("Probe", "SPHERE"),
    }.items():
        add_object(name, held).location.x = len(name)
    data.objects["Lamp"].hide_set(True)
    data.objects["Cage"].select_set(True)
    props = data.collections.new("Props")
    props.objects.link(data.objects.new("Crate", None))
    bpy.context.scene.collection.children.link(props)
    props.color_tag, bpy.context.view_layer.layer_collection.children["Props"].exclude = "COLOR_02", True


def _add_animation(rig):
    lamp, walk = bpy.data.objects["Lamp"], bpy.data.actions["Walk"]
    key(lamp, "location", {1: (0, 0, 0), 9: (1, 2, 3)})
    key(bpy.data.shape_keys[0].key_blocks["Smile"], "value", {1: 0.0, 9: 1.0})
    lamp.driver_add("scale", 0).driver.expression = "1 + frame / 10"
    walk.pose_markers.new("Clap").frame = 3
    walk.asset_mark()
    track = rig.animation_data_create().nla_tracks.new()
    track.name, track.mute = "Blocking", True
    track.strips.new("Walk", 2, walk).repeat = 2


def _add_scenes():
    scene = bpy.context.scene
    scene.camera, scene.render.filepath, scene.cursor.location = bpy.data.objects["Camera"], "//frames/", (1, 2, 3)
    scene.timeline_markers.new("Cut", frame=7).camera = bpy.data.objects["Camera"]
    scene.use_preview_range, scene.frame_preview_end = True, 9
    scene.tool_settings.use_keyframe_insert_auto = scene.tool_settings.use_snap = True
    scene.keying_sets.new(idname="Mine", name="Mine").paths.add(scene.camera, "location")
    scene.view_layers.new("Shadows").use_pass_z = True
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    if bpy.app.build_options.audaspace:
        strips.new_sound("Step", "//step.wav", 1, 3)
    bpy.data.scenes.new("A Second Shot").render.fps = 12
    scene.frame_set(5)


def _add_interface():
    workspace = bpy.data.workspaces["Animation"]
    workspace.name, workspace["note"], workspace.use_pin_scene = "My Rigging", "mine", True
    for area in (area for screen in bpy.data.screens for area in screen.areas):
        view = area.spaces.active
        if area.type == "VIEW_3D":
            view.lens, view.shading.type, view.region_3d.view_perspective = 35, "WIREFRAME", "CAMERA"
            view.use_local_camera, view.camera = True, bpy.data.objects["Close-up"]
        elif area.type == "TEXT_EDITOR":
            view.text = bpy.data.texts["notes"]


def everything():
    """Return every value of every data-block in the open file, by a path such as `objects[Rig].pose.bones[2].name`."""
    kinds = [about.identifier for about in bpy.data.bl_rna.properties if about.type == "COLLECTION"]
    blocks = [(kind, block) for kind in kinds if kind not in _DERIVED for block in getattr(bpy.data, kind)]
    found, names = {}, {block.as_pointer(): block.name_full for _, block in blocks}
    for kind, block in blocks:
        _copy(block, f"{kind}[{block.name}]", found, {}, names)
    return found


def _copy(struct, path, found, seen, names):
    place = type(struct), struct.as_pointer()
    if seen.setdefault(place, path) != path:
        found[path] = seen[place]
        return
    if isinstance(struct, bpy.types.ID | bpy.types.Bone | bpy.types.PoseBone):
        found |= {f'{path}["{name}"]': _plain(value) for name, value in struct.items() if name != "blend_spaces"}
    for about in struct.bl_rna.properties:
        if _is_stored(struct, about):
            value, at = getattr(struct, about.identifier, None), f"{path}.{about.identifier}"
            items = enumerate(value) if about.type == "COLLECTION" else [("", value)]
            for index, item in items:
                here = f"{at}[{index}]".removesuffix("[]")
                if isinstance(item, bpy.types.ID) and not (isinstance(struct, bpy.types.ID) and item.is_embedded_data):
                    # Blender can leave a pointer to a data-block that is gone, and crashes on reading its name.
                    found[here] = names.get(item.as_pointer())
                elif isinstance(item, bpy.types.bpy_struct):
                    _copy(item, here, found, seen, names)
                else:
                    found[here] = _plain(item)


def _is_stored(struct, about):
    if isinstance(struct, bpy.types.Space) and about.type == "POINTER" and _is_block(about.fixed_type):
        # Only a redraw brings an editor's other pointers up to date, and reading a stale one crashes Blender.
        return about.identifier in ("camera", "text")
    return about.identifier not in _DERIVED and not (about.is_runtime and about.is_skip_save)


def _is_block(kind):
    return kind is not None and (kind.identifier == "ID" or _is_block(kind.base))


def _plain(value):
    if isinstance(value, bpy.types.ID):
        return value.name_full
    if hasattr(value, "items"):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, str | bytes | set) or not hasattr(value, "__len__"):
        return round(value, 5) if isinstance(value, float) else value
    return [_plain(item) for item in value]
