"""Batches in real worker processes: here, in shards, on a Dask cluster, and killed."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import blendspace
import bpy
import pytest
from blendspace.blender_addon.batch import executors, processes
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.export import formats
from blendspace.core.base.outputs import RECORD
from blendspace.core.batch import state
from blendspace.core.batch.jobs import read_jobs
from blendspace.core.commands import COMMANDS
from pytest import approx
from walkers import cycle, motion, walker

from_pip = pytest.mark.skipif(bool(bpy.app.binary_path), reason="needs a Python that has bpy and Dask")
TWENTY = """version = 1
[each]
character = "clips/*.blend"
pace = [1.6, 1.8, 2.0, 2.2, 2.4, 2.6, 2.8, 3.0]

[[job]]
name = "bake"
file = "out/{character}.blend"
bake = { at = { speed = "{pace}", turn_rate = 5 }, out = "out/{character} {pace}.blend" }

[[job]]
name = "build"
build = { inputs = "{character.path}", axes = ["speed", "turn_rate"], out = "out/{character}.blend" }

[[job]]
name = "table"
export = { file = "out/{character}.blend", format = "table", grid = 3, out = "out/{character}.json" }
"""
ONE = """version = 1
[[job]]
name = "hero"
build = { inputs = "clips/hero.blend", axes = "speed,turn_rate", out = "out/hero.blend" }
bake = { points = "points.csv", out = "out/baked.blend" }
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds two characters' clips, and the checkout under the package's name."""
    folder = tmp_path_factory.mktemp("batch")
    (folder / "clips").mkdir()
    (folder / "blendspace").symlink_to(Path(blendspace.__file__).parent)
    for character, size in (("hero", 1.0), ("orc", 0.9)):
        bpy.ops.wm.read_homefile(use_empty=True)
        rig = walker()
        for name, speed, turn, frames in [("Walk", 1.5, 0, 12), ("Run", 4, 0, 8), ("L", 2, 60, 10), ("R", 2, -60, 10)]:
            cycle(rig, name, speed * size, turn=turn, frames=frames)
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "clips" / f"{character}.blend"))
    return folder


def project(home, folder, text=TWENTY):
    shutil.copytree(home / "clips", folder / "clips")
    (folder / "points.csv").write_text("name,speed\nJog,2.5\n")
    (folder / "jobs.toml").write_text(text)
    return folder


def batch(folder, *options):
    """Return the exit code and the report."""
    code = main(["batch", str(folder / "jobs.toml"), "--report", str(folder / "report.json"), *options])
    return code, json.loads((folder / "report.json").read_text())


def statuses(report):
    return {job["name"]: [step["status"] for step in job["steps"]] or job["status"] for job in report["jobs"]}


def contents(folder):
    """Return the text of each output, or for a .blend all of its keys."""
    found = {}
    for path in set((folder / "out").iterdir()) - {folder / "out" / RECORD}:
        if path.suffix != ".blend":
            found[path.name] = path.read_bytes()
            continue
        bpy.ops.wm.open_mainfile(filepath=str(path))
        found[path.name] = {
            (action.name, curve.data_path, curve.array_index): [tuple(key.co) for key in curve.keyframe_points]
            for action in bpy.data.actions
            for curve in curves(action)
        }
    return found


def curves(action):
    if not getattr(action, "layers", None):
        return action.fcurves
    return [c for layer in action.layers for strip in layer.strips for bag in strip.channelbags for c in bag.fcurves]


@contextmanager
def python(home, *arguments):
    """Starts a Python that can import the package, and ends it after the block."""
    environment = {**os.environ, "PYTHONPATH": str(home)}
    command = [sys.executable, "-m", *map(str, arguments)]
    # A shell starts its background jobs deaf to Ctrl-C, and their children inherit that.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, preexec_fn=listening) as own:
        try:
            yield own
        finally:
            own.kill()


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


@pytest.fixture(scope="module")
def serial(home):
    folder = project(home, home / "serial")
    code, report = batch(folder)
    assert (code, report["version"], report["counts"]["done"]) == (0, 1, 20)
    return contents(folder)


def test_each_job_bakes_its_own_request(serial, home):
    assert len(serial) == 20 and all(serial.values()) and serial["orc 2.4.blend"] != serial["orc 2.6.blend"]
    bpy.ops.wm.open_mainfile(filepath=str(home / "serial" / "out" / "orc 2.4.blend"))
    (baked,) = {action.name for action in bpy.data.actions} - {"Walk", "Run", "L", "R"}
    found = motion(bpy.data.objects["Rig"], baked)
    assert (found["speed"], found["turn_rate"]) == approx((2.4, 5), rel=1e-3)


def test_two_processes_give_the_same_keys_as_one(serial, home, tmp_path):
    assert batch(project(home, tmp_path), "--jobs", "2")[0] == 0
    assert contents(tmp_path) == serial


@from_pip
def test_a_dask_cluster_gives_the_same_keys(serial, home, tmp_path):
    import psutil
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address = cluster.scheduler_address
        worker = ["distributed.cli.dask_worker", address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny"]
        worker += ["--no-dashboard", "--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path / 'dask'}"]
        with python(home, *worker) as first, python(home, *worker) as second:
            until(lambda: len(cluster.scheduler.workers) == 2)
            code, report = batch(project(home, tmp_path), "--scheduler", address)
            blenders = [psutil.Process(own.pid).children() for own in (first, second)]
    assert (code, report["counts"]["done"], [len(own) for own in blenders]) == (0, 20, [1, 1])
    assert contents(tmp_path) == serial


@from_pip
def test_a_small_batch_is_spread_over_a_dask_cluster(home, tmp_path):
    from distributed import Client, LocalCluster, get_task_stream

    jobs = read_jobs(project(home, tmp_path) / "jobs.toml")[:4]
    quiet = {"processes": False, "threads_per_worker": 2, "dashboard_address": None, "protocol": "inproc://"}
    with (
        LocalCluster(n_workers=4, **quiet) as cluster,
        Client(cluster) as client,
        get_task_stream(client) as ran,
        executors.cluster(cluster.scheduler_address, force=False) as start,
    ):
        outcomes = [future.result() for future in [start(job) for job in jobs]]
    assert len(outcomes) == len({task["worker"] for task in ran.data}) == 4


@from_pip
def test_shards_that_run_at_once_add_up_to_the_whole(serial, home, tmp_path):
    command = ["blendspace", "batch", project(home, tmp_path) / "jobs.toml", "--json", "--shard"]
    with python(home, *command, "1/2") as first, python(home, *command, "2/2") as second:
        assert [json.loads(own.communicate()[0])["counts"]["done"] for own in (first, second)] == [10, 10]
    assert batch(tmp_path)[1]["counts"]["unchanged"] == 20
    assert contents(tmp_path) == serial


@from_pip
def test_a_run_that_is_stopped_leaves_no_process_and_finishes_the_next_time(serial, home, tmp_path):
    import psutil

    command = ["blendspace", "batch", project(home, tmp_path) / "jobs.toml", "--jobs", "2"]
    for how, outputs, code in ((signal.SIGINT, 4, 130), (signal.SIGKILL, 10, -signal.SIGKILL)):
        with python(home, *command) as run:
            until(lambda outputs=outputs: len(list(tmp_path.glob("out/[!.]*"))) >= outputs)
            workers = psutil.Process(run.pid).children()
            run.send_signal(how)
            assert (run.wait(), len(workers)) == (code, 2)
        until(lambda workers=workers: all(map(has_ended, workers)))
    with python(home, *command, "--json") as run:  # This time only a Blender dies.
        until(psutil.Process(run.pid).children)[0].kill()
        report = json.loads(run.communicate()[0])
    (error,) = (job["error"] for job in report["jobs"] if job["error"])
    assert run.returncode == 1 and "crashed" in error and report["counts"]["unchanged"] >= 8
    code, report = batch(tmp_path)
    assert code == 0 and report["counts"]["done"] >= 1
    # A job that was killed just after it saved runs again, and keeps that file as a backup.
    assert {name: held for name, held in contents(tmp_path).items() if not name.endswith(".blend1")} == serial
    assert {path.suffix for path in (tmp_path / ".blendspace" / "jobs.toml").iterdir()} == {".json", ".lock"}


def has_ended(process):
    import psutil

    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_only_the_steps_whose_inputs_outputs_or_version_changed_run_again(home, tmp_path, monkeypatch):
    pool = processes.Pool()  # One Blender for all of these runs.
    monkeypatch.setattr(executors, "Pool", lambda verbose: pool)
    monkeypatch.setattr(pool, "close", lambda: None)
    folder = project(home, tmp_path / "first", ONE)

    def again(*options):
        return statuses(batch(folder, *options)[1])["hero"]

    assert again() == ["done", "done"]
    folder = Path(shutil.copytree(folder, tmp_path / "moved", copy_function=shutil.copy))
    assert again() == ["unchanged", "unchanged"]
    (folder / "points.csv").write_text("name,speed\nJog,2.6\n")
    assert batch(folder, "--dry-run")[1]["jobs"][0]["reason"] == '"points.csv" changed'
    assert again() == ["unchanged", "done"]
    (folder / "out" / "baked.blend").write_text("edited")
    foreseen = batch(folder, "--dry-run")
    assert again("--dry-run", "--force") == ["planned", "planned"]
    code, report = batch(folder)
    assert statuses(report)["hero"] == ["unchanged", "failed"]
    assert (foreseen[0], foreseen[1]["jobs"][0]["error"]) == (code, report["jobs"][0]["error"])
    assert again("--dry-run") == ["planned", "failed"]
    (folder / "out" / "baked.blend").unlink()
    assert again() == ["unchanged", "done"]
    (folder / "jobs.toml").write_text(ONE.replace("points =", "in_place = true, points ="))
    assert again() == ["unchanged", "done"]
    shutil.copy(folder / "clips" / "orc.blend", folder / "clips" / "hero.blend")
    assert again() == again("--force") == ["done", "done"]
    next(folder.glob(".blendspace/*/*.json")).write_text('{"version": 1, "steps": [')
    assert again() == ["done", "done"]
    monkeypatch.setattr(state, "release", lambda: "99.0")
    assert "made by version" in batch(folder, "--dry-run")[1]["jobs"][0]["reason"]
    (folder / "jobs.toml").write_text(ONE + 'export = { format = "unity", no-warp = true, out = "unity" }\n')
    assert again()[-1] == "done"
    (folder / "unity" / "README.md").write_text("edited")
    assert again("--dry-run")[-1] == "planned"
    next((folder / "unity").glob("*.csv")).write_text("edited")
    assert again("--dry-run")[-1] == again()[-1] == "failed"
    pool.trim(0)


def test_a_failure_or_a_stopped_blender_holds_up_only_the_jobs_that_need_it(home, tmp_path, capfd):
    bad = """version = 1
    job = [
      { name = "slow", timeout = 0.01, build = { inputs = "clips/orc.blend", out = "out/slow.blend" } },
      { name = "broken", build = { inputs = "points.csv", out = "out/broken.blend" } },
      { name = "after", export = { file = "out/broken.blend", format = "csv", out = "out/after.csv" } },
      { name = "good", build = { inputs = "clips/orc.blend", out = "out/good.blend" } },
      { name = "strict", file = "out/good.blend", check = { grid = 3, limit = { steepness = 0.001 } }, export = { format = "csv", out = "out/strict.csv" } },
    ]"""  # noqa: E501
    code, report = batch(project(home, tmp_path, bad))
    failed = dict.fromkeys(["slow", "broken", "strict"], ["failed"])  # noqa: RUF024
    assert (code, statuses(report)) == (1, {**failed, "after": "blocked", "good": ["done"]})
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"good.blend", RECORD}
    summary = capfd.readouterr().out
    for words in (
        "stopped after 0.01 s",
        "cannot be loaded",
        '"strict" failed in check',
        "1 done, 3 failed, 1 blocked",
    ):
        assert words in summary


@from_pip
def test_a_scheduler_that_cannot_be_used_exits_2_with_the_cause(home, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        command = [
            "batch",
            str(project(home, tmp_path) / "jobs.toml"),
            f"--scheduler=127.0.0.1:{deaf.getsockname()[1]}",
        ]
        assert main(command) == 2 and "No Dask scheduler answers" in capfd.readouterr().err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert main(command) == 2 and "blendspace[dask]" in capfd.readouterr().err


def test_a_job_file_knows_every_export_format():
    assert set(COMMANDS["export"].flags["format"].choices) == set(formats.FORMATS)


def test_the_manuals_job_file_runs_and_an_engines_own_files_change_nothing(home, tmp_path):
    page = (Path(blendspace.__file__).parent / "docs" / "batch.md").read_text("utf-8")
    project(home, tmp_path, page.split("```toml\n")[1].split("```")[0].replace(', "orc"', ""))
    code, report = batch(tmp_path)
    written = {path for step in report["jobs"][0]["steps"] for path in step["outputs"]}
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("game/**/[!.]*") if path.is_file()}
    assert (code, written) == (0, {"spaces/hero.blend", *found}) and "game/hero.glb" in found
    clips = next(tmp_path.glob("game/unity/hero/*.fbx"))
    clips.with_suffix(".meta").write_text("guid")
    assert batch(tmp_path)[1]["counts"]["unchanged"] == 1
    clips.unlink()
    assert batch(tmp_path, "--dry-run")[1]["jobs"][0]["reason"].endswith('.fbx" is gone')


def test_a_gltfs_buffer_is_an_input_and_colliding_side_files_are_reported(home, tmp_path):
    exports = ", ".join(
        f'{{ format = "{kind}", grid = 3, no-warp = true, out = "out/hero.{kind}" }}' for kind in ("glb", "fbx")
    )
    build = '{ inputs = "gltf", axes = "speed,turn_rate", out = "out/hero.blend" }'
    project(home, tmp_path, f"version = 1\n[[job]]\nbuild = {build}\nexport = [{exports}]")
    bpy.ops.wm.open_mainfile(filepath=str(home / "clips" / "hero.blend"))
    (tmp_path / "gltf").mkdir()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "gltf" / "hero.gltf"), export_format="GLTF_SEPARATE")
    code, report = batch(tmp_path)
    assert code == 0 and '"out/hero.table.json" is written by both' in report["warnings"][0]
    with (tmp_path / "gltf" / "hero.bin").open("ab") as buffer:
        buffer.write(bytes(4))
    assert batch(tmp_path, "--dry-run")[1]["jobs"][0]["reason"] == '"gltf/hero.bin" changed'
