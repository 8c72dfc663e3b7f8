"""A bad input gives one message that names the file and the cause."""

import contextlib
import io
import json
import re

import numpy as np
import pytest
from blendspace.blender_addon.loading import load_inputs
from clip_files import (
    export,
    refusal,
    write_bvh,
    write_rig,
)
from playback import (
    add_object,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:io_scene_fbx")


def test_other_skeleton_without_legs_is_refused_with_a_bone_that_differs(tmp_path):
    first, second = write_bvh(tmp_path / "a.bvh"), write_bvh(tmp_path / "b.bvh")
    second.write_text(second.read_text().replace("Spine", "Chest"))
    assert re.search('"b.bvh" does not match "a.bvh": the rig has no "Chest"', refusal(first, second))


def test_missing_unsupported_and_empty_inputs_are_named(tmp_path):
    assert "nothing to load" in refusal()
    assert re.search("no file.*gone.bvh", refusal(tmp_path / "gone.bvh"))
    (tmp_path / "a.obj").write_text("v 0 0 0")
    assert re.search("a.obj.*type", refusal(tmp_path / "a.obj"))
    assert re.search(f"{tmp_path.name}.* has no", refusal(tmp_path))


@pytest.mark.parametrize("suffix", [".bvh", ".fbx", ".glb", ".gltf", ".blend"])
def test_damaged_files_give_one_message_and_no_traceback(tmp_path, suffix):
    good, bad = tmp_path / f"good{suffix}", tmp_path / f"bad{suffix}"
    write_bvh(good) if suffix == ".bvh" else write_rig(good, skin=True)
    data = good.read_bytes()
    garbage = np.random.default_rng(0).bytes(2000)
    for content in (b"", garbage, b"plain words\n", data[:40], data[: len(data) // 3], data[: len(data) * 9 // 10]):
        bad.write_bytes(content)
        with contextlib.redirect_stderr(io.StringIO()) as printed:
            assert bad.name in refusal(bad)
            assert bad.name in refusal(good, bad)
        assert "Traceback" not in printed.getvalue()


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (r"\n[^\n]*$", "", "cut off after 12 of its 13 frames"),
        (r" \S+$", "", "frame 13 has 20 values for 21"),
        (r"\S+$", "nan", "frame 13 holds a value that is not a number"),
        (r"\S+$", "1,5", "not a number"),
        (r"Time: \S+", "Time: 0", "Frame Time"),
        (r"OFFSET 20 ", "OFFSET nan ", "OFFSET"),
        (r"3 Zrotation Xrotation", "2 Zrotation", "frame 1 has 21 values for 20"),
        (r"(?s)Frames:.*", "Frames: 0\nFrame Time: 0.1\n", "no animation"),
    ],
)
def test_faulty_bvh_is_not_misread(tmp_path, pattern, replacement, cause):
    path = write_bvh(tmp_path / "a.bvh")
    path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))
    assert re.search(f"a.bvh.*{cause}", refusal(path))


def test_bvh_from_windows_loads(tmp_path):
    path = write_bvh(tmp_path / "a.bvh")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_inputs([path]).actions[0].frame_range[:] == (1, 13)


def test_an_fbx_6_file_says_so(tmp_path):
    (tmp_path / "a.fbx").write_bytes(b"Kaydara FBX Binary  \0\x1a\0" + (6100).to_bytes(4, "little") + bytes(200))
    assert re.search("a.fbx.* FBX 6.1 .*too old.*2011", refusal(tmp_path / "a.fbx"))


def test_a_gltf_file_whose_meshes_cannot_be_unpacked_says_so(tmp_path):
    path, name = tmp_path / "a.gltf", "KHR_draco_mesh_compression"
    write_rig(path)
    document = json.loads(path.read_text()) | {"extensionsRequired": [name]}
    path.write_text(json.dumps(document))
    assert re.search("a.gltf.*compressed meshes.*without compression", refusal(path))


def test_ascii_fbx_and_gltf_without_its_data_say_so(tmp_path):
    (tmp_path / "a.fbx").write_text("; FBX 7.4.0 project file\nFBXHeaderExtension:  {\n}")
    assert re.search("ASCII FBX.*binary FBX", refusal(tmp_path / "a.fbx"))
    write_rig(tmp_path / "b.gltf")
    (tmp_path / "b.bin").unlink()
    assert re.search("b.gltf.*b.bin", refusal(tmp_path / "b.gltf"))


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".blend"])
def test_files_without_armature_or_animation_are_named(tmp_path, suffix):
    add_object("Prop")
    assert re.search("no armature.*prop", refusal(export(tmp_path / f"prop{suffix}")))
    write_rig(tmp_path / f"still{suffix}", [], skin=True)
    assert re.search("still.*no animation", refusal(tmp_path / f"still{suffix}"))
