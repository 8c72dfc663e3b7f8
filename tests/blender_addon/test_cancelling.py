"""Long work reports its progress, and stopping it at any report leaves the file and the disk as they were."""

import inspect
import itertools
import threading

import bpy
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.checking import check_steps
from blendspace.blender_addon.export.table import table_steps
from projects import CLIPS, disk_state, file_state, small_project, whole_project
from walkers import cycle


class Cancelled(BaseException):
    pass


def move():
    return api.find_space("Move")


def rig():
    return bpy.data.objects["Rig"]


def clips():
    return [bpy.data.actions[name] for name in CLIPS]


def export(kind, name, space="Move"):
    return lambda progress: api.export(
        api.find_space(space), f"new/{name}", kind, grid=[3], warp=kind == "glb", progress=progress
    )


def with_a_take(verb):
    def prepared():
        if "Take" not in bpy.data.actions:
            rig().blend_spaces.preview, playing = False, rig().animation_data.action
            rig().animation_data.action = None
            cycle(rig(), "Take", 1.5, frames=70)
            rig().animation_data.action = playing

    verb.prepare = prepared
    return verb


VERBS = {
    "analyze": lambda progress: api.analyze(rig(), clips(), progress=progress),
    "describe": lambda progress: api.describe(move(), progress),
    "list_outputs": lambda progress: api.list_outputs(move(), progress),
    "new_space": lambda progress: api.new_space(rig(), clips(), progress=progress),
    "build_space": lambda progress: api.build_space(rig(), clips(), mirror=["*"], progress=progress),
    "add_preset": lambda progress: api.add_preset(rig(), "speed", progress=progress),
    "import_bspace": lambda progress: api.import_bspace(rig(), "pace.bspace", progress=progress),
    "import_clips": lambda progress: api.import_clips(rig(), ["one.blend", "two.blend"], progress=progress),
    "find_cycles": lambda progress: api.find_cycles(move(), progress),
    "fill_gaps": lambda progress: api.fill_gaps(move(), True, most=1, progress=progress),
    "train_network": lambda progress: api.train_network(api.find_space("Turn"), progress),
    "bake": lambda progress: api.bake(move(), [{"speed": 2}, {"speed": 2.5}], progress=progress),
    "bake_timeline": lambda progress: api.bake_timeline(move(), assign=True, progress=progress),
    "bake_graph": lambda progress: api.bake_graph(rig(), assign=True, progress=progress),
    "drive": lambda progress: api.drive(move(), "Path", speed=2, assign=True, progress=progress),
    "bake_to_file": lambda progress: api.bake_to_file(move(), "new/out.fbx", engine="unity", progress=progress),
    "check": lambda progress: api.check(move(), grid=[2, 2], report="new/report.html", progress=progress),
    "export": export("table", "table.json"),
    "export bspace": export("bspace", "pace.bspace", "pace"),
    "export comb": export("bspace", "both.comb", "Both"),
    **{f"export {kind}": export(kind, name) for kind, name in (("glb", "a.glb"), ("unreal", "b"), ("godot", "c"))},
    "export web": export("web", "page"),
    "score_inbetweening": with_a_take(
        lambda progress: api.score_inbetweening(rig(), [bpy.data.actions["Take"]], gaps=[5], progress=progress)
    ),
}
# The first two replace the open file. The others keep what is finished, to go on from; their own tests stop them.
ELSEWHERE = {"load_inputs", "run_demo", "run_batch", "train_inbetweener", "update_outputs"}
ELSEWHERE |= {"retarget"}  # It needs a second rig, and test_retargeting.py stops it.


def test_every_verb_that_reports_progress_is_tried():
    verbs = [name for name in api.__all__ if inspect.isfunction(getattr(api, name))]
    reporting = {name for name in verbs if "progress" in inspect.signature(getattr(api, name)).parameters}
    assert reporting == {name.split()[0] for name in VERBS} | ELSEWHERE


def test_paused_work_keeps_no_thread_alive():
    """Blender forbids a thread that outlives the call into Python."""
    space, threads = small_project().blend_spaces.spaces[0], threading.enumerate()
    for steps in (check_steps(space, None, False, None), table_steps(space, [3, 3], None, None)):
        assert {threading.enumerate() == threads for _ in steps} == {True}


@pytest.mark.parametrize("name", VERBS)
def test_stopping_at_any_report_leaves_nothing_half_made(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")  # So that a web export installs nothing.
    whole_project(tmp_path)
    api.bake(move(), {"speed": 2})  # One that would be replaced.
    getattr(VERBS[name], "prepare", lambda: None)()
    for copy in ("one.blend", "two.blend"):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / copy), copy=True)
    before = file_state(), disk_state(tmp_path)
    for stop in itertools.count():
        reports = itertools.count()

        def progress(label, done, total, stop=stop, reports=reports):
            assert label and 0 <= done <= total
            # Of the hundreds of reports of one loop, such as training's, only the first two and the last are tried.
            if (total < 20 or done in (0, 1, total)) and next(reports) == stop:
                raise Cancelled

        for space in rig().blend_spaces.spaces:
            cache.forget(space)
        try:
            VERBS[name](progress)
        except Cancelled:
            assert (file_state(), disk_state(tmp_path)) == before, f"at report {stop}"
        else:
            break
    assert stop > 1
