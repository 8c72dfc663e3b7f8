"""Short ways to read a rig, and to make and bake a space of its clips."""

import bpy
from blendspace.blender_addon import api
from mannequins import CLIPS

WALK, RUN = CLIPS["Walk"].speed, CLIPS["Run"].speed


def read(rig, **options):
    return {clip["name"]: clip for clip in api.analyze(rig, **options)["clips"]}


def bake(space, speed, **options):
    return api.bake(space, {"speed": speed}, **options)["actions"][0]["name"]


def speed_space(rig, warnings=None):
    return api.new_space(rig, list(bpy.data.actions), pick=True, warnings=warnings)
