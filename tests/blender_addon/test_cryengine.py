import json
import math
from dataclasses import replace
from xml.etree import ElementTree

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.cryengine.linking import reload_changed
from blendspace.core import BlendSpaceError
from blendspace.core.formats.cryengine.files import read, write
from blendspace.core.formats.cryengine.vgrid import with_grid
from cry_files import SAMPLE, real_files, to_binary
from mannequins import add, mannequin
from pytest import approx
from walkers import cycle, walker

GAIT = """<ParaGroup>
 <Dimensions><Param name="MoveSpeed" min="0.5" max="5" cells="10"/></Dimensions>
 <ExampleList><Example AName="WALK"/><Example AName="run"/></ExampleList>
 <ExamplePseudo><Pseudo p0="0" p1="1" w0="-0.5" w1="1.5"/></ExamplePseudo>
 <Blendable><Face p0="0" p1="1"/><Face p0="1" p1="2"/></Blendable>
</ParaGroup>"""


@pytest.fixture
def rig():
    made = walker()
    for name, speed, turn in [("Walk", 1, 0), ("Run", 3, 0), ("Left", 2, 60), ("Right", 2, -60), ("Jog", 2, 5)]:
        cycle(made, name, speed, turn=turn)
    return made


@pytest.fixture
def strafer():
    made = walker()
    cycle(made, "Idle", 0)
    for angle in (0, 90, 180, -90):
        cycle(made, f"Go{angle}", 2, direction=angle)
    return made


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def played(path, queries):
    """Return each clip's weights as the file's grid gives them, by a route that shares no code with the add-on."""
    root = ElementTree.parse(path).getroot()
    lines = [
        np.linspace(float(p.get("Min")), float(p.get("Max")), int(p.get("Cells"))) for p in root.find("Dimensions")
    ]
    clips = [example.get("AName") for example in root.find("ExampleList")]
    table = {clip: np.zeros(len(root.find("VGrid"))) for clip in clips}
    for row, point in enumerate(root.find("VGrid")):
        for slot in range(2 ** len(lines)):
            table[clips[int(point.get(f"i{slot}"))]][row] += float(point.get(f"w{slot}"))
    shape = [len(line) for line in lines]
    return {
        c: pytest.importorskip("scipy.interpolate").RegularGridInterpolator(lines, w.reshape(shape, order="F"))(queries)
        for c, w in table.items()
    }


def stored(holder):
    """Return every saved value of a space but those that tell it from its twin."""
    values = {}
    for about in holder.bl_rna.properties:
        name = about.identifier
        if name == "exports":
            continue
        if about.type == "COLLECTION":
            values[name] = [stored(item) for item in getattr(holder, name)]
        elif not about.is_skip_save and (about.type != "POINTER" or name == "action"):
            value = getattr(holder, name)
            values[name] = tuple(value) if getattr(about, "is_array", False) else value
    return values


@pytest.mark.parametrize("with_clips", [False, True])
def test_real_files_import_export_and_import_to_the_same_space(shared, tmp_path, with_clips):
    first, second, rng = walker(), walker(), np.random.default_rng(0)
    for name, text in real_files(shared).items():
        source, target = saved(tmp_path / "in" / name, text), tmp_path / "out" / name
        document = read(source)
        for clip in {example.clip for example in document.examples if with_clips} - set(bpy.data.actions.keys()):
            cycle(first, clip, rng.uniform(1, 5), turn=rng.uniform(-60, 60), direction=rng.uniform(-180, 180), frames=6)
        space = api.import_bspace(first, source)
        assert len(api.missing_clips(space)) == (0 if with_clips else len({e.clip for e in document.examples}))
        assert len(space.examples) == len(document.examples) + len(document.pseudo)
        assert len(space.faces) == len(document.faces)
        if with_clips and document.examples:
            assert sum(api.evaluate(space)["weights"].values()) == approx(1, abs=1e-4)
        api.export(space, target, "bspace")
        assert read(target) == document, name
        assert stored(api.import_bspace(second, target)) == stored(space), name


def test_an_imported_space_blends_as_its_file_says(rig, tmp_path):
    space = api.import_bspace(rig, saved(tmp_path / "Gait.bspace", GAIT))
    assert space.name == "Gait"
    assert api.evaluate(space, {"speed": 1.5})["weights"] == approx({"Walk": 0.75, "Run": 0.25}, abs=1e-3)
    beyond = api.evaluate(space, {"speed": 4})
    assert beyond["weights"] == approx({"Walk": -0.5, "Run": 1.5}, abs=1e-3)
    assert beyond["measured"]["speed"] == approx(4, abs=0.01)
    api.export(space, tmp_path / "a.bspace", "bspace", grid=[10])
    assert played(tmp_path / "a.bspace", [[1.5], [4]])["WALK"] == approx([0.75, -0.5], abs=2e-3)


def test_unused_content_survives_saving_and_edits(tmp_path):
    (tmp_path / "a.bspace").write_bytes(to_binary(SAMPLE))
    warnings = []
    api.import_bspace(walker(), tmp_path / "a.bspace", warnings=warnings)
    assert '"idle", "café & walk" and "run"' in warnings[0]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    space = api.find_space()
    assert space.axes[1].maximum == approx(math.degrees(1.5))
    api.export(space, tmp_path / "b.bspace", "bspace")
    assert (tmp_path / "b.bspace").read_text("utf-8") == SAMPLE

    space.axes[1].maximum, space.examples[0].playback_scale = 180, 0.3
    space.examples.move(0, 2)
    api.export(space, tmp_path / "b.bspace", "bspace")
    text = (tmp_path / "b.bspace").read_text("utf-8")
    assert 'Min="-1.5" Max="3.141593" Cells="4" EKey="0.5" Locked="1" JointName="Hips"' in text
    assert 'AName="idle" PlaybackScale="0.3" SetPara0="0" SetPara1="-1.5" UseDirectlyForDeltaMotion1="1"' in text
    assert '<Pseudo p0="2" p1="1" w0="-1" w1="2"/>' in text
    assert '<Face p0="2" p1="0" p2="3"/>' in text


def test_placeholders_take_actions_that_arrive_later(rig, tmp_path):
    bpy.ops.blendspace.import_bspace(filepath=str(saved(tmp_path / "a.bspace", GAIT.replace("run", "anims/dash.caf"))))
    space = api.find_space()
    assert api.missing_clips(space) == ["anims/dash.caf"]
    cycle(rig, "Dash", 5)
    bpy.ops.blendspace.match_clips()
    assert api.evaluate(space, {"speed": 3})["weights"] == approx({"Walk": 0.5, "Dash": 0.5}, abs=1e-3)
    bpy.ops.blendspace.export_bspace(filepath=str(tmp_path / "b.bspace"))
    assert read(tmp_path / "b.bspace") == read(tmp_path / "a.bspace")


def test_a_linked_file_reloads_and_a_broken_save_keeps_the_space(rig, tmp_path):
    path = saved(tmp_path / "a.bspace", GAIT)
    space = api.import_bspace(rig, path, link=True)
    space.examples[1].note, space.axes[0].value = "Mine", 2.5
    saved(path, GAIT.replace('<Example AName="run"/>', '<Example AName="jog"/><Example AName="run"/>'))
    reload_changed()
    assert [(e.name, e.note) for e in space.examples[:3]] == [("Walk", ""), ("Jog", ""), ("Run", "Mine")]
    good = api.evaluate(space)
    assert good["requested"] == {"speed": 2.5}
    saved(path, GAIT[:-12])
    reload_changed()
    assert "ends early" in space.cryengine.error
    assert api.evaluate(space) == good
    saved(path, GAIT)
    reload_changed()
    assert (space.cryengine.error, len(space.examples)) == ("", 3)


def test_a_refused_file_adds_nothing(rig, tmp_path):
    with pytest.raises(BlendSpaceError, match="uses example 9"):
        api.import_bspace(rig, saved(tmp_path / "a.bspace", GAIT.replace('p1="2"', 'p1="9"')))
    assert not rig.blend_spaces.spaces


@pytest.mark.parametrize("solver", ["projected", "gradient_band", "delaunay"])
def test_another_solvers_grid_plays_as_near_as_is_stated(rig, tmp_path, solver):
    space = api.new_space(rig, list(bpy.data.actions), ["speed", "turn_rate"], solver=solver)
    stated = api.export(space, tmp_path / "a.bspace", "bspace")["weight_error"]
    built = cache.compiled(space).unwarped
    queries = np.random.default_rng(5).uniform(*(built.ranges + np.array([1e-5, -1e-5])).T, (1500, 2))
    weights = played(tmp_path / "a.bspace", queries)
    engine, ours = np.column_stack([weights[t.name] for t in built.clips]), built.layout.solve(queries)[1]
    errors = np.abs(engine - ours).sum(axis=1) / 2
    assert errors.mean() == approx(stated["mean"], rel=0.3)
    assert errors.mean() < 0.02
    assert np.abs((engine - ours) @ built.positions).mean() < 0.005
    document = read(tmp_path / "a.bspace")
    assert {e.clip: e.position for e in document.examples}["Left"] == approx((2, math.radians(60)), abs=0.01)
    assert [item.name for item in document.extraction] == ["TravelAngle", "TravelSlope"]
    assert len(document.faces) == 4


@pytest.mark.parametrize("axes", [["speed", "travel_angle"], ["velocity_left", "velocity_forward"]])
def test_directions_are_cut_open_at_the_back(strafer, tmp_path, axes):
    api.export(api.new_space(strafer, list(bpy.data.actions), axes), tmp_path / "a.bspace", "bspace")
    document = read(tmp_path / "a.bspace")
    order = [[dimension.name for dimension in document.dimensions].index(n) for n in ("MoveSpeed", "TravelAngle")]
    back = sorted(example.position[order[1]] for example in document.examples if example.clip == "Go180")
    assert back == approx([-math.pi, math.pi], abs=1e-3)
    queries = np.array([(1, math.pi / 2), (1.99, 3.14), (1.99, -3.14)])[:, order]
    # The faces alone must give the same, in case the grid is computed again.
    write(tmp_path / "b.bspace", with_grid(document))
    for name in ("a.bspace", "b.bspace"):
        weights = played(tmp_path / name, queries)
        assert weights["Go90"] - weights["Go-90"] == approx([0.5, 0, 0], abs=0.02)
        assert weights["Go180"][1:] == approx([1, 1], abs=0.02)


def test_export_names_what_the_engine_cannot_do(rig, tmp_path):
    path = tmp_path / "a.bspace"
    space = api.new_space(rig, [bpy.data.actions[name] for name in ("Walk", "Left")], ["turn_rate", "manual:tired"])
    api.add_mirror(space, "Left")
    result = api.export(space, path, "bspace", grid=[5])
    assert result["parameters"] == {"manual:tired": "BlendWeight"}
    assert '"Left_mirrored"' in result["warnings"][0]
    written = path.read_bytes()
    with pytest.raises(BlendSpaceError, match="3 to 255"):
        api.export(space, path, "bspace", grid=[300, 3])
    for number in range(37):
        api.duplicate_example(space, "Left", 1.02 + number / 50)
    with pytest.raises(BlendSpaceError, match="1 to 39 examples in a blend space, not 40"):
        api.export(space, path, "bspace")
    api.add_axis(space, "speed"), api.add_axis(space, "slope")
    with pytest.raises(BlendSpaceError, match="1 to 3 dimensions"):
        api.export(space, path, "bspace")
    assert path.read_bytes() == written


def test_a_combined_space_goes_out_and_comes_back(rig, tmp_path):
    actions = bpy.data.actions
    api.new_space(rig, [actions["Walk"], actions["Run"]], ["speed"], name="Pace/1")
    api.new_space(rig, [actions["Left"], actions["Right"]], ["turn_rate"], name="Turn")
    space = api.combine(list(rig.blend_spaces.spaces))
    point, path = {"speed": 1.2, "turn_rate": 10}, tmp_path / "Game/Animations/hero/both.comb"
    before = api.evaluate(space, point)["weights"]
    with pytest.raises(BlendSpaceError, match=r"is a \.comb"):
        api.export(space, path.with_suffix(".bspace"), "bspace")
    assert len(api.export(space, path, "bspace")["files"]) == 3
    document = read(path)
    assert [m.name for m in document.members] == ["Animations/hero/Pace_1.bspace", "Animations/hero/Turn.bspace"]
    assert [dimension.para_scale for dimension in document.dimensions] == [2, 2]

    back = api.import_bspace(rig, path, link=True)
    assert api.evaluate(back, point)["weights"] == approx(before, abs=1e-3)
    member = path.with_name("Turn.bspace")
    write(member, replace(read(member), idle_to_move=True))
    reload_changed()
    assert [space.idle_to_move for space in rig.blend_spaces.spaces] == [False] * 5 + [True]


def test_the_commands_build_from_a_file_and_export_it(rig, tmp_path, monkeypatch, capfd):
    def run(line):
        capfd.readouterr()
        return main(line.split()), capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "clips.blend"))
    saved(tmp_path / "a.bspace", GAIT.replace("</ExampleList>", '<Example AName="fly"/></ExampleList>'))
    code, printed = run("build clips.blend --bspace a.bspace --out a.blend --json")
    assert (code, json.loads(printed.out)["missing"]) == (0, ["fly"])
    assert sum('"fly"' in warning for warning in json.loads(printed.out)["warnings"]) == 1
    assert run("export a.blend --format bspace --out b.bspace")[0] == 0
    assert read("b.bspace") == read("a.bspace")

    saved(tmp_path / "a.bspace", GAIT.replace("WALK", "swim").replace("run", "fly"))
    code, printed = run("build clips.blend --bspace a.bspace --out a.blend")
    assert (code, 'none of the clips of "a": "swim" and "fly"' in printed.err) == (2, True)

    assert run("build clips.blend --axes speed,turn_rate --max-clips 3 --out c.blend")[0] == 0
    assert api.find_space().max_clips == 3
    assert "at worst" in run("export c.blend --format bspace --grid 5x5 --out c.bspace")[1].out


@pytest.mark.parametrize("back", [179.9, -179.9])
def test_a_real_strafe_delivers_requests_whichever_side_of_the_cut_its_back_clip_is(shared, back):
    rig = walker()
    for name, direction in {"f": 0, "l": 90, "b": back, "r": -90}.items():
        cycle(rig, f"CrouchWalk_{name}", 1, direction=direction)
    space = api.import_bspace(rig, shared / "data/cryengine/bspace_2d_move_strafe_crouch.bspace")
    for angle in range(-175, 180, 35):
        for speed in (0.6, 1.7):
            point = {"speed": speed, "travel_angle": angle}
            assert api.evaluate(space, point)["measured"] == approx(point, rel=0.01, abs=0.02)


def test_pseudo_examples_and_the_threshold_are_exported_and_applied_once(rig, tmp_path):
    cycle(rig, "Climb", 2, slope=20)
    space = api.new_space(rig, list(bpy.data.actions), ["speed", "turn_rate", "slope"], solver="faces")
    api.add_extrapolated(space, "Walk", "Run", 1.5)
    api.generate_faces(space)
    space.threshold, space.virtual_grid = 90, True  # No grid can follow the jumps between extended faces.
    assert api.export(space, tmp_path / "a.bspace", "bspace")["weight_error"]["worst"] < 0.005
    document = read(tmp_path / "a.bspace")
    (pseudo,) = document.pseudo
    assert (document.examples[pseudo.p1].clip, pseudo.w1, document.threshold) == ("Run", 1.5, approx(math.pi / 2))
    assert len(document.faces) == len(space.faces)
    climbing = played(tmp_path / "a.bspace", [(2, math.radians(30), math.radians(5))])["Climb"]
    assert climbing == approx([0.25], abs=0.03)


def test_the_commands_train_a_network_and_compare_solvers(rig, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "clips.blend"))
    assert main(["build", "clips.blend", "--axes", "speed,turn_rate", "--solver", "network", "--out", "a.blend"]) == 0
    assert not cache.compiled(api.find_space()).layout.is_stale
    main(["check", "a.blend", "--compare", "--grid", "2x2"])
    printed = capfd.readouterr().out
    assert "network (in use)" in printed
    assert "Not polar_band" in printed


def test_clips_that_a_grid_point_has_no_room_for_are_explained_with_their_effect(tmp_path):
    rig = mannequin()
    names = "Idle Turn_Left Turn_Right Walk_Slow Walk Walk_Left Jog Jog_Right Run_Left Sprint"
    actions = [add(rig, name) for name in names.split()]
    space = api.new_space(rig, actions, ["speed", "turn_rate"])
    crowded = api.export(space, tmp_path / "a.bspace", "bspace")
    (warning,) = crowded["warnings"]
    built = cache.compiled(space).unwarped
    queries = np.random.default_rng(5).uniform(*(built.ranges + np.array([1e-5, -1e-5])).T, (1000, 2))
    weights = played(tmp_path / "a.bspace", queries)
    apart = np.column_stack([weights[t.name] for t in built.clips]) - built.layout.solve(queries)[1]
    stated = float(warning.split("turn rate ")[1].split()[0])
    assert "grid holds 4" in warning
    assert stated == approx(np.percentile(np.degrees(abs(apart @ built.positions[:, 1])), 99), rel=0.3)
    space.solver = "delaunay"
    advised = api.export(space, tmp_path / "a.bspace", "bspace")
    assert not advised["warnings"] and advised["weight_error"]["mean"] < crowded["weight_error"]["mean"] / 4
