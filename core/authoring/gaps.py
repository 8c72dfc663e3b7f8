"""Pseudo examples that reach the parts of the axes' ranges that a space's examples do not."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.axes import SIDED
from ..base.errors import BlendSpaceError
from ..base.progress import Progress, tracked
from ..maths import quat
from ..maths.euler import wrap
from ..quality.figures import FIGURES, figures_at
from ..solvers.face_shapes import barycentric, fatness, shape_of
from ..space.embedding import Embedding
from ..space.face_mesh import Face, Mesh
from ..space.grid import grid_points, grid_values
from ..space.problems import describe
from ..space.space import BlendSpace
from ..space.spec import Extrapolation, Method

SLOWEST, FASTEST = 0.75, 1.3  # Playback scales. Past them a gait floats or scurries.
MOST_WEIGHT = 2.0
_ALIKE_PACE, _ALIKE_STANCE, _ALIKE_WAY = 1.35, 0.2, np.radians(50)
# How far a bone may go, and a limb bend, past the second example's, on average. Lengths are in body sizes.
_MOST_MOVED, _MOST_BENT, _LIMB = 0.1, np.radians(22), 0.08
_ASIDE = 0.15  # Of the furthest that any example turns or climbs.
_JUDGED = ("miss", "stride_trim", "turn_trim", "slide", "penetration")
_PROBES = {1: 61, 2: 17, 3: 7}  # along each axis
_WORTH = 0.02  # Of the gap at the start: a smaller gain is not worth another example.
_TRIES = 12  # for each proposal


@dataclass(frozen=True, eq=False)
class Proposal:
    sources: tuple[int, ...]  # one example to scale, or two to extrapolate
    amount: float  # the playback scale, or the weight of the second
    position: np.ndarray  # (axes,) in core units
    strain: float  # from 0, a copy, to 1, as far as is acceptable


@dataclass(frozen=True, eq=False)
class Filling:
    proposals: list[Proposal]
    before: float  # the part of the ranges in reach, from 0 to 1
    after: float
    warnings: list[str]


def fill(space: BlendSpace, most: int, progress: Progress | None = None) -> Filling:
    """Return up to `most` pseudo examples: each time the one that closes most of the gap and still looks right."""
    if space.spec.members:
        raise BlendSpaceError(f'"{space.spec.name}" is combined from other spaces. Fill the gaps of its members.')
    if any(axis.is_trajectory for axis in space.axes):
        raise BlendSpaceError(
            "Most mixes of a trajectory's twelve values are no path at all, so it has no gaps to measure. "
            "Fill a speed by turn space of the same clips, and copy what that proposes."
        )
    dims, chosen = len(space.axes), list[Proposal]()
    probes = grid_points(
        grid_values(space.axes, space.ranges, [_PROBES.get(dims, max(int(700 ** (1 / dims)), 2))], False)
    )
    edge, inside = _reach(space, chosen, probes)
    before, candidates, least = float(inside.mean()), list(_candidates(space)), 0.0
    for _ in tracked(range(most), progress, "Filling gaps"):
        if inside.all() or not candidates:
            break
        gains, gap = _gains(space, chosen, candidates, probes[~inside], edge[~inside])
        least = least or _WORTH * gap
        worth = gains * (1 - 0.2 * np.array([candidate.strain for candidate in candidates]))
        ranked = [candidates[index] for index in np.argsort(-worth, kind="stable") if gains[index] > least][:_TRIES]
        for candidate in ranked:
            candidates.remove(candidate)
            if _looks_right(space, candidate):
                # One that goes further along the same line leaves nothing for an earlier one to do.
                chosen = [*(other for other in chosen if not _passes(candidate, other)), candidate]
                edge, inside = _reach(space, chosen, probes)
                break
    worst = probes[np.linalg.norm(_offsets(space, probes, edge), axis=1).argmax()]
    left = 1 - float(inside.mean())
    return Filling(chosen, before, 1 - left, list(_advice(space, bool(chosen), left, worst)))


def _advice(space: BlendSpace, proposed: bool, left: float, worst: np.ndarray) -> Iterator[str]:
    """Say what no pseudo example can do, when a part of the ranges is `left` and (axes,) `worst` is furthest out."""
    first, alone = space.positions[0], len(space.positions) == 1
    flat = [
        index
        for index, axis in enumerate(space.axes)
        if not axis.differs(space.positions[:, index], first[index]).any()
    ]
    if left:
        thin = "The examples lie nearly on one line or plane, which pseudo examples hardly leave. "
        yield (
            f"{thin * space.layout.is_thin()}{left:.0%} of the ranges stay out of reach, most of all "
            f"{describe(space.axes, worst)}. Add a clip there, or narrow the ranges."
        )
    elif flat and not proposed:
        axes = [space.axes[index] for index in flat]
        scalable = [
            axis.label
            for axis, value in zip(axes, first[flat], strict=True)
            if axis.kind.is_rate and axis.differs(value, 0 * value)
        ]
        yield (
            f"{'The only' if alone else 'Every'} example has {describe(axes, first[flat])}, so there is no range "
            "of that to fill. Add a clip that differs"
            + (f", or give {scalable[0]} a range of its own to get slower and faster copies." if scalable else ".")
        )
    elif not proposed:
        yield "The examples cover the axes' ranges. To reach further, give an axis a wider range of its own."


def faces_for(mesh: Mesh, faces: Sequence[Face], added: Sequence[int]) -> list[Face]:
    """Return new faces that join each of `added` to the outer sides of `faces` that it can see."""
    faces, new = [face for face in faces if mesh.fits(face)], list[Face]()
    if not faces:
        return new
    simplices = [[face[i] for i in part] for face in faces for part in shape_of(mesh.corners(face)).simplices]
    used = sorted({corner for face in faces for corner in face})
    # The nearest first, or it would lie inside the faces of one further out.
    for index in sorted(
        added, key=lambda index: float(np.linalg.norm(mesh.points[index] - mesh.points[used].mean(axis=0)))
    ):
        weights = barycentric(mesh.points[np.array(simplices)], mesh.points[[index, *used]])
        # A side is on the outside if no corner is past it. Measured positions are never exactly in line.
        for number, opposite in np.argwhere((weights[0] < -1e-3) & (weights[1:].min(axis=0) > -1e-3)).tolist():
            corners = [*simplices[number][:opposite], *simplices[number][opposite + 1 :], index]
            if fatness(mesh.corners(corners)) > 1e-3 and not any({*corners} == {*face} for face in new):
                new.append(mesh.face(corners))
                simplices.append(corners)
        used.append(index)
    return new


def _passes(proposal: Proposal, other: Proposal) -> bool:
    return proposal.sources == other.sources and (proposal.amount - other.amount) * (other.amount - 1) > 0


def _embedding(space: BlendSpace, extra: np.ndarray) -> Embedding:
    """Return the space's examples and (count, axes) more, on the ranges that it has now."""
    axes = [replace(axis, limits=(low, high)) for axis, (low, high) in zip(space.axes, space.ranges, strict=True)]
    directed = np.append(space.layout.directed, np.ones(len(extra), bool))
    return Embedding(axes, np.vstack([space.positions, extra]), directed)


def _reach(space: BlendSpace, chosen: Sequence[Proposal], probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (probes, axes) nearest points in reach, and (probes,) whether each is the probe itself."""
    grown = _embedding(space, np.reshape([proposal.position for proposal in chosen], (-1, len(space.axes))))
    clamped = grown.clamped(probes)
    edge = grown.position_of(grown.nearest_mixes(clamped), clamped)
    return edge, ~np.any(
        [axis.differs(*pair) for axis, *pair in zip(space.axes, edge.T, probes.T, strict=True)], axis=0
    )


def _offsets(space: BlendSpace, points: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Return (..., axes) differences as parts of the ranges."""
    offsets = points - origins
    return np.where([axis.wraps for axis in space.axes], wrap(offsets), offsets) / np.maximum(
        np.ptp(space.ranges, axis=1), 1e-9
    )


def _gains(
    space: BlendSpace, chosen: Sequence[Proposal], candidates: Sequence[Proposal], probes: np.ndarray, edge: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return how much nearer, at least, each candidate brings the `edge` to the `probes` in sum, and the whole gap."""
    extra = np.vstack([*(one.position for one in chosen), probes, edge, *(one.position for one in candidates)])
    points = _embedding(space, extra).points
    examples, goals, nearest, ends = np.split(points, len(space.positions) + len(chosen) + len(probes) * np.arange(3))
    gaps = left = np.linalg.norm(goals - nearest, axis=-1)
    # The grown hull holds the lines from the candidate to every example, and to what was nearest.
    for starts in (nearest, *examples):
        wanted, towards = goals - starts, ends[:, None] - starts
        dots, squares = (wanted * towards).sum(axis=-1), np.square(towards).sum(axis=-1)
        along = np.clip(dots / np.maximum(squares, 1e-12), 0, 1)
        left = np.minimum(left, np.abs(np.square(wanted).sum(axis=-1) - 2 * along * dots + along**2 * squares) ** 0.5)
    return (gaps - left).sum(axis=1), float(gaps.sum())


def _candidates(space: BlendSpace) -> Iterator[Proposal]:
    examples, positions = space.spec.examples, space.positions
    real = [index for index, example in enumerate(examples) if not example.extrapolation]
    rates = np.array([axis.kind.is_rate for axis in space.axes])
    for index in real:
        scale, step = examples[index].playback_scale, positions[index] * rates
        for limit in (SLOWEST, FASTEST) if step.any() and SLOWEST <= scale <= FASTEST else ():
            for amount in _amounts(space, positions[index], step * (limit / scale - 1)):
                played = round(scale + amount * (limit - scale), 2)
                yield Proposal((index,), played, positions[index] + step * (played / scale - 1), amount)
    sided = np.array([axis.name in (*SIDED, "slope") and not axis.wraps for axis in space.axes])
    sides = np.sign(positions) * (np.abs(positions) > _ASIDE * np.abs(positions[real]).max(axis=0)) * sided
    for first, second in itertools.permutations(real, 2):
        # A left turn is exaggerated from a straight one. Undoing a right turn twice over does not make one.
        if ((sides[first] == 0) | (sides[first] == sides[second])).all() and _alike(space, first, second):
            step = _offsets(space, positions[second], positions[first]) * np.ptp(space.ranges, axis=1)
            for amount in _amounts(space, positions[second], step * (MOST_WEIGHT - 1)):
                weight, mix = round(1 + amount * (MOST_WEIGHT - 1), 2), np.zeros((1, len(examples)))
                mix[0, [first, second]] = 1 - weight, weight
                straight = space.spec.solver == "faces"
                position = mix @ positions if straight else space.layout.position_of(mix, positions[[second]])
                yield Proposal((first, second), weight, position[0], amount)


def _amounts(space: BlendSpace, start: np.ndarray, step: np.ndarray) -> list[float]:
    """Return parts of an (axes,) `step` to try. None widens a range that is fitted to the examples."""
    slack = 0.002 * np.ptp(space.ranges, axis=1)
    room = np.where(step > 0, space.ranges[:, 1] - start, start - space.ranges[:, 0])
    free = np.array([axis.wraps for axis in space.axes]) & (np.ptp(space.ranges, axis=1) > 2 * np.pi - 1e-6)
    borders = np.where(free | (np.abs(step) <= slack), np.inf, room / np.maximum(np.abs(step), 1e-12))
    hard = [
        axis.limits is None or (axis.name in ("speed", "distance") and axis.limits[0] <= 0 and way < 0)
        for axis, way in zip(space.axes, step, strict=True)
    ]
    furthest = min(1.0, *np.where(hard, borders, np.inf))
    # A little past an own range, so that rounding does not leave its end uncovered.
    tried = {furthest, *(min(furthest, border + 0.03) for border in borders), furthest * 2 / 3, furthest / 3}
    return sorted((float(amount) for amount in tried if amount > 0.1), reverse=True)


def _alike(space: BlendSpace, first: int, second: int) -> bool:
    """Return whether two examples are one gait, so that the difference between them means something."""
    pair, clips = [first, second], (space.clips[first], space.clips[second])
    if clips[0].travel.stands != clips[1].travel.stands or space.paced[first] != space.paced[second]:
        return False
    if (
        space.spec.examples[first].clip is space.spec.examples[second].clip
        and space.spec.examples[first].mirror == space.spec.examples[second].mirror
    ):
        return False
    if not space.paced[first]:
        return True
    seconds = [clip.duration / strides for clip, strides in zip(clips, space.strides[pair], strict=True)]
    down = [
        sum(b - a for spans in t.contacts for a, b in spans) / len(t.steps) / max(len(t.contacts), 1) for t in clips
    ]
    ways = [np.arctan2(*clip.covered[-1, 1::-1]) for clip in clips]
    same_way = not space.layout.directed[pair].all() or abs(wrap(ways[0] - ways[1])) < _ALIKE_WAY
    return bool(max(seconds) < _ALIKE_PACE * min(seconds) and abs(down[0] - down[1]) < _ALIKE_STANCE and same_way)


def _looks_right(space: BlendSpace, proposal: Proposal) -> bool:
    """Play an extrapolation. It must pass the check, or do no worse than its examples, and keep close to them."""
    if len(proposal.sources) == 1:
        return True
    pair = [space.spec.examples[index] for index in proposal.sources]
    pseudo = replace(pair[1], name="", manual={}, extrapolation=Extrapolation(0, 1, proposal.amount))
    axes = tuple(replace(axis, limits=None) for axis in space.axes)
    spec = replace(space.spec, axes=axes, examples=(*pair, pseudo), solver="projected", method=Method())
    trial = BlendSpace(spec)
    if trial.sync.left_out:
        return False
    figures = figures_at(trial, trial.positions)
    if any(figures[name][2] > max(FIGURES[name].limit, *figures[name][:2]) for name in _JUDGED):
        return False
    skeleton, phases = trial.skeleton, np.linspace(0, 1, 13)
    poses = [trial.cycle(blend).pose for blend in trial.blends(trial.positions[1:])]
    near, far = (pose[np.round(phases * (len(pose) - 1)).astype(int)] for pose in poses)
    moved = np.linalg.norm((skeleton.world(far) - skeleton.world(near))[..., :3, 3], axis=-1).mean(axis=0)
    bent = 2 * np.arccos(np.minimum(np.abs(quat.dot(far.rotation, near.rotation)[..., 0]), 1)).mean(axis=0)
    # Captured fingers and toes are noisy, and too short to matter.
    lengths = np.linalg.norm(skeleton.tips(skeleton.rest_world) - skeleton.rest_world[:, :3, 3], axis=-1)
    fits = (moved < _MOST_MOVED * skeleton.size) & ((bent < _MOST_BENT) | (lengths < _LIMB * skeleton.size))
    return bool(fits[skeleton.body].all())
