"""What the user sets up, in core units. `BlendSpace` compiles it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..clip import Clip
from ..errors import BlendSpaceError, quoted, unknown_name
from .axes import Axis

MIN_PLAYBACK_SCALE, MAX_PLAYBACK_SCALE = 0.01, 100.0
ROOT_MOTION = ("root", "hips", "object")


class Marker(NamedTuple):
    """A foot's contact, or a moment to keep in step, in the frames of the example's action before any mirroring."""

    name: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    clip: Clip
    playback_scale: float = 1.0  # 2 plays twice as fast
    manual: Mapping[str, float] = field(default_factory=dict)  # positions, by axis name, that replace measured ones
    frames: tuple[float, float] = (0.0, 0.0)  # the part of its action that the clip was read from
    mirror: bool = False
    close_loop: bool = False  # the clip is a stride cut from a raw take
    travel_from_feet: bool = True  # if it is an in-place gait
    markers: tuple[Marker, ...] = ()
    own_contacts: bool = False  # the markers named after feet replace the detected contacts

    def __post_init__(self) -> None:
        check_playback_scale(self.name, self.playback_scale)


def check_playback_scale(name: str, scale: float) -> None:
    if not MIN_PLAYBACK_SCALE * 0.999 <= scale <= MAX_PLAYBACK_SCALE:
        limits = f"between {MIN_PLAYBACK_SCALE:g} and {MAX_PLAYBACK_SCALE:g}"
        raise BlendSpaceError(f'The playback scale of "{name}" is {scale:g}. Set it {limits}.')


@dataclass(frozen=True, eq=False)
class BlendSpaceSpec:
    name: str
    axes: tuple[Axis, ...]
    examples: tuple[Example, ...]
    fps: float
    loop: bool = True
    solver: str = "projected"
    root: str = ""  # the bone whose travel is read, or "object"; empty detects it
    forward: str = ""  # "-Y", "+X" and so on; empty detects it
    feet: tuple[str, ...] = ()  # toe bones; empty detects them
    foot_lock: bool = True
    root_motion: str = ""  # where bakes carry their travel, one of `ROOT_MOTION`; empty follows the clips

    def __post_init__(self) -> None:
        names = [axis.name for axis in self.axes]
        if not names:
            raise BlendSpaceError(f'"{self.name}" has no axis. Add one, such as speed.')
        repeated = sorted({name for name in names if names.count(name) > 1})
        if repeated:
            raise BlendSpaceError(f'"{self.name}" has {quoted(repeated)} more than once. Remove or change the repeats.')
        if self.root_motion and self.root_motion not in ROOT_MOTION:
            raise unknown_name("place for root motion", self.root_motion, ROOT_MOTION)
        if not self.examples:
            raise BlendSpaceError(f'"{self.name}" has no example to blend. Add an action to it.')
