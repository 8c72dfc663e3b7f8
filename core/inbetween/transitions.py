"""One clip, then a filled gap, then another clip that goes on from where the character has got to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.cycles.loop_ends import with_closing_frames
from ..analysis.in_place import with_stride
from ..analysis.profile import RigProfile
from ..analysis.root_motion import RootMotion, home
from ..anim.apply_root_motion import remove_travel
from ..anim.clip import Channel, Clip, ValueCurve
from ..anim.pose import LOCATION, ROTATION, Pose, interpolate, joined
from ..anim.root_bones import carry, find_carriers, hinges_under
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..maths.smoothing import ease
from . import easing
from .corpus import planted
from .filling import MAX_GAP, Filler, check_variation
from .lead_in import led_in, leg_samples, with_legs_at
from .motion_matching import AHEAD, pose_features

_OTHER_FOOT = 0.03  # Body sizes that a foot counts for which is down in only one of the clips.
_SEARCH = 1.2  # Seconds at the start of a clip that does not loop, within which it may be entered.
_PACES = (0.1, 4.0)  # Of the first clip, as a share of the second's, beyond which the cadence changes no more.
_STANDING = 0.1  # Body sizes a second.


@dataclass(frozen=True, eq=False)
class Transition:
    pose: Pose  # (frames, nodes): the first clip up to the exit, the gap, and the second from the entry
    keyed: np.ndarray  # (nodes, 3)
    curves: dict[Channel, ValueCurve]
    entry: int  # the second clip's sample that follows the gap
    loops: bool  # whether the second goes round once from there
    warnings: list[str]


def connect(
    filler: Filler,
    first: Clip,
    second: Clip,
    exit: int,
    gap: int,
    entry: int | None = None,
    *,
    loop: bool | None = None,
    variation: float = 0.0,
    seed: int = 0,
) -> Transition:
    """`exit` and `entry` are indices of samples. `loop` says whether `second` is a cycle, and is otherwise detected."""
    check_variation(variation, seed)
    if not 1 <= gap <= MAX_GAP:
        raise BlendSpaceError(f"A transition cannot take {gap:,} frames. Give a number from 1 to {MAX_GAP:,}.")
    profile, skeleton = filler.profile, filler.skeleton
    (_, second), (leaving, coming) = with_closing_frames(profile, [first, second], [False, loop is not False])
    if entry is not None:  # It counts from the first frame, which may have been a bind pose.
        entry = min(max(entry - round(second.skipped * filler.fps), 0), len(second) - 1)
    loops = len(second) > 2 and bool(_is_cycle(filler, second, coming) if loop is None else loop)
    had = leaving.steps[max(exit - 1, 0)] if len(first) > 1 else np.zeros(4)
    carried = 1 - ease((np.arange(gap + 1) + 0.5) / (gap + 1))  # How much of that step is left in each of the gap's.
    lead = _lead_in(had, coming, carried)
    if entry is None:
        entry = _best_entry(filler, first, leaving, exit, second, coming, round(lead[1]), lead[0] - lead[1], loops)

    # The second's samples that line up with the first's last two, with the gap, and with all that follows it.
    last = len(second) - 1
    rows = np.r_[entry - lead, np.arange(entry, entry + last + 1 if loops else last + 1)]
    legs = leg_samples(filler, second, coming, rows, loops)
    rows, legs = (samples % last if loops else np.clip(samples, 0, last) for samples in (rows, legs))
    steps = interpolate(coming.steps if last else np.zeros((1, 4)), rows[1:-1])
    steps[: gap + 1] += carried[:, None] * (had - steps[: gap + 1])
    path = np.vstack([leaving.path[max(exit - 1, 0)], ground.from_steps(steps, leaving.path[exit])])

    pairs = [(first, leaving), (second, coming)]
    moving = [travel.anchor for _, travel in pairs if travel.motion != "in_place"]
    keyed, placed = first.keyed | second.keyed | filler.keyed, second.pose.sample(rows)
    given: list[int] = []
    if moving:
        taken, given = (_carriers(profile, pairs, anchor) for anchor in (coming.anchor, moving[0]))
        stands = home(profile, moving[0])
        at_home = remove_travel(second, coming.anchor, taken, coming.path, stands)
        placed = carry(skeleton, with_legs_at(filler, at_home, rows, legs), ground.between(stands, path), given)
        keyed[taken + given, LOCATION] = keyed[taken + given + hinges_under(skeleton, given), ROTATION] = True

    before, after = first.pose[: exit + 1], placed[gap + 2 :]
    before, after = (side if len(side) > 1 else side[[0, 0]] for side in (before, after))
    if filler.model:
        placed[2 : gap + 2] = filler.between(before, after, gap, variation, int(seed))
    else:
        placed = led_in(
            filler, before, placed, second, legs[1 : gap + 3], path, given if coming.motion != "in_place" else []
        )
    pose = joined([first.pose[: exit + 1], placed[2:]])

    curves = {}
    for channel, curve in {**first.curves, **second.curves}.items():
        early, late = (
            c.curves[channel].values if channel in c.curves else np.full(len(c), curve.rest) for c, _ in pairs
        )
        values = easing.eased_values(
            np.r_[early[: exit + 1], late[rows[2:].astype(int)]], [(exit + 1, exit + gap)], curve.discrete
        )
        curves[channel] = ValueCurve(values, curve.rest, curve.discrete)
    warnings = filler.warnings(gap, variation)
    for clip, travel in pairs if len(moving) == 1 else ():
        if travel.motion == "in_place" and _is_treadmill(filler, clip):
            warnings.append(
                f'"{clip.name}" steps in place while the other clip travels. Give both root motion, or neither.'
            )
    return Transition(pose.unrolled(), keyed, curves, entry, loops, warnings)


def travelling(profile: RigProfile, clips: Sequence[Clip]) -> list[Clip]:
    """Return `clips`, with any gait that steps in place carried over the ground as its feet say."""
    closed, travels = with_closing_frames(profile, clips)
    moving = [travel.anchor for travel in travels if travel.motion != "in_place"]
    carried = list(clips)
    for index, (clip, whole, travel) in enumerate(zip(clips, closed, travels, strict=True)):
        if (stride := with_stride(profile, whole, travel).stride) is not None:
            path = ground.from_steps(np.tile(stride, (len(clip) - 1, 1)), travel.path[0])
            moves, bones = (
                ground.between(travel.path[0], path),
                find_carriers(clip.skeleton, [*moving, travel.anchor][0], []),
            )
            keyed = clip.keyed.copy()
            keyed[bones, LOCATION] = keyed[bones + hinges_under(clip.skeleton, bones), ROTATION] = True
            evaluated = None if clip.evaluated is None else moves[:, None] @ clip.evaluated
            pose = carry(clip.skeleton, clip.pose, moves, bones)
            if evaluated is not None:  # What is above those bones stays behind.
                behind = clip.skeleton.lineage[bones].any(axis=0) & ~np.isin(np.arange(len(keyed)), bones)
                evaluated[:, behind] = clip.world[:, behind]
            carried[index] = replace(clip, pose=pose, keyed=keyed, evaluated=evaluated)
    return carried


def _lead_in(had: np.ndarray, coming: RootMotion, carried: np.ndarray) -> np.ndarray:
    """Return how many of the second's samples lie between its entry and each of the gap + 2 frames before that.

    Above the clip's own speed, cadence and step length share the difference. Below it, the steps keep their length.
    """
    pace = 0.0 if coming.motion == "in_place" else float(np.linalg.norm(coming.steps[:, :2], axis=1).mean())
    ratio = np.clip(np.linalg.norm(had[:2]) / pace, *_PACES) if pace > 1e-6 else 1.0
    paces = 1 + np.r_[1.0, carried] * (ratio - 1)
    return np.minimum(np.sqrt(paces), paces)[::-1].cumsum()[::-1]


def _carriers(profile: RigProfile, pairs: list[tuple[Clip, RootMotion]], anchor: int) -> list[int]:
    evidence = [(clip, t.path) for clip, t in pairs if t.anchor == anchor and t.motion != "in_place"]
    return find_carriers(profile.skeleton, anchor, evidence)


def _stirring(clip: Clip) -> np.ndarray:
    """Return (frames,) how far the body's bones move in a frame, in body sizes."""
    heads = clip.world[..., :3, 3][:, clip.skeleton.body] / clip.skeleton.size
    return np.linalg.norm(np.gradient(heads, axis=0), axis=-1).mean(axis=1) if len(clip) > 1 else np.zeros(1)


def _is_cycle(filler: Filler, clip: Clip, travel: RootMotion) -> bool:
    """A jump or a blow also ends as it began, but it is at rest there, and mostly on its feet."""
    stirring = _stirring(clip)
    return travel.closes and (bool(stirring[[0, -1]].min() > 0.4 * stirring.mean()) or _is_treadmill(filler, clip))


def _is_treadmill(filler: Filler, clip: Clip) -> bool:
    return bool(filler.feet) and planted(filler.skeleton, filler.feet, clip.world, filler.fps).any(axis=1).mean() < 0.5


def _best_entry(
    filler: Filler,
    first: Clip,
    leaving: RootMotion,
    exit: int,
    second: Clip,
    coming: RootMotion,
    lead: int,
    rate: float,
    loops: bool,
) -> int:
    """Return the sample `lead` after that where `second`, played at `rate`, is most like `first` at its exit."""
    last = len(second) - 1
    if not loops and (last <= lead or _stirring(second)[0] * filler.fps < _STANDING):
        return 0  # It starts from rest, so all of it is wanted.
    count = last if loops else max(min(round(_SEARCH * filler.fps), last // 2 - lead), 1)
    cost = np.square(_features(filler, second, coming, rate)[:count] - _features(filler, first, leaving)[exit]).sum(
        axis=1
    )
    # The lead-in keeps off the first frame, which in motion capture is often a T-pose.
    skipped = 0 if loops else min(int(rate) + 3, count - 1)
    best = skipped + int(cost[skipped:].argmin()) + lead
    return best % last if loops else best


def _features(filler: Filler, clip: Clip, travel: RootMotion, rate: float = 1.0) -> np.ndarray:
    """Return (frames, features): the pose over the path, its velocity and its contacts. Feet count most."""
    skeleton = filler.skeleton
    seen = pose_features(skeleton, clip.world, travel.path, [foot.node for foot in filler.feet], 1.0) / skeleton.size
    velocity = np.gradient(seen, axis=0) * filler.fps if len(clip) > 1 else np.zeros_like(seen)
    down = planted(skeleton, filler.feet, clip.world, filler.fps) if filler.feet else np.zeros((len(clip), 0))
    return np.column_stack([seen, AHEAD * rate * velocity, _OTHER_FOOT * down])
