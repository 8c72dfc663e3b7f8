"""Requests to put to an engine, and the limits on what it makes of them."""

import numpy as np
from blendspace.blender_addon import api

_LIMITS = {"turn_rate": 1.5, "travel_angle": 3.0, "slide": 0.1, "cadence": 0.1}


def deliverable(space, count):
    """Return seeded requests that the space delivers, from all over its ranges, and the seconds of their cycles."""
    axes, random, found = api.describe(space)["axes"], np.random.default_rng(0), []
    while len(found) < count:
        request = {axis["name"]: random.uniform(axis["min"], axis["max"]) for axis in axes}
        if not (result := api.evaluate(space, request))["warnings"]:
            found.append((request, result["duration"]))
    return map(list, zip(*found, strict=True))


def within_limits(name, misses, requests):
    return misses <= (_LIMITS.get(name) or np.maximum([0.02 * request["speed"] for request in requests], 0.02))
