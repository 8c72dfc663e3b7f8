"""Loads the checkout as `blendspace`, whatever its folder is called, with nothing installed."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

spec = importlib.util.spec_from_file_location("blendspace", ROOT / "__init__.py")
sys.modules["blendspace"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["blendspace"])

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real rigs, mocap and measuring tools that lies beside the checkout."""
    if not SHARED.is_dir():  # As in a fork. Where the folder is there, a test fails for any file that it lacks.
        pytest.skip("needs the real rigs and mocap in ../shared")
    assert (SHARED / "data").is_dir(), "../shared has no data folder"
    return SHARED


def pytest_collection_modifyitems(items):
    """Start with the slowest file, so that no core waits for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_installs.py")


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    bpy = sys.modules.get("bpy")
    if bpy and not bpy.app.binary_path and hasattr(config, "exit_status"):
        # Some bpy wheels hang or crash while Python shuts down.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(config.exit_status)
