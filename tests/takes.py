"""Long takes of the demo's gaits, and a model that needs no training."""

from functools import cache

import numpy as np
from blendspace.core.analysis.axes import Axis
from blendspace.core.analysis.finding import find_profile
from blendspace.core.anim.clip import Clip
from blendspace.core.demo import FPS
from blendspace.core.inbetween import network
from blendspace.core.inbetween.body import Body
from blendspace.core.inbetween.model import Model
from blendspace.core.space.space import BlendSpace
from blendspace.core.space.spec import BlendSpaceSpec
from vectors import example


@cache
def long_take(name, cycles=6):
    space = BlendSpace(BlendSpaceSpec(name, (Axis("speed"),), (example(name),), FPS, foot_lock=False))
    pose = space.motion(space.blend(space.positions[0]), cycles).pose
    return Clip(name, space.skeleton, (len(pose) - 1) / FPS, pose, space.keyed)


def random_model(clips):
    profile, design, random = find_profile(clips), network.Design(8, 4, 8, 4, longest=12), np.random.default_rng(0)
    body, feet = Body.of(profile, clips), profile.feet
    weights = {name: 0.3 * random.normal(size=shape) for name, shape in network.shapes(design, body.width, 2).items()}
    weights |= {name: np.full(body.width, value) for name, value in (("spread", 1), ("step", 0.02), ("carry", 0.7))}
    toes = tuple((profile.skeleton.names[foot.node], False) for foot in feet)
    return Model(body, toes, FPS, design, {name: values.astype(np.float32) for name, values in weights.items()})
