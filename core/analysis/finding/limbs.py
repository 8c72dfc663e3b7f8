"""The limbs that bear the body, each with the point at which it is planted."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import name_hints
from ..profile import STANDING, STEPPING
from ..sides import side_pairs
from .evidence import Evidence

# Of a limb's reach.
_SAME_PLACE, _SAME_FOOT = 0.06, 0.3  # Two bones of one kind, and a foot and its control.
_WHOLE_FOOT = 0.6  # From the heel to the toe of a cartoon's boot.
_ANKLE = 0.2  # Over the lowest point.
_HOVERS = 0.15  # Over it, for a crudely keyed paw.
_STANDS = 0.1  # Over the lowest point, where no clip steps.
_LEVEL = 0.04  # Between feet that stand on one floor.
_LOOSE = 0.15  # A joint that moves this far within its parent's frame is not held by it.
_RIGID = 0.05  # A bone that keeps this near to one place in another's frame is on the end of it.
_IN_THE_LEG = 0.2  # A knee moves at least this part as much as its foot, and a hip joint far less.
_FLAT = 0.5  # The sine of the steepest slope of a bone that lies on the floor.
_STRAIGHT = np.radians(4)  # A joint that never bends more than this is a twist bone's.


@dataclass(frozen=True, eq=False)
class Limb:
    points: list[int]  # those of its points that are low
    contact: int  # the point that is planted
    chain: list[int]  # the bones that hold that point, from the trunk down
    is_loose: bool  # whether the first of those moves freely, as an IK target does
    shin: int | None = None  # the bone of the body that a loose foot stays on the end of


def find_limbs(seen: Evidence) -> list[Limb]:
    """Return the limbs that step, each once; or none, if there are not at least two."""
    low = np.flatnonzero(_standing(seen) if seen.kind == STANDING else _stepping(seen)).tolist()
    if not low:
        return []
    groups = _grouped(seen, low)
    lowest = [min(group, key=lambda point: seen.low[point]) for group in groups]
    far = seen.apart(lowest, lowest) > _SAME_FOOT * seen.reach[lowest]
    limbs = [_limb(seen, group, list(itertools.compress(lowest, row))) for group, row in zip(groups, far, strict=True)]
    floor = seen.low[lowest].min()
    # A joint may be some way above its sole. Skin that keeps off the floor is a hand's.
    touch = ~seen.points.is_end[lowest] | (seen.low[lowest] - floor < _HOVERS * seen.reach[lowest])
    ranks = {limb: _rank(seen, limb, floor) for limb in itertools.compress(limbs, touch | (touch.sum() < 2))}
    feet = _by_foot(seen, ranks)
    kept = _with_chains(seen, [replace(copies[0], points=[p for c in copies for p in c.points]) for copies in feet])
    # Beside legs that have flesh, a bone that steps by itself is a target that some export left behind.
    has_controls = seen.by_keys is not seen.world
    real = [
        limb
        for limb, copies in zip(kept, feet, strict=True)
        if limb.shin or (limb.is_loose and has_controls) or any(ranks[copy].has_flesh for copy in copies)
    ]
    kept = _paired(seen, real if len(real) >= 2 else kept)
    return _with_chains(seen, kept) if len(kept) >= 2 else []


class _Rank(NamedTuple):
    """How well a limb stands for its foot. Earlier fields count for more."""

    has_joint: bool  # at the foot
    is_skinned: bool
    deforms: bool
    is_attached: bool

    @property
    def has_flesh(self) -> bool:
        return self.is_skinned or (self.deforms and self.is_attached)


def _rank(seen: Evidence, limb: Limb, floor: float) -> _Rank:
    points = seen.points
    bottom = seen.low[[limb.contact, *(p for p in limb.points if points.nodes[p] == points.nodes[limb.contact])]].min()
    has_joint = not points.is_end[limb.contact] and bottom - floor < _ANKLE * seen.reach[limb.contact]
    deforms = seen.skeleton.deforms[points.nodes[limb.points]].any()
    return _Rank(bool(has_joint), bool(points.skinned[limb.chain].any()), bool(deforms), not limb.is_loose)


def _by_foot(seen: Evidence, ranks: dict[Limb, _Rank]) -> list[list[Limb]]:
    """Return each foot's limbs, the best first. A rig may hold a foot skinned, as controls, and as an IK target."""
    feet: list[list[Limb]] = []
    for limb in sorted(ranks, key=lambda limb: (ranks[limb], len(limb.chain)), reverse=True):
        reach, rank, is_joint = seen.reach[limb.contact], ranks[limb], not seen.points.is_end[limb.contact]
        below = [(seen.low[copies[0].contact] - seen.low[limb.contact]) / reach for copies in feet]
        # Two of a kind, side by side, are the feet of something that hops.
        alike = [ranks[copies[0]] == rank and abs(by) < _STANDS for copies, by in zip(feet, below, strict=True)]
        within = np.where(alike, _SAME_PLACE, _WHOLE_FOOT if is_joint and not rank.has_joint else _SAME_FOOT) * reach
        gaps = np.array([seen.apart(limb.points, copies[0].points).min() for copies in feet]) / within
        if gaps.min(initial=1.0) >= 1:
            feet.append([limb])
        else:
            is_better = rank.has_joint and rank.is_skinned and below[gaps.argmin()] > _STANDS
            feet[gaps.argmin()].insert(0 if is_better else len(ranks), limb)
    return feet


def named_limbs(seen: Evidence, names: Sequence[str]) -> list[Limb]:
    """Return the limbs of the bones that the user calls feet. One with no joint near the floor stands on its sole."""
    limbs = []
    for node in dict.fromkeys(map(seen.skeleton.index, names)):
        lowest = int(np.flatnonzero(seen.points.nodes == node)[-1])
        contact = lowest if seen.low[node] - seen.low[lowest] > _SAME_FOOT * seen.reach[lowest] else node
        limbs.append(Limb([contact], contact, [node], False))
    return _with_chains(seen, limbs)


def hip_knee_ankle(seen: Evidence, chain: Sequence[int]) -> tuple[int, int, int] | None:
    """Return the points of a `chain` that are around its longest two segments in a row.

    Twist bones and empty ones are passed over, and so are a collar bone or a side of the pelvis, which hardly swing.
    """
    lengths = np.linalg.norm(np.diff(seen.places[0, list(chain)], axis=0), axis=-1)
    joints = [*itertools.compress(chain, lengths > 2e-3 * lengths.sum()), chain[-1]]
    if len(joints) < 3:
        return None
    segments = np.diff(seen.places[:, joints], axis=1)
    segments /= np.maximum(np.linalg.norm(segments, axis=-1, keepdims=True), 1e-30)
    bends = (segments[:, 1:] * segments[:, :-1]).sum(axis=-1).min(axis=0) < np.cos(_STRAIGHT)
    bending = list(itertools.compress(joints, [True, *bends, True]))
    # Someone who only stands may never bend a knee.
    found = [_best_knee(seen, these) for these in [bending, *[joints] * (seen.kind == STANDING)] if len(these) > 2]
    return next((leg for leg, is_likely in found if is_likely), found[0][0] if found else None)


def _best_knee(seen: Evidence, joints: list[int]) -> tuple[tuple[int, int, int], bool]:
    """Return three `joints` in a row, and whether the middle one is off the floor and swings as a knee does."""
    lengths = np.linalg.norm(np.diff(seen.places[0, joints], axis=0), axis=-1)
    heights = seen.low[joints] - seen.low[joints[-1]]
    if seen.kind == STANDING:
        swings = np.abs(np.diff(heights))[:-1] > 0.4 * lengths[:-1]
        swings &= lengths[:-1] > 0.25 * lengths[1:]  # A side of the pelvis slopes too, over a leg that is straight.
    else:
        swings = seen.activity[joints[1:-1]] > _IN_THE_LEG * seen.activity[joints[-1]]
    likely = swings & (heights[1:-1] > 0.15 * heights.max())
    # A cartoon's boot is longer than its shin, but at rest it lies flat, at the end of a leg that stands.
    rest = np.diff(seen.points.at_rest[joints], axis=0)
    (steep,) = (-rest[:, 2] > _FLAT * np.linalg.norm(rest, axis=1)).nonzero()
    in_boot = np.arange(1, len(lengths)) > steep[-1] if len(steep) > 1 else False
    first = int((lengths[1:] * lengths[:-1] * np.where(likely, 1.0, 0.01) * np.where(in_boot, 0.1, 1.0)).argmax())
    return (joints[first], joints[first + 1], joints[first + 2]), bool(likely[first])


def _stepping(seen: Evidence) -> np.ndarray:
    """Return (points,) whether each is a part of a foot, in gaits."""
    swings = seen.mostly("swings")
    steps = seen.mostly("steps") if seen.kind == STEPPING else swings
    if not steps.any():
        return swings
    # A crudely keyed leg only swings. It is a leg all the same if it stands beside the others, or is one's other side.
    rest, nodes = seen.points.at_rest[:, 2], seen.points.nodes
    pairs = [both for pair in side_pairs(seen.skeleton.names) for both in (pair, pair[::-1])]
    # One hand may dip towards the floor in time with the feet. The other then stays well above it.
    alone = np.isin(nodes, [a for a, b in pairs if seen.low[b] - seen.low[a] > _HOVERS * seen.reach[a]])
    if (steps & seen.mostly("on_floor")).any():
        steps = steps & (seen.mostly("on_floor") | ~alone)
    stands = seen.mostly("on_floor") & (np.abs(rest - rest[steps].min()) < _LEVEL * seen.reach)
    others = [b for a, b in pairs if a in nodes[steps]]
    found = steps | stands | (swings & np.isin(nodes, others))
    # Long arms also swing along the floor. What does not stand there at rest must show more, as an ape's knuckles do.
    raised = rest - rest[steps].min() > _WHOLE_FOOT * seen.reach / 2
    if (seen.points.stands & steps).any():
        over_a_foot = seen.skeleton.lineage[nodes[found & ~raised]].any(axis=0)[nodes]
        found &= over_a_foot | (steps & seen.mostly("on_floor") & seen.mostly("is_clean"))
    return found


def _standing(seen: Evidence) -> np.ndarray:
    """Return (points,) whether each is near the floor, and could be a foot by its name."""
    points, names = seen.points, seen.skeleton.names
    could = np.array([not name_hints.NO_FOOT.search(name) and not name_hints.ROOT.search(name) for name in names])
    could = could[points.nodes] & points.could_be_foot
    flesh = could & (points.weights > 0)
    return could & (np.abs(seen.low - seen.low[flesh].min(initial=0.0)) < _STANDS * seen.reach)


def _grouped(seen: Evidence, low: list[int]) -> list[list[int]]:
    """Return the `low` points by foot: those that stay together, and that meet at or below a knee."""
    points, lineage, nodes = seen.points, seen.skeleton.lineage, seen.points.nodes[low]
    forks = np.array([(lineage[nodes] & lineage[node]).cumsum(axis=1).argmax(axis=1) for node in nodes])
    reach = np.maximum.outer(seen.reach[low], seen.reach[low])
    if seen.kind == STANDING:
        in_leg = seen.low[forks] - seen.low[low] < _WHOLE_FOOT * reach
    else:
        in_leg = seen.activity[forks] > _IN_THE_LEG * np.maximum.outer(seen.activity[low], seen.activity[low])
    joined = in_leg & (forks > 0) & ~points.is_trunk[forks] & (seen.apart(low, low) < _WHOLE_FOOT * reach)
    joined |= nodes[:, None] == nodes
    labels = np.arange(len(low))
    while not np.array_equal(labels, spread := np.where(joined, labels, len(low)).min(axis=1, initial=len(low))):
        labels = spread
    return [list(itertools.compress(low, labels == label)) for label in np.unique(labels)]


def _limb(seen: Evidence, group: list[int], others: list[int]) -> Limb:
    points = seen.points
    joints = sorted({int(points.nodes[p]) for p in group if not points.is_end[p] or points.stands[points.nodes[p]]})
    lowest = min(group, key=lambda point: seen.low[point])
    # A twist bone half way up the shin is no ankle, and a shin with only that below it stands on its skin.
    is_down = seen.low - seen.low[lowest] < _ANKLE * seen.reach[lowest]
    if not joints or not (is_down[joints].any() or seen.slides[joints].max() > _LOOSE * seen.reach[lowest]):
        return Limb(group, lowest, *_chain(seen, lowest, others))
    # The toe is the end of the longest line of bones, and a heel or a twist bone is on a shorter one.
    lineage, rest = seen.skeleton.lineage, points.at_rest
    lengths = np.linalg.norm(rest[: len(lineage)] - rest[np.maximum(seen.skeleton.parents, 0)], axis=1)
    carries_skin = lineage[points.skinned].any(axis=0)
    as_low = (seen.low <= seen.low[joints].max()) & points.could_be_foot
    joints = np.flatnonzero(lineage[:, joints].any(axis=1) & as_low[: len(lineage)]).tolist()
    deepest = max(
        joints,
        key=lambda j: (is_down[j], seen.skeleton.deforms[j], carries_skin[lineage[j]].sum(), lengths @ lineage[j]),
    )
    chain, is_loose = _chain(seen, deepest, others)
    ball = _ball(seen, chain, is_loose)
    return Limb(group, ball, chain[: chain.index(ball) + 1], is_loose)


def _chain(seen: Evidence, point: int, others: Sequence[int]) -> tuple[list[int], bool]:
    """Return the bones down to `point` that hold none of the `others`, and whether the first of them is loose."""
    skeleton, nodes = seen.skeleton, seen.points.nodes
    node = int(nodes[point])
    rivals = [
        nodes[other] for other in others if not (skeleton.lineage[[node, nodes[other]], [nodes[other], node]]).any()
    ]
    shared = skeleton.lineage[rivals].any(axis=0) | seen.points.is_trunk
    chain = [*(above for above in skeleton.ancestors(node) if not shared[above]), node]
    # A cartoon's foot also slides when its leg stretches, but that one hangs from a knee.
    from_knee = seen.activity[skeleton.parents[chain]] > 1.5 * _IN_THE_LEG * seen.activity[point]
    from_knee &= ~shared[skeleton.parents[chain]]
    free = np.flatnonzero((seen.slides[chain] > _LOOSE * seen.reach[point]) & ~from_knee).tolist()
    near = seen.apart(chain, [point])[:, 0] < 1.5 * _SAME_FOOT * seen.reach[point]
    # With no motion to show it, a foot is loose if no leg leads down to it.
    bare = seen.kind == STANDING and near[0] and not seen.points.is_end[point] and len(chain) < 3
    loose = [row for row in free if near[row]] or [0] * bool(bare)
    return (chain[loose[0] :], True) if loose else (chain, False)


def _ball(seen: Evidence, chain: list[int], is_loose: bool) -> int:
    """Return the ball of a foot: the first joint past the ankle from which the rest of `chain` lies on the floor."""
    leg = None if is_loose else hip_knee_ankle(seen, chain)
    below = chain[chain.index(leg[2]) + 1 :] if leg else chain[1:] * is_loose
    ankle = leg[2] if leg else chain[0]
    margin = _SAME_PLACE * seen.reach[ankle] / 2
    below = [n for n in below if seen.apart([n], [ankle])[0, 0] > margin and seen.low[n] < seen.low[ankle] + margin]
    if len(below) < 2:
        return below[0] if below else ankle if leg or is_loose else chain[-1]
    if named := [node for node in below if name_hints.TOE.search(seen.skeleton.names[node])]:
        return named[0]
    # The rest pose gives every clip the same answer, if this foot stands in it.
    rest = seen.points.at_rest
    stands = rest[chain, 2].argmax() < len(chain) - len(below) and _rests_level(seen, chain[-1])
    down = seen.down[:, chain[-1]]
    places = rest[None, below] if stands else seen.places[down >= np.quantile(down, 0.8)][:, below]
    bones = np.diff(places, axis=1)
    drops = np.quantile(-bones[..., 2] / np.maximum(np.linalg.norm(bones, axis=-1), 1e-30), 0.25, axis=0)
    steep = np.flatnonzero(drops > _FLAT)
    return below[steep[-1] + 1 if len(steep) else 0]


def _rests_level(seen: Evidence, toe: int) -> bool:
    """Return whether `toe` is lowest in the rest pose, along with some joint of another limb."""
    lineage, heights = seen.skeleton.lineage, seen.points.at_rest[: len(seen.skeleton), 2]
    margin, flesh = _LEVEL * seen.reach[toe], seen.points.weights[: len(heights)] > 1e-6
    level = flesh & (np.abs(heights - heights[toe]) < margin / 4) & ~lineage[toe] & ~lineage[:, toe]
    return bool(level.any() and heights[toe] < heights[flesh].min() + margin)


def _with_chains(seen: Evidence, limbs: list[Limb]) -> list[Limb]:
    """Return the limbs with their chains taken up to where they part from each other, and loose feet with shins."""
    contacts, found = [limb.contact for limb in limbs], []
    chains = [_chain(seen, limb.contact, contacts) for limb in limbs]
    taken = [node for chain, _ in chains for node in chain]
    for limb, (chain, is_loose) in zip(limbs, chains, strict=True):
        found.append(
            Limb(limb.points, limb.contact, chain, is_loose, _shin(seen, chain[0], taken) if is_loose else None)
        )
    return found


def _shin(seen: Evidence, ankle: int, taken: list[int]) -> int | None:
    """Return the bone in whose frame a loose `ankle` stays put, a shin's length from its joint."""
    skeleton, reach = seen.skeleton, seen.reach[ankle]
    offsets = seen.places[:, ankle, None] - seen.world[..., :3, 3]
    axes = seen.world[..., :3, :3] / np.maximum(np.linalg.norm(seen.world[..., :3, :3], axis=-2, keepdims=True), 1e-30)
    local = np.einsum("fnji,fnj->fni", axes, offsets)
    # An IK leg falls short of a target that is out of reach, so the odd frame does not count.
    strays = np.quantile(np.linalg.norm(local - np.median(local, axis=0), axis=-1), 0.7, axis=0)
    # If it falls short most of the time, the foot still keeps far nearer to the shin than to the thigh.
    could = strays < np.clip(strays[skeleton.parents] / 2, _RIGID * reach, _LOOSE * reach)
    could &= ~skeleton.lineage[:, taken].any(axis=1) & ~skeleton.lineage[taken].any(axis=0)
    could &= (seen.low[: len(skeleton)] - seen.low[ankle] > 0.1 * reach) & (skeleton.parents > 0)
    could &= (seen.slides < _RIGID * reach) & (
        seen.activity[: len(skeleton)] > 0.5 * _IN_THE_LEG * seen.activity[ankle]
    )
    # Of a shin and the twist bones on it, the shin comes first.
    best = np.where(could, np.maximum(strays, _RIGID * reach), np.inf).argmin()
    return int(best) if could.any() and seen.kind != STANDING else None


def _paired(seen: Evidence, limbs: list[Limb]) -> list[Limb]:
    """Return the limbs without an odd one, such as a tail, that is unlike all the others."""
    if len(limbs) % 2 == 0 or len(limbs) < 3:
        return limbs
    lengths = [
        np.linalg.norm(np.diff(seen.places[0, [*limb.chain, limb.contact]], axis=0), axis=1).sum() for limb in limbs
    ]
    logs = np.log(np.add(lengths, 1e-9))
    unlike = np.sort(np.abs(logs[:, None] - logs), axis=1)[:, 1]
    return [limb for limb, odd in zip(limbs, unlike, strict=True) if odd < max(unlike.max(), 0.05)]
