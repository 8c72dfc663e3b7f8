"""What the user sets up, in core units. `BlendSpace` compiles it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..analysis import trajectory
from ..analysis.axes import Axis
from ..analysis.profile import UNCORRECTED, Corrections
from ..anim.clip import Clip
from ..base.errors import BlendSpaceError, quoted, unknown_name

MIN_PLAYBACK_SCALE, MAX_PLAYBACK_SCALE = 0.01, 100.0
ROOT_MOTION = ("root", "hips", "object")
REFERENCES = ("neutral", "first_frame", "rest")
EXTRACTABLE = ("speed", "turn_rate", "travel_angle", "slope", "turn_angle", "distance")
MAX_EXTRAPOLATION = 20.0


class Marker(NamedTuple):
    """A foot's contact, or a moment to keep in step, in the frames of the example's action before any mirroring."""

    name: str
    start: float
    end: float


class Extrapolation(NamedTuple):
    """A mix of two real examples, by index: `1 - weight` of the first and `weight` of the second."""

    first: int
    second: int
    weight: float  # 1.5 goes half as far again past the second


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
    events: tuple[Marker, ...] = ()  # its action's pose markers
    sync_events: bool = False  # all of those keep clips in step, and not only the ones that name feet
    own_contacts: bool = False  # the markers named after feet replace the detected contacts
    additive: bool = False  # the clip holds a difference, to be added to other motion
    # A pseudo example has a position like any other, and passes its weight on. Its clip only stands in.
    extrapolation: Extrapolation | None = None
    reverse: bool = False  # it plays backwards

    def __post_init__(self) -> None:
        check_playback_scale(self.name, self.playback_scale)


def check_playback_scale(name: str, scale: float) -> None:
    if not MIN_PLAYBACK_SCALE * 0.999 <= scale <= MAX_PLAYBACK_SCALE:
        limits = f"between {MIN_PLAYBACK_SCALE:g} and {MAX_PLAYBACK_SCALE:g}"
        raise BlendSpaceError(f'The playback scale of "{name}" is {scale:g}. Set it {limits}.')


@dataclass(frozen=True)
class Method:
    """How a request becomes weights, besides the solver's name."""

    project: bool = True  # distance_matrix: go onto the hull first
    projection: str = "euclidean"  # network
    trained: str = ""  # network: from `networks.training`
    faces: tuple[tuple[int, ...], ...] = ()  # faces: indices of examples, wound as `core.faces.shapes` says
    max_clips: int = 0  # 0 is no limit
    virtual_grid: bool = False  # interpolate between weights at each axis's `cells` points, as CryEngine plays it
    threshold: float | None = None  # of three axes, the third fades out as the second nears this, in core units
    dynamic: bool = False  # examples sit at their current frame's values


@dataclass(frozen=True)
class WarpSettings:
    """How a space delivers what its examples do not reach."""

    enabled: bool = True
    grows_ranges: bool = True  # to all that a warp reaches. Spaces that were saved without warping keep theirs
    lean: float = 1.0  # times that of a real gait, as is `hip_turn`
    stride: float = 0.6  # the part of a change of speed that is one of stride, and not of cadence
    hip_turn: float = 1.0
    stance: float = 0.0  # metres added to its width
    half: str = ""  # one of `compass.HALVES`, to go every way on that half's steps alone


@dataclass(frozen=True)
class Member:
    """One space of a combined space."""

    name: str
    axes: tuple[Axis, ...]
    examples: range  # its own, among the combined space's
    solver: str = "projected"
    method: Method = Method()


@dataclass(frozen=True, eq=False)
class BlendSpaceSpec:
    name: str
    axes: tuple[Axis, ...]
    examples: tuple[Example, ...]
    fps: float
    loop: bool = True
    solver: str = "projected"
    corrections: Corrections = UNCORRECTED
    foot_lock: bool = True
    root_motion: str = ""  # where bakes carry their travel, one of `ROOT_MOTION`; empty follows the clips
    method: Method = Method()
    warp: WarpSettings = WarpSettings()
    members: tuple[Member, ...] = ()
    extraction: frozenset[str] | None = None  # of `EXTRACTABLE`: all that moves the character, besides the axes
    idle_to_move: bool = False
    joints: tuple[str, ...] = ()  # the only bones that it poses; empty is all
    additive: bool = False  # bakes hold the difference from the `reference`
    reference: str = "neutral"  # one of `REFERENCES`
    mesh_space: bool = False  # as a layer, it adds its rotations in mesh space and holds its aim
    aim_bone: str = ""  # whose aim that is; empty is the one that turns most
    bone_smoothing: tuple[tuple[str, float], ...] = ()  # seconds that the weights take, for a bone and all below it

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
        if self.reference not in REFERENCES:
            raise unknown_name("reference pose", self.reference, REFERENCES)
        self._check_trajectory()
        self._check_additive()

    def _check_trajectory(self) -> None:
        measured = tuple(axis.name for axis in self.axes if not axis.is_manual)
        if any(axis.is_trajectory for axis in self.axes) and measured != trajectory.NAMES:
            raise BlendSpaceError(
                f'A trajectory says all about the travel, so "{self.name}" can have only manual axes beside its twelve '
                "values. Remove the others, or add the trajectory again with Add Axis."
            )

    def _check_additive(self) -> None:
        real = [example for example in self.examples if not example.extrapolation]
        differences = [example.name for example in real if example.additive]
        if 0 < len(differences) < len(real):
            raise BlendSpaceError(
                f'"{self.name}" mixes additive clips ({quoted(differences, 3)}) with whole poses '
                f"({quoted((e.name for e in real if not e.additive), 3)}). Put each kind in a space of its own."
            )
        if differences and not self.additive:
            raise BlendSpaceError(f'The clips of "{self.name}" are additive. Set its Layer to Additive.')
        if differences and self.mesh_space:
            raise BlendSpaceError(
                f'Mesh Space needs whole poses, and the clips of "{self.name}" are additive. Turn it off.'
            )
