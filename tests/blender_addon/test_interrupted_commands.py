"""Ctrl-C, or a farm's request to stop, ends a command with nothing written, wherever it arrives."""

import os
import signal
from contextlib import suppress

import bpy
import pytest
from blendspace.blender_addon.cli import main
from blendspace.core.base.files import replace_all, write_text
from blendspace.core.base.interrupts import interruptible
from projects import disk_state, small_project


@pytest.fixture(autouse=True)
def listening():
    """A shell starts its background jobs deaf to Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("number", "moment", "words"),
    [
        (signal.SIGTERM, "save_post", "bake a.blend --at speed=2 --out new/out.blend"),
        (signal.SIGINT, "save_pre", "bake a.blend --at speed=2 --out a.blend"),
        (signal.SIGINT, "frame_change_post", "export a.blend --format unity --grid 2x2 --out new"),
        (signal.SIGINT, "load_post", "analyze a.blend"),
    ],
)
def test_a_signal_that_blender_swallows_still_stops_the_command(tmp_path, monkeypatch, capsys, number, moment, words):
    monkeypatch.chdir(tmp_path)
    small_project()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    before, handlers = disk_state(tmp_path), getattr(bpy.app.handlers, moment)

    @bpy.app.handlers.persistent
    def send(*_):
        signal.raise_signal(number)

    handlers.append(send)
    try:
        code = main(words.split())
    finally:
        handlers.remove(send)
    assert code == 130 and capsys.readouterr().err.endswith("blendspace: interrupted\n")
    assert disk_state(tmp_path) == before
    assert main(["analyze", "a.blend"]) == 0


def test_files_that_belong_together_are_not_parted_by_a_signal(tmp_path, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt), interruptible():
        replace_all({tmp_path / "clips": b"1", tmp_path / "table": "2"})
    assert disk_state(tmp_path) == {"clips": b"1", "table": b"2"}


def test_only_code_that_handles_the_interrupt_may_still_write(tmp_path):
    with pytest.raises(KeyboardInterrupt), interruptible():
        with suppress(KeyboardInterrupt):
            try:
                signal.raise_signal(signal.SIGTERM)
            finally:
                write_text(tmp_path / "checkpoint", "kept")
        write_text(tmp_path / "model", "unfinished")
    assert disk_state(tmp_path) == {"checkpoint": b"kept"}
