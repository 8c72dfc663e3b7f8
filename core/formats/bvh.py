"""BVH motion capture, read by its words, wherever the lines break."""

from __future__ import annotations

import io
import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..base.errors import BlendSpaceError, damaged
from ..base.limits import BONE_FRAMES, BONES
from ..maths import euler, quat

_WORD = re.compile(r"[{}]|[^\s{}]+")
_TIMING = re.compile(r"\s*frames\s*:\s*([0-9]{1,18})\s+frame\s*time\s*:\s*(\S+)", re.IGNORECASE)
_DECIMAL_MARK = re.compile(r"frame\s*time\s*:\s*[0-9]*([.,])[0-9]", re.IGNORECASE)
_CHANNELS = [axis + kind for kind in ("position", "rotation", "scale") for axis in "xyz"]
_NO_MOTION = 'it has no MOTION section with "Frames:" and "Frame Time:", so it may be cut off'
_LARGEST = 1e20  # Blender keeps single precision.
_FRAME_TIMES = (1e-4, 60)  # Seconds.
_MOST_NAME_WORDS = 16


@dataclass(eq=False)
class Joint:
    name: str
    parent: int  # or -1
    offset: np.ndarray = field(default_factory=lambda: np.full(3, np.nan))  # (3,) from its parent
    end: np.ndarray | None = None  # (3,) from the joint to its End Site
    columns: dict[str, int] = field(default_factory=dict)  # by channel, such as "xrotation", in the file's order

    def axes(self, kind: str) -> str:
        """Return the axes, such as "ZX", on which the joint has a "position" or a "rotation" channel."""
        return "".join(channel[0].upper() for channel in self.columns if channel[1:] == kind)

    @property
    def order(self) -> str:
        """The axes of its rotation channels, and then any that it lacks."""
        return "".join(dict.fromkeys(self.axes("rotation") + "XYZ"))


@dataclass(frozen=True, eq=False)
class Capture:
    """A BVH file, in its own axes and units. Parents come first, and at rest no joint is turned."""

    joints: list[Joint]
    values: np.ndarray  # (frames, channels)
    frame_time: float  # seconds

    @cached_property
    def heads(self) -> np.ndarray:
        """(joints, 3) positions at rest."""
        heads = np.array([joint.offset for joint in self.joints])
        for row, joint in enumerate(self.joints):
            heads[row] += heads[joint.parent] if joint.parent >= 0 else 0.0
        return heads

    def local(self, frames: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Return (frames, joints, 3) positions and (frames, joints, 4) rotations, each in its parent's frame."""
        values = self.values[frames]
        positions = np.tile([joint.offset for joint in self.joints], (len(values), 1, 1))
        angles, rotations = np.zeros(positions.shape), np.empty((len(values), len(self.joints), 4))
        for row, joint in enumerate(self.joints):
            for axis in joint.axes("position").lower():
                positions[:, row, "xyz".index(axis)] = values[:, joint.columns[f"{axis}position"]]
            for axis in joint.axes("rotation").lower():
                angles[:, row, "xyz".index(axis)] = values[:, joint.columns[f"{axis}rotation"]]
        orders = np.array([joint.order for joint in self.joints])
        for order in set(orders.tolist()):  # The channel that is listed first is the last to be applied.
            rotations[:, orders == order] = euler.to_quat(np.radians(angles[:, orders == order]), order[::-1])
        return positions, rotations

    def posed(self, frames: slice) -> np.ndarray:
        """Return the (frames, joints, 3) positions of the joints in the world."""
        positions, rotations = self.local(frames)
        for row, joint in enumerate(self.joints):
            if joint.parent >= 0:
                above = rotations[:, joint.parent]
                positions[:, row] = positions[:, joint.parent] + quat.mul_vec(above, positions[:, row])
                rotations[:, row] = quat.mul(above, rotations[:, row])
        return positions


def parse(text: str, label: str, most_frames: int) -> Capture:
    """Return what `text` holds. `label` names the file in messages."""
    # Programs that print numbers in their user's language write commas.
    if (frame_time := _DECIMAL_MARK.search(text)) and frame_time[1] == ",":
        text = re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text)
    words = _Words(text, label)
    if words.take().lower() != "hierarchy":
        raise damaged(label, "it is not a BVH file, which starts with HIERARCHY")
    joints = _hierarchy(words)
    timing = _TIMING.match(text, words.end)
    if not timing:
        raise damaged(label, _NO_MOTION)

    def check_length(frames: int) -> None:
        if frames > most_frames:
            raise BlendSpaceError(f'"{label}" has over {most_frames:,} frames. Split it into shorter takes.')
        BONE_FRAMES.check(frames * len(joints), f'"{label}" has')

    stated, width = int(timing[1]), sum(len(joint.columns) for joint in joints)
    check_length(stated)
    # Old DOS programs end a file with Ctrl-Z, and some pad it with zero bytes.
    body = text[timing.end() :].strip("\0\x1a \t\r\n")
    values = _frames(body, label, width, stated, min(most_frames, BONE_FRAMES.most // len(joints)) + 1)
    check_length(len(values))
    if len(values) < stated:
        raise damaged(label, f"it is cut off after {len(values)} of its {stated} frames")
    if not _FRAME_TIMES[0] <= _number(timing[2]) <= _FRAME_TIMES[1]:
        raise damaged(label, f"its Frame Time is {timing[2][:20]} seconds")
    return Capture(joints, values, float(timing[2]))


class _Words:
    """The words and braces of a text, one at a time."""

    def __init__(self, text: str, label: str) -> None:
        self._text, self.label, self.end = text, label, 0

    def peek(self) -> str:
        found = _WORD.search(self._text, self.end)
        return found[0] if found else ""

    def take(self) -> str:
        if not (found := _WORD.search(self._text, self.end)):
            raise damaged(self.label, _NO_MOTION)
        self.end = found.end()
        return found[0]

    def name(self) -> str:
        """Take the words up to an opening brace, and the brace."""
        parts: list[str] = []
        while (word := self.take()) != "{":
            if word == "}" or (parts and word.lower() == "offset") or len(parts) == _MOST_NAME_WORDS:
                raise self.misplaced()
            parts.append(word)
        return "_".join(parts)

    def offset(self) -> np.ndarray:
        offset = np.array([_number(self.take()) for _ in range(3)])
        if not np.abs(offset).max() < _LARGEST:
            raise damaged(self.label, f"an OFFSET is not a number, on line {self._line()}")
        return offset

    def misplaced(self) -> BlendSpaceError:
        cause = f"a word or a brace of its hierarchy is missing or out of place, near line {self._line()}"
        return damaged(self.label, cause)

    def _line(self) -> int:
        return self._text.count("\n", 0, self.end) + 1


def _hierarchy(words: _Words) -> list[Joint]:
    """Read up to and including MOTION."""
    joints: list[Joint] = []
    inside, width = -1, 0  # The joint whose braces are open, and the channels so far.
    while (word := words.take().lower()) != "motion" or inside >= 0 or not joints:
        joint = joints[inside] if inside >= 0 else None
        if word == "root" or (word == "joint" and joint):
            BONES.check(len(joints) + 1, f'"{words.label}" has at least')
            joints.append(Joint(words.name() or "Joint", inside))
            inside = len(joints) - 1
        elif joint is None:
            raise words.misplaced()
        elif word == "offset" and np.isnan(joint.offset[0]):
            joint.offset = words.offset()
        elif word == "channels" and not joint.columns and words.take().isdecimal():
            while (channel := words.peek().lower()) in _CHANNELS and channel not in joint.columns:
                joint.columns[words.take().lower()], width = width, width + 1
        elif word in ("end", "endsite"):
            words.name()
            if words.take().lower() != "offset":
                raise words.misplaced()
            joint.end = words.offset()
            if words.take() != "}":
                raise words.misplaced()
        elif word == "}" and not np.isnan(joint.offset[0]):
            inside = joint.parent
        else:
            raise words.misplaced()
    return joints


def _frames(body: str, label: str, width: int, stated: int, most: int) -> np.ndarray:
    """Return (frames, width) values, and no more than `most` frames."""
    if not body or not width:
        return np.empty((0, width))
    try:
        with warnings.catch_warnings(action="ignore"):  # Of blank lines.
            values = np.loadtxt(io.StringIO(body), comments=None, ndmin=2, max_rows=most)
    except ValueError:
        values = np.empty((0, 0))
    if values.shape[1] != width:
        values = _irregular_frames(body, label, width, stated, most)
    if len(faulty := np.flatnonzero(~(np.abs(values).max(axis=1, initial=0) < _LARGEST))):
        raise damaged(label, f"frame {faulty[0] + 1} holds a value that is not a number, or is far too large")
    return values


def _irregular_frames(body: str, label: str, width: int, stated: int, most: int) -> np.ndarray:
    """As `_frames`, where a frame takes several lines or a line holds several frames, or to say what is wrong."""
    frames: list[np.ndarray] = []
    begun: list[str] = []
    for line in io.StringIO(body):
        words = line.split()
        # A line that ends one frame and starts the next means that a value was lost or added.
        if len(begun) + len(words) > width and (begun or len(words) % width):
            raise damaged(label, f"frame {len(frames) + 1} has {len(begun or words)} values for {width} channels")
        begun += words
        if len(begun) >= width:
            frames.extend(np.array([*map(_number, begun)]).reshape(-1, width))
            begun = []
        if len(frames) >= most:
            break
    if len(frames) > stated:  # With no lines to go by, only the count shows that the channels are right.
        raise damaged(label, f"it has more values than its {stated} frames of {width} channels")
    if begun and len(frames) + 1 >= stated:
        raise damaged(label, f"frame {len(frames) + 1} has {len(begun)} values for {width} channels")
    return np.reshape(frames, (-1, width))


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan
