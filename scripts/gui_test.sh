#!/bin/sh
# Runs the tests that need a real Blender. Start it through with_blender.sh.
#
#   gui_test.sh PYTEST_BLENDER_FOLDER BACKGROUND WINDOW [PYTEST_ARGUMENTS]
#
# BACKGROUND and WINDOW are keywords that narrow the tests without a window and with one.
set -u
plugin=$1 background=$2 window=$3
shift 3
status=0
# Exit status 5 means that the arguments chose no test of that half.
check() { [ "$1" = 0 ] || [ "$1" = 5 ] || status=1; }

# tests/blender_addon is collected from above, since its conftest.py loads only inside Blender.
PYTHONPATH=$plugin python3 -m pytest -q -p no:cacheprovider --blender-executable "$BLENDER" -k "$background" "$@" \
    -o "norecursedirs=core package window runtime godot windows js" tests -- --factory-startup --offline-mode --python-exit-code 1
check $?
# pytest-blender always starts Blender in the background, so the window's tests have a runner of their own.
sh scripts/in_window.sh -q -k "$window" "$@" tests/gui/window
check $?
exit "$status"
