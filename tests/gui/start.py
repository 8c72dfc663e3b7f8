"""Runs pytest inside a Blender window: `blender --python start.py -- PYTEST_ARGUMENTS`.

Blender handles events only while Python is idle, so pytest waits on a thread of its own. Tests are coroutines, which a
timer steps on the main thread: each `await` lets Blender go once round its loop of events, timers and drawing.
"""

import os
import queue
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import addon_utils
import bpy
import pytest

HERE = Path(__file__).resolve().parent
waiting = queue.SimpleQueue()
running = []


class OnMainThread:
    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem):
        code = pyfuncitem.obj.__code__
        arguments = {name: pyfuncitem.funcargs[name] for name in code.co_varnames[: code.co_argcount]}
        done = Future()
        waiting.put((pyfuncitem.obj(**arguments), done))
        done.result()
        return True


def step():
    if not running and not waiting.empty():
        running.append(waiting.get())
    if not running:
        return 0.05
    test, done = running[0]
    try:
        test.send(None)
        return 0.0
    except StopIteration:
        done.set_result(None)
    except BaseException as error:
        done.set_exception(error)
    running.clear()
    return 0.0


def run_pytest():
    status = 1
    try:
        options = [f"--confcutdir={HERE}", "-p", "no:cacheprovider", "-p", "no:pytest-blender"]
        status = int(pytest.main([*options, *sys.argv[sys.argv.index("--") + 1 :]], plugins=[OnMainThread()]))
    finally:
        sys.stdout.flush()
        os._exit(status)


# The checkout is enabled as an add-on, under its own name, so that it has preferences and can be disabled.
addons = Path(bpy.utils.user_resource("SCRIPTS", path="addons", create=True))
(addons / "blendspace").symlink_to(HERE.parents[1])
sys.path += [str(addons), str(HERE)]
addon_utils.enable("blendspace", default_set=True)
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.edit.use_keyframe_insert_available = False  # Its default differs between versions.
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.system.viewport_aa = "OFF"
bpy.app.timers.register(step, persistent=True)
threading.Thread(target=run_pytest, daemon=True).start()
