#!/bin/sh
# Runs pytest inside a window of $BLENDER, on a virtual display. Start it through with_blender.sh.
set -eu
export FRAME_BUFFER="$BLENDER_USER_RESOURCES/Xvfb_screen0"
width=${WIDTH:-1600} height=${HEIGHT:-1000}
unset WAYLAND_DISPLAY
exec xvfb-run --auto-servernum --server-args="-screen 0 ${width}x${height}x24 -dpi 96 -nocursor -fbdir $BLENDER_USER_RESOURCES" \
    timeout 1800 "$BLENDER" --factory-startup --offline-mode --enable-event-simulate -noaudio \
    --window-geometry 0 0 "$width" "$height" --python-exit-code 1 --python tests/gui/start.py -- "$@"
