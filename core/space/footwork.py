"""What a blend's feet do, and planting them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..feet import firmness, lock
from ..feet.contacts import depth_graph, heights_over_ground
from ..feet.ik import Legs, keyed_by_ik, move_feet
from ..maths import ground, quat
from ..maths.ground import YAW
from ..maths.matrices import inverted
from ..pose import Pose
from .cast import Cast
from .mixing import Part, Parts
from .slip import authored_slip
from .tracks import Track

MOST_BOB_GAIN = 2.5  # Where bobs cancel outright, what is left has no timing worth keeping.
_PLAIN = 0.03  # Body sizes of slip that anyone would see.
_TOE, _GRIP, _BOB, _SLIP = slice(0, 3), slice(3, 7), 7, slice(8, 10)  # The columns of a table.


class _Notes(NamedTuple):
    """What is kept of each track."""

    # (frames, feet, 10). A toe from the path; in its holder's frame, with a last one, which is the part of its place
    # that constraints decide; the hips' height; and the toe's slip.
    table: np.ndarray
    graphs: list[tuple[np.ndarray, np.ndarray]]  # for each foot, of its depth inside a contact
    lifts: list[bool]  # for each foot


class Footwork:
    def __init__(self, cast: Cast, loop: bool, fps: float) -> None:
        self._cast, self._loop, self._fps = cast, loop, fps
        self.can_lock = any(not foot.obstacle for foot in cast.feet)
        # For each foot, a (nodes,) mask of its leg.
        self.legs = [np.logical_or.reduce(cast.skeleton.lineage[:, foot.tops], axis=1) for foot in cast.feet]
        self._from_world = np.linalg.inv(ground.to_matrix(cast.home))[:3].T  # For (..., 4) points.
        self._noted: dict[Track, _Notes] = {}

    def keyed(self) -> np.ndarray:
        """Return the (nodes, 3) mask of what `lock` may change."""
        return keyed_by_ik(self._cast.profile, self._cast.feet)

    def toes(self, parts: Sequence[Part], pose: Pose) -> np.ndarray:
        """Return the blend's (frames, feet, 3) toes: forward, left and up from its path."""
        cast = self._cast
        return self._toes(Legs.of(cast.skeleton, cast.feet, pose), self._mixed(Parts.of(parts))[0])

    def planted(self, parts: Parts, steps: np.ndarray) -> np.ndarray:
        """Return (frames, feet) whether each foot is down."""
        places, last = _on_the_ground(self._mixed(parts)[0], steps)[0], len(steps)
        before = 2 * last if self._loop else 0
        down = firmness.frames_within(self._edges(parts, places), len(places), last + 2 * before + 1)
        return down[:, before : before + last + 1].T

    def slip(self, track: Track) -> np.ndarray:
        """Return the (frames, feet, 2) moves, forward and left, that would plant a track's toes but are left undone."""
        return self._notes(track).table[..., _SLIP]

    def slipping(self) -> list[str]:
        """Return the names of the examples whose feet plainly slide as they were keyed."""
        tracks, least = [track for track in self._cast.tracks if track.keeps_look], _PLAIN * self._cast.profile.size
        return [track.name for track in tracks if np.abs(self.slip(track.looped)).max(initial=0.0) > least]

    def floor(self, parts: Sequence[Part]) -> np.ndarray:
        return _pull(parts).dot([part.track.floor for part in parts])

    def lock(self, parts: Parts, steps: np.ndarray, pose: Pose) -> Pose:
        """Change the blend's `pose` to hold planted toes still and above the floor, and return it."""
        cast, size = self._cast, self._cast.profile.size
        if len(steps) < 2:
            return pose
        legs, (mixed, bobs) = Legs.of(cast.skeleton, cast.feet, pose, cast.profile.hips), self._mixed(parts)
        floor, reach = _pull(parts).dot([(*part.track.floor, *part.track.reach) for part in parts]).reshape(2, -1)
        strain = lock.strain(reach, legs.spans, size).T
        # The goal is the mean of the parts' toes. Mixed joint angles miss it: a leg swings in an arc, so between a
        # stride and a stand the toe dips through the floor.
        places, facing, end = _on_the_ground(mixed, steps)
        offsets = self._offsets(self._edges(parts, places), places, strain, end)
        held = mixed[..., _TOE]
        held[..., :2] += ground.as_vectors((offsets / facing).T) - mixed[..., _SLIP]
        held[..., 2] += np.maximum(floor - heights_over_ground(held, np.add.reduce(steps)), 0.0)
        moves = (held - self._toes(legs, mixed)).dot(self._from_world[:3].T)
        lift = self._lost_bob(parts, bobs)
        return move_feet(
            cast.skeleton, cast.profile.hips, cast.feet, pose, moves, lift, reach, self._loop, self._fps, legs
        )

    def _toes(self, legs: Legs, mixed: np.ndarray) -> np.ndarray:
        return np.einsum("ftij,ftj->fti", legs.holders, mixed[..., _GRIP]).dot(self._from_world)

    def _offsets(self, edges: np.ndarray, places: np.ndarray, strain: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Return the moves that hold toes at (feet, frames) complex `places` still, on a path that gets to `end`."""
        last, size = places.shape[1] - 1, self._cast.profile.size
        if not self._loop:
            return lock.hold_offsets(places, edges, strain, self._fps, size, pin_ends=True)
        if max(map(abs, end.tolist())) > 1e-9:  # A foot cannot stay down and come along.
            edges = edges.compress(edges[:, 1] - edges[:, 0] < 5 * last, axis=0)
        places, strain = firmness.five_laps(places, end), firmness.repeated(strain)
        return lock.hold_offsets(places, edges, strain, self._fps, size, pin_ends=False)[:, 2 * last : -2 * last]

    def _edges(self, parts: Parts, places: np.ndarray) -> np.ndarray:
        """Return the edges of the contacts, over five laps of a loop, given the toes' `places` on the ground."""
        # An idle's feet say nothing of when a slow walk lifts them, and nor does a foot that never lifts.
        stepping = [row for row, part in enumerate(parts) if not part.track.travel.stands] or list(range(len(parts)))
        depths = np.array([self._depths(parts[row]) for row in stepping])
        lifts = np.array([self._notes(parts[row].track).lifts for row in stepping], float)[..., None]
        say = np.abs(parts.weights.take(stepping, axis=0)).reshape(len(stepping), 1, -1) * lifts
        # Where the mean is zero lies between the clips' own touchdowns and lift-offs.
        total = np.add.reduce(say) + 1e-12
        inside = (np.add.reduce(np.maximum(depths, -0.5) * say) + 1e-12) / total
        if not self._loop or places.shape[1] < 2:
            return firmness.edges_of(inside)
        up = (0.5 - depths * (places.shape[1] - 1)).clip(0.0, 1.0)
        return firmness.firm_edges(inside, np.add.reduce(up * say) / total, places, self._cast.profile.size)

    def _lost_bob(self, parts: Parts, bobs: np.ndarray) -> np.ndarray:
        """Return the (frames,) lift that gives the hips back their bob, from each part's (parts, frames) heights.

        A walk is highest over the standing foot, where a run is lowest, so their bobs cancel. Like root steps, they
        are mixed with size apart from timing.
        """
        count = bobs.shape[1] - 1
        if not self._loop or len(parts) < 2:
            return np.zeros(count + 1)
        weights, waves = np.array([part.weight for part in parts]), np.fft.rfft(bobs[:, :-1])[:, 1:]
        sizes = weights.dot(np.abs(waves))
        beat = int(sizes.argmax())
        mixed = complex(weights.dot(waves[:, beat]))
        gain = min(max(float(sizes[beat]) / max(abs(mixed), 1e-30), 1.0), MOST_BOB_GAIN)
        turns = np.exp(np.arange(count + 1.0) * (2j * np.pi * (beat + 1) / count))
        lift = (turns * (2 / count * (gain - 1) * mixed)).real
        return lift - lift.max()  # A straight leg has no room to rise, so deepen the dips instead.

    def _depths(self, part: Part) -> np.ndarray:
        """Return (feet, frames) how far inside a contact each foot is, as a part of the blend's length."""
        last, graphs = len(part.track.steps), self._notes(part.track).graphs
        timed = [part.leg(foot).frames for foot in range(len(graphs))]
        if self._loop and last:
            timed = [frames % last for frames in timed]
        covered = max(part.frames[-1] - part.frames[0], 1.0)
        return np.array([np.interp(own, *graph) for own, graph in zip(timed, graphs, strict=True)]) / covered

    def _mixed(self, parts: Parts) -> tuple[np.ndarray, np.ndarray]:
        """Return the (frames, feet, 10) blend of the tracks' tables, and the (parts, frames) heights of their hips."""
        tables = [self._notes(part.track).table for part in parts]
        sampled = parts.sample(tables)
        mixed = quat.weighted(parts.weights, sampled)
        for foot, own in parts.legs.items():
            mixed[:, foot] = own.mean([table[:, foot] for table in tables])
        return mixed, sampled[:, :, 0, _BOB]

    def _notes(self, track: Track) -> _Notes:
        if track not in self._noted:
            cast, table = self._cast, np.ones((*track.toes.shape[:2], 10))
            table[..., _TOE], table[..., _SLIP] = track.toes, 0.0
            nodes = [foot.holder for foot in cast.feet]
            world = cast.skeleton.world(track.pose, [*nodes, cast.profile.hips])
            table[..., _BOB], grips = world[:, -1:, 2, 3], table[..., _GRIP]
            for index, foot in enumerate(cast.feet):
                if foot.joints and foot.holder == foot.node:
                    grips[:, index, :3] = foot.point
                else:
                    away = ground.placed_at(cast.home, track.toes[:, index]) - world[:, index, :3, 3]
                    grips[:, index, :3] = (inverted(world[:, index, :3, :3]) @ away[..., None])[..., 0]
            graphs = [depth_graph(spans, len(track.steps), track.cyclic) for spans in track.contacts]
            lifts = [bool(depths[0] < np.inf) for _, depths in graphs]
            graphs = [(frames, np.nan_to_num(depths, posinf=1e9, neginf=-1e9)) for frames, depths in graphs]
            self._noted[track] = _Notes(table, graphs, lifts)
            if track.keeps_look and track.cyclic and self.can_lock:
                table[..., _SLIP] = self._find_slip(track)
        return self._noted[track]

    def _find_slip(self, track: Track) -> np.ndarray:
        parts = Parts([Part(track, 1.0, np.arange(len(track.pose), dtype=float))])
        places, facing, end = _on_the_ground(self._noted[track].table, track.steps)
        rate = len(track.steps) / track.duration
        slip = authored_slip(self._cast, track, places, facing, end, self._edges(parts, places), rate)
        return ground.as_vectors((slip / facing).T)


def _on_the_ground(mixed: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where a table's toes go along the path of `steps`, as (feet, frames) complex places;
    the (frames,) complex headings of that path; and the placement at which it ends."""
    path = ground.from_steps(steps, np.zeros(4))
    facing = np.exp(1j * path[:, YAW])
    return ground.as_complex(mixed.swapaxes(0, 1)) * facing + ground.as_complex(path), facing, path[-1]


def _pull(parts: Sequence[Part]) -> np.ndarray:
    """Return weights for what must not be extrapolated, such as the floor and a leg's length."""
    pull = [max(part.weight, 0.0) for part in parts]
    return np.array(pull) / sum(pull)
