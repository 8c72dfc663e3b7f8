"""Fixtures run on pytest's thread, so they must leave Blender alone. See ../start.py."""

import pytest
from driver import Driver


@pytest.fixture
def ui(capfd):
    """Drives the window, and fails the test if Blender printed an error from a panel, handler, timer or gizmo."""
    yield Driver()
    printed = "".join(capfd.readouterr())
    signs = ("Traceback", "Error", "rna_uiItem", "unknown operator", "RuntimeWarning", "Python:")
    assert not any(sign in printed for sign in signs), printed
