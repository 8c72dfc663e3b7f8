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
    if not (SHARED / "data").is_dir():
        reason = "needs the real rigs and mocap in ../shared/data"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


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
