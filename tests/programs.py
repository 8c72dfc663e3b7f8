"""Other programs that tests need."""

import os
import shutil

import pytest


def missing(what):
    """Skip the test, or fail it in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or missing(f"{name} on the PATH")
