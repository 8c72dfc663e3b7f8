"""A two-legged character's arms, hands and fingers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis import name_hints
from . import part_names
from .bone_layout import BoneLayout

SIDES = {".L": 1.0, ".R": -1.0}
_SHORTEST_ARM = 0.15  # Body sizes, of one that no name vouches for.
_BESIDE = 0.04  # Body sizes from the spine out to an arm. A finger is nearer to its hand's middle.
_PHALANGES = 3


def arm_ends(layout: BoneLayout, taken: np.ndarray) -> dict[str, int]:
    """Return, by side, the last bone of the likeliest arm. `taken` marks the (nodes,) of the legs and the head."""
    named, extra = layout.named(part_names.ARM), layout.named(part_names.APPENDAGE)
    hands, size = layout.named(part_names.HAND), layout.skeleton.size
    scores: dict[int, float] = {}
    for leaf in layout.leaves(layout.is_flesh & (~taken | layout.skeleton.lineage[:, named].any(axis=1))):
        chain = [node for node in layout.path(layout.profile.hips, leaf) if layout.is_flesh[node]]
        aside = [row for row, node in enumerate(chain) if not layout.is_central[node]]
        if not aside:
            continue
        chain, end = chain[aside[0] :], layout.end(leaf)
        length = layout.lengths(chain).sum() + (0.0 if end is None else np.linalg.norm(end - layout.rest[leaf]))
        is_named = named[chain].any()
        if not is_named and (length < _SHORTEST_ARM * size or extra[chain].any() or layout.places[chain[0], 2] < 0):
            continue
        score = (length + 0.01 * size) * (1 + 3 * is_named + hands[chain].any()) * (0.2 if extra[chain].any() else 1)
        score *= 0.1 + layout.bears_skin[chain[:3]].mean()
        score *= min(len(chain), 3)  # A floating hand is no arm, if there is a whole one.
        scores[leaf] = float(score)
    if not scores:
        return {}
    first, *others = sorted(scores, key=lambda leaf: -scores[leaf])
    # The two arms go opposite ways from where they meet, which need not be over the hips.
    for other in others:
        fork = layout.fork([first, other])
        ways = [
            max(layout.places[layout.path(fork, leaf)[:3], 1] - layout.places[fork, 1], key=abs)
            for leaf in (first, other)
        ]
        if (
            ways[0] * ways[1] < 0
            and np.abs(ways).min() > _BESIDE * size
            and not layout.under(np.flatnonzero(hands))[fork]
        ):
            return dict(zip(SIDES, (first, other) if ways[0] > 0 else (other, first), strict=True))
    return {".L" if layout.places[first, 1] > 0 else ".R": first}


def arm_parts(layout: BoneLayout, chain: Sequence[int], side: str) -> dict[str, tuple[int, ...]]:
    """Return the parts of an arm whose bones, from the chest to a finger's tip, are `chain`."""
    joints = layout.joints(chain)
    upper, lower, hand = _by_name(layout, joints) or _by_length(layout, joints)
    if lower is not None and hand is None:
        hand = _loose_hand(layout, lower, side)
    elif hand and lower and not layout.named(part_names.HAND)[hand]:
        digits = (layout.named(part_names.FINGER) | layout.named(part_names.PALM))[layout.skeleton.children(lower)]
        hand = None if digits.sum() > 1 else hand  # Its fingers hang from the forearm.
    above = joints[: joints.index(upper)]
    parts = {"shoulder": above[-1:], "upper_arm": [upper], "forearm": [lower] if lower else []}
    if hand is not None:
        palms = layout.named(part_names.HAND) & ~layout.named(part_names.FINGER) & ~layout.named(part_names.END)
        inner = [node for node in layout.skeleton.children(hand) if palms[node] and layout.is_flesh[node]]
        has_palm = len(inner) == 1 and "wrist" in layout.skeleton.names[hand].casefold()
        parts["hand"] = [hand, *inner * has_palm]
        parts |= _fingers(layout, parts["hand"][-1])
    return {part + side: tuple(nodes) for part, nodes in parts.items() if nodes}


def _by_name(layout: BoneLayout, joints: list[int]) -> tuple[int, int | None, int | None] | None:
    """Return the upper arm, forearm and hand, if a name shows the elbow."""
    elbows, hands = layout.named(part_names.FOREARM), layout.named(part_names.HAND)
    row = next((row for row, node in enumerate(joints) if row and elbows[node]), 0)
    if not row:
        return None
    below = joints[row + 1 :]
    hand = next((node for node in below if hands[node]), next((node for node in below if not elbows[node]), None))
    upper = row - 1
    while upper and layout.is_second_half(*joints[upper - 1 : upper + 2]):
        upper -= 1
    return joints[upper], joints[row], hand


def _by_length(layout: BoneLayout, joints: list[int]) -> tuple[int, int | None, int | None]:
    """Return the upper arm, forearm and hand: the longest two bones in a row, and the next."""
    hands, collars = layout.named(part_names.HAND), layout.named(part_names.SHOULDER)
    is_collar = len(joints) > 1 and (collars[joints[0]] or layout.is_central[joints[0]])
    joints = joints[1:] if is_collar else joints
    wrist = next((row for row, node in enumerate(joints) if hands[node]), 0)
    if wrist >= 2:
        return joints[wrist - 2], joints[wrist - 1], joints[wrist]
    if len(joints) < 3:
        return joints[0], joints[1] if len(joints) == 2 else None, None
    lengths, end = layout.lengths(joints).tolist(), layout.end(joints[-1])
    if end is not None and len(joints) == 3:  # A large hand is as long as a forearm, but a collar bone starts inboard.
        inboard = abs(layout.places[joints[0], 1]) < 0.5 * abs(layout.places[joints[1], 1]) and lengths[0] < lengths[1]
        lengths += [float(np.linalg.norm(end - layout.rest[joints[-1]]))] * bool(inboard)
    first = int(np.minimum(lengths[:-1], lengths[1:]).argmax())
    return joints[first], joints[first + 1], joints[first + 2] if first + 2 < len(joints) else None


def _loose_hand(layout: BoneLayout, forearm: int, side: str) -> int | None:
    """Return a hand that hangs from elsewhere than its arm, as it does when an IK rig is exported."""
    holds = layout.skinned | (layout.under([forearm]) & layout.is_flesh) if layout.skinned.any() else layout.is_flesh
    own = layout.named(part_names.HAND) & holds
    own &= (layout.places[:, 1] * SIDES[side] > 0) & ~layout.skeleton.lineage[forearm]
    return int(own.argmax()) if own.any() else None


def _fingers(layout: BoneLayout, hand: int) -> dict[str, list[int]]:
    under = layout.is_flesh & layout.skeleton.lineage[:, hand]
    under[hand] = False
    paths = [layout.path(hand, leaf) for leaf in layout.leaves(under)]
    chains: dict[int, list[int]] = {}
    for path in sorted(paths, key=len):
        # What most fingers share is the palm. What hangs off a finger's side is a corrective bone.
        own = [node for node in path if sum(len(other) >= len(path) for other in paths if node in other) == 1]
        if own := _phalanges(layout, hand, own):
            chains = {first: chain for first, chain in chains.items() if first not in path or first in own[1:]}
            chains[own[0]] = own
    named, is_finger = dict[str, list[int]](), layout.named(part_names.FINGER)
    for finger, pattern in part_names.FINGERS.items():
        has_name = layout.named(pattern)
        if found := [chain for chain in chains.values() if has_name[chain[0]] and chain not in named.values()]:
            named[finger] = max(found, key=len)
    others = [c for c in chains.values() if c not in named.values() and (len(c) > 1 or is_finger[c[0]])]
    if "thumb" not in named and len(others) > 1:
        named["thumb"] = min(others, key=lambda chain: layout.lengths([hand, chain[0]])[0])
        others.remove(named["thumb"])
    if set(named) == {"thumb"}:
        others.sort(key=lambda chain: layout.lengths([named["thumb"][-1], chain[0]])[0])
        named |= dict(zip(list(part_names.FINGERS)[1:], others, strict=False))
    # Optical mocap has a stub for the thumb and one for the rest, and only noise in them.
    return named if len(named) > 2 or len(named.get("thumb", ())) > 1 else {}


def _phalanges(layout: BoneLayout, hand: int, chain: list[int]) -> list[int]:
    """Return a finger's `chain` without its bone in the palm, and without a mark at its tip."""
    names = layout.skeleton.names
    if len(chain) > 1 and not part_names.FINGERS["thumb"].search(names[chain[0]]):
        to_first, first = layout.lengths([hand, *chain[:2]])
        in_palm = len(chain) > _PHALANGES and to_first < first and first > 1.3 * layout.lengths(chain[1:3])[0]
        in_palm |= len(chain) > _PHALANGES and bool(name_hints.ROOT.search(names[chain[0]]))
        chain = chain[bool(in_palm or part_names.PALM.search(names[chain[0]])) :]
    return [node for node in chain[:_PHALANGES] if layout.skinned[node] or not part_names.END.search(names[node])]
