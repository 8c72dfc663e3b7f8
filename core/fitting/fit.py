"""Adding bakes where an engine's blend is furthest from Blender's, until it is near enough or the engine is full."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..analysis.axes import tidy
from ..base.progress import Steps
from ..space.space import Blend, BlendSpace
from ..space.warping import is_warped
from .clips import GameClip, extrapolated
from .nodes import Rows, Triangles, along
from .plane import NodePlane
from .playing import Miss, Playing, Toes
from .probes import Probes, position_of, requests
from .shifts import shifts

MOST_CLIPS = 64  # Godot's limit on points, and as many as anyone wants to import.
MOST_AXES = 2
_AIM = 0.75  # Of the limits, since the miss between probes can be larger than at them.
_HOPELESS = 3.0  # Times the limit. A jump in the space must not use up the clips that would mend the rest.
_MOST_EXAMPLES = 24  # More would leave too few clips to put where they are needed.
_APART = 0.004  # Of the ranges: the least between two points.
_BESIDE_IDLE = {"m/s": 0.01, "deg/s": 0.4}
_ACROSS = 41  # Requests with which a row's reach is found.
_SHIFTS, _SETBACK = 4, 1.0  # Tries, and the rise in one probe's cost that counts as harm.
_CREEPING = 0.08  # Of the ranges. Nearer to standing than this, a step is too small for its cadence to show.
_LABEL = "Fitting clips"
_Point = tuple[np.ndarray, GameClip]


@dataclass(frozen=True)
class Blending:
    """How an engine blends."""

    in_rows: bool = False  # 1D trees of 1D trees, and not triangles
    scales_axes: bool = True  # to find the nearest edge
    from_rest: bool = False  # see `Playing`
    by_table: bool = False  # a reader's: it has the space's own weights, corrects them for lengths, and lacks the warp


BLENDINGS = {
    "godot": Blending(scales_axes=False, from_rest=True),
    "unity": Blending(in_rows=True),
    "unreal": Blending(),
    "table": Blending(by_table=True),
}


@dataclass(frozen=True, eq=False)
class Fitted:
    """A space as an engine holds it."""

    plane: NodePlane
    node: Triangles | Rows
    clips: list[GameClip]  # one for each of the node's points. A clip may be at several
    true_node: Triangles | Rows  # with each point where its clip really is, for a reader that corrects for lengths
    true_clips: list[GameClip]
    idles: dict[GameClip, GameClip]  # for each held pose, the idle that it stands in for beside a gait
    columns: list[int]  # the space's axes on which motion is measured. Without any, no clip is added
    error: dict[str, dict[str, Any]]  # by figure: its "unit", "mean", "worst" and part of requests "within" limit


def fit(
    space: BlendSpace, blending: Blending, toes: Toes, bake: Callable[[Blend], GameClip], free: np.ndarray | None = None
) -> Steps[Fitted]:
    """Fit a space of up to `MOST_AXES`, or the plane of a larger one along its (axes,) `free` ones."""
    fitter = _Fitter(space, blending, toes, bake, free)
    yield _LABEL, 0, MOST_CLIPS
    points = yield from (_in_rows if fitter.in_rows else _in_triangles)(fitter)
    return fitter.finished(points)


class _Fitter:
    def __init__(
        self,
        space: BlendSpace,
        blending: Blending,
        toes: Toes,
        bake: Callable[[Blend], GameClip],
        free: np.ndarray | None,
    ) -> None:
        self.space, self.blending, self._bake = space, blending, bake
        self.strides = int(space.sync.cycle_strides(np.ones(len(space.clips))))
        self.playing = Playing(space, toes, self.strides, blending.from_rest)
        self.plane = NodePlane(space, not blending.in_rows, free)
        self.examples = [space.alone(index) for index in range(len(space.clips))]
        self.adds = bool(self.playing.columns)
        off = np.abs(space.positions - self.plane.neutral) / space.layout.spans
        self.in_plane = np.flatnonzero((off[:, ~self.plane.free] < 10 * _APART).all(axis=1)).tolist()
        blends = [
            *(self.examples[index] for index in self.in_plane),
            *(space.blends(requests(space, self.plane), in_step=True) if self.adds else ()),
        ]
        self.plane.flatten_to(np.array([position_of(blend, self.playing) for blend in blends]))
        self.probes = Probes(space, blends, self.plane, self.playing)
        self.in_rows = blending.in_rows and self.adds and len(self.plane.axes) == 2
        self.outer = next(
            (row for row, name in enumerate(self.plane.axes) if name in ("speed", "forward", "velocity_forward")), 0
        )
        self.idles: dict[GameClip, GameClip] = {}
        self._baked: dict[Hashable, GameClip] = {}
        self._given_up = np.zeros(len(self.probes.points), bool)
        self._best: tuple[float, list[_Point]] = np.inf, []

    def point(self, blend: Blend) -> _Point:
        """Return a blend's place and its clip. One that hardly differs from an example is that example."""
        position = position_of(blend, self.playing)
        point = self.plane.of(position[None])[0]
        index = int(blend.weights.argmax())
        if blend in self.examples or (blend.weights[index] > 0.999 and not is_warped(blend.warp)):
            index = self.examples.index(blend) if blend in self.examples else index
            if (np.abs(self.example_point(index) - point) < _APART / 2 * self.plane.spans).all():
                blend, point = self.examples[index], self.example_point(index)
        index = self.examples.index(blend) if blend in self.examples else -1
        paced = self.space.paced[blend.weights != 0].any()
        key = blend if paced else blend.weights.round(3).tobytes()
        if key not in self._baked:
            clip = replace(self._bake(blend), position=position, example=index)
            if paced and self.space.spec.loop:
                clip = clip.with_strides(self.strides)
            elif not paced and self.space.paced.any():
                clip = self._stand_in(clip, point)
            self._baked[key] = clip
        return point, self._baked[key]

    def example_point(self, index: int) -> np.ndarray:
        return self.plane.of(position_of(self.examples[index], self.playing)[None])[0]

    def node(self, points: list[_Point]) -> Triangles | Rows:
        places = np.array([point for point, _ in points])
        return (
            Rows(places, self.outer) if self.in_rows else Triangles(places, self.plane.spans, self.blending.scales_axes)
        )

    def miss(self, points: list[_Point], probes: Probes) -> Miss:
        clips, weights = [clip for _, clip in points], self.node(points).weights(probes.points)
        if self.blending.by_table:
            weights = weights / [max(clip.frames, 1) for clip in clips]
        return probes.miss(clips, weights / weights.sum(axis=1, keepdims=True))

    def worst(self, points: list[_Point]) -> tuple[int, float] | None:
        """Return the probe to mend next and its miss: the worst one of the cell that misses most in all."""
        over = self._over(self.miss(points, self.probes))
        if self.blending.by_table and "right" not in self.plane.axes:
            over = over * [is_warped(blend.warp) for blend in self.probes.blends]
        costs = self._costs(over)
        if costs.sum() < self._best[0]:
            self._best = costs.sum(), points
        cells = defaultdict(list)
        for row in np.flatnonzero(costs * ~self._given_up * self.adds).tolist():
            cells[frozenset(self.probes.mixes[row])].append(row)
        if not cells:
            return None
        row = max(max(cells.values(), key=lambda rows: costs[rows].sum()), key=over.__getitem__)
        return row, over[row]

    def give_up(self, row: int) -> None:
        self._given_up[row] = True

    def best(self) -> list[_Point]:
        return self._best[1]

    def with_idles(self, points: list[_Point]) -> list[_Point]:
        """Put each idle back, with the pose that stood in for it close by on every side where there is motion."""
        places, whole = np.array([point for point, _ in points]), list(points)
        for row, (point, clip) in enumerate(points):
            if not (clip in self.idles and self.idles[clip].frames) or self.blending.by_table:
                continue
            whole[row] = point, self.idles[clip]
            for column in np.flatnonzero(self.plane.is_rate).tolist():
                for step in np.outer([-1, 1], np.eye(len(point))[column]) * _BESIDE_IDLE.get(
                    self.plane.units[column], 0
                ):
                    beside = [(point, clip)]
                    if self.in_rows and column == self.outer:
                        beside = [one for one in points if one[0][column] == point[column]]
                    level = (
                        places[places[:, self.outer] == point[self.outer]]
                        if len(beside) == 1 and self.in_rows and column != self.outer
                        else places
                    )
                    if ((level - point) @ step > 2 * step @ step).any():
                        whole += [(place + step, own) for place, own in beside]
        return list({place.round(9).tobytes(): (place, clip) for place, clip in whole}.values())

    def size(self, points: list[_Point]) -> int:
        """Return what counts against `MOST_CLIPS`."""
        whole = self.with_idles(points)
        return len({clip for _, clip in whole}) if self.in_rows else len(whole)

    def finished(self, points: list[_Point]) -> Fitted:
        shifted = points if self.blending.by_table or not self.adds else self._shifted(points)
        miss, whole = self.miss(shifted, self.probes), self.with_idles(shifted)
        by_clips = self.node(points), [clip for _, clip in points]
        mean = partial(np.average, weights=self.probes.importance)
        error = {
            name: {"unit": unit, "mean": tidy(mean(own)), "worst": tidy(own.max()), "within": tidy(mean(over <= 1))}
            for (name, unit), own, over in zip(
                self.playing.figures.items(), miss.amounts.T, miss.over_limit.T, strict=True
            )
        }
        clips = [clip for _, clip in whole]
        return Fitted(
            self.plane, self.node(whole), clips, *by_clips, self.idles, self.playing.columns, error if self.adds else {}
        )

    def _over(self, miss: Miss) -> np.ndarray:
        shows = np.minimum(np.linalg.norm(self.probes.points / self.plane.spans, axis=1, keepdims=True) / _CREEPING, 1)
        return (miss.over_limit * np.where([name == "cadence" for name in self.playing.figures], shows, 1.0)).max(
            axis=1
        )

    def _costs(self, over: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(over - _AIM, 0.0), _HOPELESS) ** 2 * self.probes.importance

    def _shifted(self, points: list[_Point]) -> list[_Point]:
        """Return the points, moved if the clips alone do not meet the limits. Zeros and the ends of ranges stay."""
        probes, places = self.probes, np.array([place for place, _ in points])
        near, limits = _APART * self.plane.spans, self.playing.limits(self.plane, probes.points)
        stays = (np.abs(places) < near) | (places < places.min(axis=0) + near) | (places > places.max(axis=0) - near)
        groups = np.where(stays, -1, np.arange(len(places))[:, None])
        if self.in_rows:
            rows = np.unique(places[:, self.outer], return_inverse=True)[1]
            groups[:, self.outer] = np.where(stays[:, self.outer], -1, rows)
        best, miss = points, self.miss(points, probes)
        for _ in range(_SHIFTS):
            if miss.over_limit.max() <= 1:
                break
            weights, errors = self.node(best).weights(probes.points), self.plane.of(miss.delivered) - probes.points
            heeded = limits / probes.importance[:, None] ** 0.25
            moves = np.transpose([shifts(weights, *own) for own in zip(errors.T, heeded.T, groups.T, strict=True)])
            moved = [(place + move, clip) for (place, clip), move in zip(best, moves, strict=True)]
            after = self.miss(moved, probes)
            gains = self._costs(self._over(miss)) - self._costs(self._over(after))
            # A move can flip a triangle into a worse one. Its corners then stay where they are.
            flipped = (self.node(moved).weights(probes.points)[gains < -_SETBACK] > 0.2).any(axis=0)
            if gains.sum() > 0:
                best, miss = moved, after
            if not self.in_rows:
                groups[flipped] = -1
        return best

    def _stand_in(self, idle: GameClip, point: np.ndarray) -> GameClip:
        """An engine would stretch a slow walk towards the idle's length. This lasts as long as the slowest walks do."""
        stepping = np.flatnonzero(self.probes.strides)
        apart = np.linalg.norm((self.probes.points[stepping] - point) / self.plane.spans, axis=1)
        seconds = self.probes.strides[stepping[apart.argmin()]]
        held = idle.held(max(round(seconds * self.strides * self.space.spec.fps), 1), self.strides)
        self.idles[held] = idle
        return held


def _in_triangles(fitter: _Fitter) -> Steps[list[_Point]]:
    spans = fitter.plane.spans
    points: list[_Point] = []

    def is_free(place: np.ndarray, least: float) -> bool:
        return all((np.abs(point - place) > least * spans).any() for point, _ in points)

    for index in _seeds(fitter):
        if is_free(fitter.example_point(index), 1e-6):
            points.append(fitter.point(fitter.examples[index]))
            yield _LABEL, min(len(points), MOST_CLIPS), MOST_CLIPS
    if not points:
        points.append(fitter.point(fitter.probes.blends[0]))
    most = MOST_CLIPS if not fitter.blending.by_table else len(points) + MOST_CLIPS // (len(fitter.space.axes) // 2 + 1)
    while (found := fitter.worst(points)) and fitter.size(points) < most:
        fitter.give_up(found[0])
        if is_free(fitter.probes.points[found[0]], _APART):
            more = [*points, fitter.point(fitter.probes.blends[found[0]])]
            points = more if fitter.size(more) <= most else points
            yield _LABEL, min(len(points), MOST_CLIPS), MOST_CLIPS
    return fitter.best()


def _seeds(fitter: _Fitter) -> list[int]:
    """Return the examples to begin with: all of them, or else a few that are far apart."""
    count = len(fitter.examples)
    if count <= _MOST_EXAMPLES or not fitter.adds or fitter.blending.by_table:
        return fitter.in_plane
    places = np.array([fitter.example_point(index) for index in range(count)]) / fitter.plane.spans
    chosen = [int(np.linalg.norm(places, axis=1).argmin())]
    while len(chosen) < _MOST_EXAMPLES // 3:
        chosen.append(int(np.linalg.norm(places[:, None] - places[chosen], axis=2).min(axis=1).argmax()))
    return sorted(chosen)


def _in_rows(fitter: _Fitter) -> Steps[list[_Point]]:
    rows, outer, spans = _RowSet(fitter), fitter.outer, fitter.plane.spans
    levels = fitter.probes.points[:, outer]
    places = np.array([fitter.example_point(index) for index in _seeds(fitter)])
    straight = places[np.abs(places[:, 1 - outer]) < 5 * _APART * spans[1 - outer], outer]
    for level in [*sorted(straight, key=abs), levels.min(), levels.max()]:
        least = _APART if level in (levels.min(), levels.max()) else 15 * _APART
        if all(abs(level - other) > least * spans[outer] for other in rows.columns) and len(rows.columns) < 9:
            rows.add_row(level)
            yield _LABEL, len(rows.columns), MOST_CLIPS
    while (size := fitter.size(points := rows.points())) <= MOST_CLIPS and (found := fitter.worst(points)):
        if not rows.mend(fitter.probes.points[found[0]], found[1], points, MOST_CLIPS - size):
            fitter.give_up(found[0])
        yield _LABEL, size, MOST_CLIPS
    return fitter.best() or points


class _RowSet:
    def __init__(self, fitter: _Fitter) -> None:
        self._fitter, self._outer, self._inner = fitter, fitter.outer, 1 - fitter.outer
        self._least = _APART * fitter.plane.spans
        self.columns: dict[float, dict[float, GameClip]] = {}  # by a row's level, and then by place along it
        self._corners: dict[Hashable, GameClip] = {}

    def add_row(self, level: float) -> None:
        """Add one with a clip at each end of what the space reaches there, one in the middle, and its examples."""
        fitter, inner = self._fitter, self._inner
        low, high = self._reach(level)
        self.columns[level] = {}
        places = np.array([fitter.example_point(index) for index in range(len(fitter.examples))])
        on_it = np.flatnonzero(np.abs(places[:, self._outer] - level) < self._least[self._outer] / 4)
        for blend in [
            *(fitter.examples[index] for index in on_it[:5]),
            *self._blends(level, [low, high, np.clip(0, low, high)]),
        ]:
            place = fitter.plane.of(position_of(blend, fitter.playing)[None])[0]
            if all(abs(place[inner] - other) > 4 * self._least[inner] for other in self.columns[level]):
                self._add(level, blend)

    def mend(self, place: np.ndarray, over: float, points: list[_Point], room: int) -> bool:
        """Add a clip to a row beside `place` if that row is much of the cause, or else a row. Return whether it did."""
        fitter, levels, at = self._fitter, np.array(sorted(self.columns)), place[self._inner]
        options = []
        for level in levels[along(levels, place[[self._outer]])[0] > 0].tolist():
            own = np.array(list(self.columns[level]))
            if own.min() < at < own.max() and np.abs(own - at).min() > 2 * self._least[self._inner]:
                probe = Probes(fitter.space, self._blends(level, [at]), fitter.plane, fitter.playing)
                options.append((fitter.miss(points, probe).over_limit.max(), level, probe.blends[0]))
        cause, level, blend = max(options, key=lambda option: option[0], default=(0.0, 0.0, None))
        has_room = room >= 5 and np.abs(levels - place[self._outer]).min() > 2 * self._least[self._outer]
        if blend and room and (cause > 0.85 * over or (not has_room and cause > _AIM)):
            return self._add(level, blend)
        if has_room:
            self.add_row(float(place[self._outer]))
        return has_room

    def points(self) -> list[_Point]:
        """Return those of every row. One that is shorter than its neighbour is carried on as that neighbour goes on.

        A tree stops at its last threshold, which would pull the mix of the two rows off the request.
        """
        levels, found = sorted(self.columns), []
        for number, level in enumerate(levels):
            own = dict(self.columns[level])
            for side in (-1, 1):
                end = max(self.columns[level], key=lambda at: side * at)
                beside = [self.columns[other] for other in levels[max(number - 1, 0) : number + 2]]
                longer = max(beside, key=lambda row: max(side * at for at in row))
                far = max(longer, key=lambda at: side * at)
                if side * (far - end) > 2 * self._least[self._inner]:
                    own[far] = self._corner(own[end], longer, end, far, self._place(level, far))
            found += [(self._place(level, at), clip) for at, clip in sorted(own.items())]
        return found

    def _corner(
        self, clip: GameClip, row: dict[float, GameClip], end: float, far: float, place: np.ndarray
    ) -> GameClip:
        thresholds = sorted(row)
        change = np.diff(along(np.array(thresholds), np.array([end, far])), axis=0)[0]
        clips = (clip, *(row[at] for at, weight in zip(thresholds, change, strict=True) if weight))
        if (key := (clips, end, far)) not in self._corners:
            made = extrapolated(clips, np.array([1.0, *change[change != 0]]))
            self._corners[key] = replace(made, position=self._fitter.plane.queries(place[None])[0])
        return self._corners[key]

    def _add(self, level: float, blend: Blend) -> bool:
        place, clip = self._fitter.point(blend)
        is_new = all(abs(place[self._inner] - at) > self._least[self._inner] for at in self.columns[level])
        if is_new:
            self.columns[level][float(place[self._inner])] = clip
        return is_new

    def _reach(self, level: float) -> tuple[float, float]:
        """Return the ends of what the space reaches along a row, or else the one place where it comes nearest."""
        across = self._fitter.probes.points[:, self._inner]
        values = np.linspace(across.min(), across.max(), _ACROSS)
        for _ in range(2):
            places = np.array([self._place(level, at) for at in values])
            nearest = self._fitter.space.solve(self._fitter.plane.queries(places)).nearest
            gaps = np.abs((self._fitter.plane.of(nearest) - places) / self._least).max(axis=1)
            reached = values[gaps <= max(gaps.min(), 0.1)]
            step = np.ptp(across) / (_ACROSS - 1) * np.linspace(0, 1, 9)
            values = np.clip(np.concatenate([reached.min() - step, reached.max() + step]), across.min(), across.max())
        return reached.min(), reached.max()

    def _blends(self, level: float, values: list[Any]) -> list[Blend]:
        places = np.array([self._place(level, at) for at in values])
        return self._fitter.space.blends(self._fitter.plane.queries(places), in_step=True)

    def _place(self, level: float, at: float) -> np.ndarray:
        return np.array([level, at] if self._outer == 0 else [at, level], float)
