"""An export holds all of the character, and nothing private."""

import base64
import getpass
import io
import os
import re
import tempfile
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from game_files import furthest, glb, reimport, skin, validation_errors
from PIL import Image, PngImagePlugin
from playback import play
from projects import file_state, small_project

SUFFIXES = pytest.mark.parametrize("suffix", ["glb", "fbx"])


def add_mesh(name, parent=None, collection=None):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(0.1, 0, 1), (0.4, 0, 1), (0.1, 0.2, 1.3)], [], [(0, 1, 2)])
    mesh.uv_layers.new()
    obj = bpy.data.objects.new(name, mesh)
    (collection or bpy.context.scene.collection).objects.link(obj)
    obj.parent = parent
    return obj


def paint(obj, image):
    material = bpy.data.materials.new(obj.name)
    if not material.node_tree:
        material.use_nodes = True
    tree = material.node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    tree.links.new(node.outputs[0], next(one for one in tree.nodes if one.type == "BSDF_PRINCIPLED").inputs[0])
    obj.data.materials.append(material)


def image_file(path, colour):
    """It notes where it lies, as Blender's renders and paint programs' files do."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = PngImagePlugin.PngInfo()
    text.add_text("File", str(path))
    Image.new("RGB", (8, 8), colour).save(path, pnginfo=text, comment=str(path))
    return bpy.data.images.load(str(path))


def exported(path):
    return api.export(api.find_space(), path, path.suffix[1:], grid=[2], warp=False)


def mesh_names():
    """Blender's glTF importer adds a shape for the bones."""
    return {obj.name for obj in bpy.data.objects if obj.type == "MESH" and obj.find_armature()}


def test_no_export_or_report_names_a_folder_the_user_or_a_note(tmp_path, monkeypatch):
    home = tmp_path / "zelda_user"
    project, scratch = home / "Unannounced", home / "Scratch"
    scratch.mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    rig = small_project()
    for name in ("skin.png", "cloth.jpg", "packed.png", "lost.png"):
        paint(add_mesh(name[:-4], rig), image_file(project / "maps" / name, "red"))
    bpy.data.images["packed.png"].pack()
    (project / "maps" / "lost.png").unlink()
    api.annotate(api.find_space(), "Run", note="Sack the actor", tags=["fast"])
    bpy.ops.wm.save_as_mainfile(filepath=str(project / "hero.blend"))
    out = project / "out"
    commands = [
        ["export", "--format", name, "--no-warp", "--out", out / name] for name in ("godot", "unity", "unreal", "web")
    ]
    commands += [
        ["export", "--format", name, "--no-warp", "--out", out / f"x.{name}"]
        for name in ("glb", "fbx", "csv", "bspace")
    ]
    commands += [["export", "--format", "table", "--out", out / "notes.json"], ["check", "--report", out / "r.html"]]
    commands += [["bake", "--out", out / "baked.fbx", "--engine", "unity"]]
    for verb, *flags in commands:
        assert main([verb, str(project / "hero.blend"), "--grid", "3x3", *map(str, flags)]) in (0, 1)
    (project / "jobs.toml").write_text(
        f"""version = 1
        [[job]]
        bake = {{ file = "{(project / "hero.blend").as_posix()}", grid = "1x1", out = "out/job.fbx" }}
        [[job]]
        check = {{ file = "~/gone.blend" }}"""
    )
    assert main(["batch", str(project / "jobs.toml"), "--report", str(out / "report.json")]) == 1

    files = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    files[out / "the page's model"] = base64.b64decode(
        re.search(b'"character">(.*?)<', files[out / "web/index.html"])[1]
    )
    assert len(files) > 35
    private = [home.name, project.name, tmp_path.name, scratch.name, "maps/", "maps\\", str(Path(api.__file__).parent)]
    private += [f"{os.sep}{getpass.getuser()}{os.sep}", "Sack the actor"]
    found = {(path.name, word) for path, content in files.items() for word in private if word.encode() in content}
    assert found == {("notes.json", "Sack the actor")}


def test_a_page_has_notes_and_tags_only_when_asked(tmp_path):
    small_project()
    api.annotate(api.find_space(), "Run", note="Sack the actor", tags=["to redo"])
    for notes in (False, True):
        page = Path(api.export(api.find_space(), tmp_path, "web", grid=[2], warp=False, notes=notes)["page"]).read_text(
            "utf-8"
        )
        assert ("Sack the actor" in page, "to redo" in page) == (notes, notes)


@SUFFIXES
def test_what_renders_leave_out_is_not_exported(tmp_path, suffix):
    rig, scene = small_project(), bpy.context.scene
    made = {}
    for name, above in (("Shown", ""), ("Off", ""), ("InOff", "Off"), ("Excluded", ""), ("InExcluded", "Excluded")):
        made[name] = bpy.data.collections.new(name)
        made.get(above, scene.collection).children.link(made[name])
        add_mesh(name, rig, made[name])
    made["Off"].hide_render = True
    made["Off"].objects.link(add_mesh("Both", rig, made["Shown"]))
    add_mesh("Itself", rig).hide_render = True
    add_mesh("OnlyInViewports", rig, made["Shown"]).hide_viewport = True
    bpy.context.view_layer.layer_collection.children["Excluded"].exclude = True
    exported(tmp_path / f"some.{suffix}")
    made["Shown"].hide_render = True
    assert "Renders leave out" in " ".join(exported(tmp_path / f"none.{suffix}")["warnings"])
    for name, expected in (("some", {"Shown", "Both", "OnlyInViewports"}), ("none", set())):
        reimport(tmp_path / f"{name}.{suffix}")
        assert mesh_names() == expected


@SUFFIXES
def test_props_follow_the_bone_that_holds_them(tmp_path, suffix):
    rig = small_project()

    def hold(obj, kind, bone="Arm.L", influence=1.0):
        constraint = obj.constraints.new(kind)
        grip = constraint.targets.new() if kind == "ARMATURE" else constraint
        grip.target, grip.subtarget, constraint.influence = rig, bone, influence
        obj.location = (0.2, -0.3, 0.1)
        return obj

    sword = hold(hold(add_mesh("Sword"), "CHILD_OF"), "CHILD_OF", "Head", influence=0)
    add_mesh("Gem", sword)
    socket = bpy.data.objects.new("Socket", None)
    bpy.context.scene.collection.objects.link(socket)
    add_mesh("Torch", hold(socket, "COPY_TRANSFORMS"))
    hold(add_mesh("Shield"), "ARMATURE")
    hold(add_mesh("Dropped"), "CHILD_OF", influence=0)
    bpy.ops.curve.primitive_bezier_curve_add()
    whip = hold(bpy.context.object, "CHILD_OF")
    whip.name, whip.data.bevel_depth = "Whip", 0.02
    bag = bpy.data.collections.new("Bag")
    for name in ("Strap", "Blockout"):
        add_mesh(name, collection=bag).hide_render = name == "Blockout"
    socket.instance_type, socket.instance_collection = "COLLECTION", bag
    names, clouds = ["Sword", "Gem", "Torch", "Shield"], []
    baked = api.bake(api.find_space(), {"speed": 2})["actions"][0]["name"]
    warnings = api.bake_to_file(api.find_space(), tmp_path / f"a.{suffix}", {"speed": 2})["warnings"]
    assert 'No bone holds "Dropped" on' in " ".join(warnings)
    for _ in range(2):
        play(rig, bpy.data.actions[baked], [0])
        for frame in (0, 3):
            bpy.context.scene.frame_set(frame)
            clouds.append([skin([name]) for name in names])
        rig, actions = reimport(tmp_path / f"a.{suffix}")
        baked = next(iter(actions.values())).name
    assert mesh_names() == {*names, "Whip", "Strap"} and furthest(skin(["Strap"]), skin(["Torch"])) < 0.001
    for ours, theirs in zip(clouds[:2], clouds[2:], strict=True):
        assert max(map(furthest, ours, theirs)) < 0.001


@SUFFIXES
def test_every_texture_comes_along_and_a_missing_one_is_named(tmp_path, suffix):
    rig = small_project()
    colours = {"Face": (255, 0, 0), "Hand": (0, 255, 0), "Hair": (0, 0, 255), "Lost": (9, 9, 9)}
    for name, colour in colours.items():
        paint(add_mesh(name, rig), image_file(tmp_path / name / ("gone.png" if name == "Lost" else "skin.png"), colour))
    for image in bpy.data.images[-2:]:
        image.pack()
    (tmp_path / "Lost" / "gone.png").unlink()
    paint(add_mesh("Coat", rig), image_file(tmp_path / "coat.jpg", (255, 255, 255)))
    painted = bpy.data.images.new("Painted", 8, 8)
    painted.pixels = [1, 1, 0, 1] * 64
    paint(add_mesh("Mask", rig), painted)
    before, path = file_state(), tmp_path / "sent" / f"a.{suffix}"
    (warning,) = (text for text in exported(path)["warnings"] if "texture" in text)
    api.find_space().exports.clear()  # The space's record of the export is meant to be new.
    assert '"gone.png", so' in warning and file_state() == before and painted.is_dirty
    assert suffix == "fbx" or not validation_errors(path)
    for file in (*tmp_path.glob("*/skin.png"), tmp_path / "coat.jpg"):
        file.unlink()
    reimport(path)
    del colours["Lost"]
    for name, colour in {**colours, "Mask": (255, 255, 0), "Coat": (255, 255, 255)}.items():
        nodes = bpy.data.objects[name].active_material.node_tree.nodes
        content = next(node.image for node in nodes if node.type == "TEX_IMAGE").packed_file.data
        assert Image.open(io.BytesIO(content)).convert("RGB").getpixel((3, 3)) == colour, name


def test_a_mirrored_mesh_with_shape_keys_is_exported_whole(tmp_path):
    face = add_mesh("Face", small_project())
    face.shape_key_add(name="Basis")
    smile = face.shape_key_add(name="Smile")
    smile.data[1].co.x += 0.25
    smile.value = 0.5
    face.modifiers.new("Mirror", "MIRROR")
    before = file_state()
    assert not [text for text in exported(tmp_path / "a.glb")["warnings"] if "modifiers" in text]
    api.find_space().exports.clear()
    assert file_state() == before and not face.show_only_shape_key
    (mesh,) = glb(tmp_path / "a.glb")[0]["meshes"]
    assert (mesh["extras"]["targetNames"], mesh["weights"]) == (["Smile"], [0.5])
    reimport(tmp_path / "a.glb")
    keys = bpy.data.objects["Face"].data.shape_keys.key_blocks
    for key, reach in zip(keys, (0.4, 0.65), strict=True):
        across = np.array([point.co.x for point in key.data])
        assert (across.min(), across.max()) == pytest.approx((-reach, reach), abs=1e-5)
