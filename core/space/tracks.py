"""Examples made ready to blend: each split into steps over the ground and a pose that stands at home."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.anatomy import Anatomy
from ..analysis.carriers import find_carriers, remove_travel
from ..analysis.travel import Travel, home
from ..clip import Channel, Clip, Extra
from ..maths import ground
from ..maths.euler import wrap
from ..maths.ground import YAW
from ..pose import Pose
from .spec import Example


@dataclass(frozen=True, eq=False)
class Track:
    name: str
    duration: float  # seconds, after the playback scale
    travel: Travel
    pose: Pose  # (frames, nodes) without travel
    extras: Mapping[Channel, Extra]
    start: np.ndarray  # (4,) where a bake of this example alone starts

    @cached_property
    def steps(self) -> np.ndarray:
        return ground.to_steps(self.travel.path)

    @cached_property
    def covered(self) -> np.ndarray:
        """(frames, 4) running totals of the steps, from which steps of any other length are cut."""
        return ground.accumulated(self.steps)


def make_tracks(anatomy: Anatomy, examples: Sequence[Example], travels: Sequence[Travel], anchor: int) -> list[Track]:
    """Return a track for each example. `anchor` is the node that bakes will carry their travel on."""
    clips = [example.clip for example in examples]
    carriers = {node: carriers_for(anatomy, clips, travels, node) for node in {travel.anchor for travel in travels}}
    starts = _starts(anatomy, travels, anchor)
    return [
        Track(
            name=example.name,
            duration=example.clip.duration / example.playback_scale,
            travel=travel,
            pose=remove_travel(
                example.clip, travel.anchor, carriers[travel.anchor], travel.path, home(anatomy, travel.anchor)
            ),
            extras=example.clip.extras,
            start=start,
        )
        for example, travel, start in zip(examples, travels, starts, strict=True)
    ]


def carriers_for(anatomy: Anatomy, clips: Sequence[Clip], travels: Sequence[Travel], anchor: int) -> list[int]:
    evidence = [
        (clip, travel.path)
        for clip, travel in zip(clips, travels, strict=True)
        if travel.anchor == anchor and travel.motion != "in_place"
    ]
    return find_carriers(anatomy.skeleton, anchor, evidence)


def _starts(anatomy: Anatomy, travels: Sequence[Travel], anchor: int) -> np.ndarray:
    """Return (examples, 4) starts. Clips that agree keep theirs; takes from all over a room start at home."""
    starts = np.array([travel.path[0] for travel in travels])
    for reference in (starts[0].copy(), home(anatomy, anchor)):
        starts[:, YAW] = reference[YAW] + wrap(starts[:, YAW] - reference[YAW])
        near = np.linalg.norm((starts - reference)[:, :2], axis=1) < 0.25 * anatomy.skeleton.size
        near &= np.abs(starts[:, YAW] - reference[YAW]) < np.radians(20)
        if near.all():
            break
    return np.where(near[:, None], starts, reference)
