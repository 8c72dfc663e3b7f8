"""Comparing a clip with what Blender shows."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.adapter.reading import Source, read_clips
from playback import (
    make_rig,
    play,
)

LONG = (1, 9.5, 30, 31, 64, 90)  # Enough frames for curves to be sampled as arrays.
EVERYTHING = ("location", "rotation", "scale")
slotted = pytest.mark.skipif(not slots.SLOTTED, reason="actions have slots from Blender 4.4")
lengths = pytest.mark.parametrize("frames", [(1, 8, 21), LONG], ids=["short", "long"])
# A constraint that does nothing sends a rig through Blender's evaluation instead of ours.
both_routes = pytest.mark.parametrize("constrained", [False, True], ids=["plain", "constrained"])


def new_rig(constrained=False, **options):
    rig = make_rig(**options)
    if constrained:
        rig.pose.bones[0].constraints.new("LIMIT_LOCATION")
    return rig


def read(rig, action, frames=None, slot=""):
    return read_clips(rig, [Source(action, frames, slot)])[0]


def assert_shown(clip, rig, action, frames=None, tolerance=2e-5, **options):
    shown = play(rig, action, np.linspace(*(frames or action.frame_range), len(clip)), **options)
    shown[..., :3, :] *= bpy.context.scene.unit_settings.scale_length
    np.testing.assert_allclose(clip.world[:, 1:], shown, atol=tolerance)


def assert_read_as_played(rig, action, frames=None, **options):
    clip = read(rig, action, frames)
    assert_shown(clip, rig, action, frames, **options)
    return clip
