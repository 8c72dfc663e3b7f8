"""What a run has asked of the world, so that it asks for nothing twice."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from ..space.space import BlendSpace
from .model import World


class Lookups:
    def __init__(self, world: World, frames: Sequence[int]) -> None:
        self.frames = frames
        self.spaces: list[BlendSpace] = []  # clips too
        self.space = cache(lambda name: self._noted(world.space(name)))
        self.clip = cache(lambda name, loop: self._noted(world.clip(name, loop)))
        self.values = cache(lambda owner, path: world.values(owner, path, frames))
        self.matrices = cache(lambda name: world.matrices(name, frames))
        self.curve, self.ground = cache(world.curve), cache(world.ground)

    def _noted(self, space: BlendSpace) -> BlendSpace:
        self.spaces.append(space)
        return space
