"""What a `.bspace` or `.comb` says, as plain values. Each `rest` holds what we do not use, to be written back."""

from __future__ import annotations

from dataclasses import dataclass, field

EXTRACTED = ("MoveSpeed", "TurnSpeed", "TravelAngle", "TravelSlope", "TurnAngle", "TravelDist")
BLEND_WEIGHTS = ("BlendWeight", *(f"BlendWeight{number}" for number in range(2, 8)))
PARAMETERS = (*EXTRACTED, "StopLeg", *BLEND_WEIGHTS)
ROOTS = {"bspace": "ParaGroup", "comb": "CombinedBlendSpace"}
UNSET = -9999.0  # The engine's `min` and `max` when a file gives none.


@dataclass
class XmlNode:
    """An XML element, with the comments and loose text on the lines `above` it and `beside` it."""

    tag: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[XmlNode] = field(default_factory=list)
    above: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)
    text: str = ""
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Dimension:
    name: str
    min: float = UNSET
    max: float = UNSET
    cells: int = 3  # grid points, both ends included
    skey: float = 0.0
    ekey: float = 1.0
    locked: bool = False
    para_scale: float = 1.0  # only in a .comb
    choose: bool = False  # only in a .comb
    rest: XmlNode = field(default_factory=XmlNode)


@dataclass(frozen=True)
class CryExample:
    clip: str
    position: tuple[float | None, ...] = ()  # None where the engine extracts it from the clip
    playback_scale: float = 1.0
    rest: XmlNode = field(default_factory=XmlNode)


@dataclass(frozen=True)
class Pseudo:
    p0: int
    p1: int
    w0: float = 1.0
    w1: float = 1.0
    rest: XmlNode = field(default_factory=XmlNode)

    @property
    def shares(self) -> tuple[float, float]:
        total = self.w0 + self.w1
        return (0.5, 0.5) if abs(total) < 1e-5 else (self.w0 / total, self.w1 / total)


@dataclass(frozen=True)
class Face:
    corners: tuple[int, ...]  # real examples are numbered first, then pseudo examples
    rest: XmlNode = field(default_factory=XmlNode)


@dataclass(frozen=True)
class CryMember:
    """A name in one of the file's lists: a blend space's path, a joint, or a parameter to extract."""

    name: str
    rest: XmlNode = field(default_factory=XmlNode)


@dataclass(frozen=True)
class GridPoint:
    examples: tuple[int, ...]
    weights: tuple[float, ...]


@dataclass(frozen=True)
class Document:
    kind: str = "bspace"  # or "comb"
    dimensions: tuple[Dimension, ...] = ()
    examples: tuple[CryExample, ...] = ()
    pseudo: tuple[Pseudo, ...] = ()
    faces: tuple[Face, ...] = ()
    members: tuple[CryMember, ...] = ()
    extraction: tuple[CryMember, ...] = ()
    joints: tuple[CryMember, ...] = ()
    threshold: float | None = None
    idle_to_move: bool = False
    grid: tuple[GridPoint, ...] = ()
    rest: XmlNode = field(default_factory=XmlNode)

    @property
    def ranges(self) -> list[tuple[float, float]]:
        return [(dimension.min, dimension.max) for dimension in self.dimensions]

    @property
    def cells(self) -> list[int]:
        return [dimension.cells for dimension in self.dimensions]
