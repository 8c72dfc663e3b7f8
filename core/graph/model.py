"""A graph as plain values, and what it needs to know of the scene.

Values in a graph are as in files: metres, seconds and degrees.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol

import numpy as np

from ..space.space import BlendSpace


@dataclass(frozen=True)
class Node:
    name: str  # unique in its graph
    kind: str  # a key of `KINDS`
    options: Mapping[str, Any] = field(default_factory=dict)  # those left out have their defaults
    values: Mapping[str, Any] = field(default_factory=dict)  # by input, for when it has no link


@dataclass(frozen=True)
class Link:
    """From a node's output to another's input. Sockets go by their `Socket.name`."""

    source: str
    output: str
    target: str
    input: str


@dataclass(frozen=True)
class Graph:
    """Until a state is keyed or set, the first State node of `nodes` plays."""

    nodes: tuple[Node, ...]
    links: tuple[Link, ...] = ()


class Ground(Protocol):
    def heights(self, points: np.ndarray) -> np.ndarray:
        """Return the ground's (count,) heights at (count, 3) points."""

    def material(self, point: np.ndarray) -> str:
        """Return the name of the material under a (3,) point, or "" where there is none."""


class World(Protocol):
    """The scene, by name. An unknown name raises `BlendSpaceError`, which is then shown on the node that holds it.

    A run asks for each thing once. All spaces and clips are of one rig, at one frame rate.
    """

    def space(self, name: str) -> BlendSpace:
        """Return a compiled space."""

    def clip(self, name: str, loop: bool) -> BlendSpace:
        """Return an action as a space that has one example, one manual axis, and `loop`."""

    def states(self, frames: Sequence[int]) -> Sequence[str]:
        """Return the keyed state's name on each frame, or "" for none. The graph goes there whenever it changes."""

    def values(self, owner: str, path: str, frames: Sequence[int]) -> np.ndarray:
        """Return the (frames,) values of a property of the object `owner`; "" is the rig."""

    def matrices(self, name: str, frames: Sequence[int]) -> np.ndarray:
        """Return an object's (frames, 4, 4) world matrices, with their places in metres."""

    def curve(self, name: str) -> np.ndarray:
        """Return (count, 3) points along a curve, in metres. A closed one ends where it starts."""

    def ground(self, name: str) -> Ground:
        """Return a mesh to stand on."""


class Lookups:
    """What a run has asked of the world, so that it asks for nothing twice."""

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
