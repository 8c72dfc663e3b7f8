"""Which bones are which parts of a body. It builds on the rig's profile, and only retargeting pays for it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis import name_hints
from ..analysis.finding import find_profile
from ..analysis.profile import Corrections, RigProfile
from ..anim.clip import Clip
from ..anim.skeleton import OBJECT, Skeleton, Skin
from . import part_names
from .arms import arm_ends, arm_parts
from .legs import leg_parts, named_feet
from .shape import RigShape

Parts = Mapping[str, tuple[int, ...]]
_WHOLE_SKIN = 0.25  # Body sizes between the bones that a skin is on, at the least.
_THIGH = re.compile(r"thigh(\d*\.[LR])")


@dataclass(frozen=True, eq=False)
class BodyParts:
    """`parts` are "root", "hips", "spine", "neck", "head", "tail", and the limbs' own, such as "forearm.L".

    Each is a chain of nodes, from the hips outwards. Legs beyond the hind pair are numbered: "thigh2.L".
    """

    shape: RigShape
    parts: Parts

    @property
    def skeleton(self) -> Skeleton:
        return self.shape.skeleton

    @property
    def profile(self) -> RigProfile:
        return self.shape.profile

    @property
    def legs(self) -> list[str]:
        """The endings of the legs' parts, the hind left one first."""
        return sorted(found[1] for part in self.parts if (found := _THIGH.fullmatch(part)))

    def bone(self, part: str) -> int | None:
        """Return the first bone of a part, if the body has it."""
        return self.parts[part][0] if part in self.parts else None

    def part_of(self, node: int) -> str:
        return next((part for part, nodes in self.parts.items() if node in nodes), "")


def readings(skeleton: Skeleton, clips: Sequence[Clip], corrections: Corrections) -> Iterator[BodyParts]:
    """Yield the body as its clips show it; as it stands at rest, since a crawl uses four limbs; and by its names."""
    if _has_part_of_a_skin(skeleton):
        skeleton = replace(skeleton, skin=Skin())
        clips = [replace(clip, skeleton=skeleton) for clip in clips]
    at_rest = [Clip("", skeleton, 0.0, skeleton.rest.repeated(1), np.zeros((len(skeleton), 3), bool))]
    shapes = []
    for shown in [clips, at_rest] if clips else [at_rest]:
        shapes.append(shape := RigShape(find_profile(shown, corrections), clips))
        yield BodyParts(shape, _parts(shape))
    if not corrections.feet and (feet := named_feet(shapes[0])):
        shape = RigShape(find_profile(clips or at_rest, corrections._replace(feet=feet)), clips)
        yield BodyParts(shape, _parts(shape))


def _has_part_of_a_skin(skeleton: Skeleton) -> bool:
    """A file of clips may hold only a face or a shirt, which would pass for the whole character."""
    if not len(nodes := skeleton.skin.nodes):
        return False
    feet = [node for node, name in enumerate(skeleton.names) if name_hints.FOOT.search(name)]
    shins = [skeleton.parents[node] for node in feet if skeleton.lineage[:, skeleton.parents[node]].mean() < 0.3]
    legs = np.flatnonzero(skeleton.lineage[:, [*feet, *shins]].any(axis=1))
    return bool(
        np.ptp(skeleton.rest_world[nodes, :3, 3], axis=0).max() < _WHOLE_SKIN * skeleton.size
        or (feet and not np.isin(legs, nodes).any())
    )


def _parts(shape: RigShape) -> dict[str, tuple[int, ...]]:
    profile, lineage = shape.profile, shape.skeleton.lineage
    limbs = leg_parts(shape)
    thighs = [nodes[0] for part, nodes in limbs.items() if part.startswith("thigh")]
    in_legs = shape.under(nodes[0] for nodes in limbs.values())
    head = _named_head(shape, in_legs)
    on_legs = in_legs | lineage[thighs].any(axis=0)
    ends = arm_ends(shape, on_legs | shape.under(filter(None, [head]))) if len(thighs) <= 2 else {}
    holders = list(ends.values()) or thighs[2:][-2:]
    head = head or _highest(shape, holders, in_legs | shape.under(ends.values()))
    pelvis = shape.fork(thighs[:2]) if len(thighs) > 1 else profile.hips
    pelvis = pelvis if shape.is_flesh[pelvis] else profile.hips
    chest = _chest(shape, holders, head, pelvis)
    for side, leaf in ends.items():
        shared = shape.path(OBJECT, pelvis, head or chest, *(end for end in ends.values() if end != leaf))
        if chain := [node for node in shape.path(chest, leaf) if shape.is_flesh[node] and node not in shared]:
            limbs |= arm_parts(shape, chain, side)
    trunk = _trunk(shape, pelvis, chest)
    trunk["root"] = [root for root in shape.roots if root not in trunk["hips"]][-1:]
    if head and head not in (*trunk["hips"], *trunk["spine"]):
        between = [node for node in shape.path(chest, head)[:-1] if shape.is_flesh[node] and not lineage[pelvis, node]]
        trunk |= {"neck": between, "head": [head]}
    tails = (
        shape.named(part_names.TAIL)
        & shape.is_flesh
        & ~shape.under(filter(None, [head]))
        & ~lineage[[pelvis, chest]].any(0)
    )
    chains = [[node for node in shape.path(pelvis, leaf) if tails[node]] for leaf in shape.leaves(tails)]
    trunk["tail"] = max(chains, key=len, default=[])
    parts, taken = {}, set[int]()
    for part, nodes in (trunk | limbs).items():
        if own := tuple(node for node in nodes if node not in taken):
            parts[part] = own
            taken.update(own)
    return parts


def _named_head(shape: RigShape, in_legs: np.ndarray) -> int | None:
    heads = shape.named(part_names.HEAD) & shape.is_flesh & ~in_legs & ~shape.skeleton.lineage[shape.profile.hips]
    heads &= ~shape.named(part_names.END) | shape.skinned
    depth = shape.skeleton.lineage.sum(axis=1)
    found = np.flatnonzero(heads).tolist()
    return min(found, key=lambda node: (not shape.bears_skin[node], depth[node]), default=None)


def _highest(shape: RigShape, holders: Sequence[int], in_limbs: np.ndarray) -> int | None:
    """Return the head of a rig whose names do not tell: on the way from the chest to the topmost central joint."""
    skeleton, on_all_fours = shape.skeleton, len(shape.profile.feet) > 2
    chest = shape.fork(holders) if len(holders) > 1 else shape.profile.hips
    free = shape.is_flesh & shape.is_central & ~in_limbs & ~skeleton.lineage[[chest, *holders]].any(axis=0)
    heights = shape.places[:, 2] + shape.places[:, 0] * on_all_fours
    free &= heights > heights[chest]
    if not free.any():
        return None
    path = [node for node in shape.path(chest, int(np.where(free, heights, -np.inf).argmax())) if free[node]]
    if shape.skinned[path].any() and holders:
        return max(path, key=lambda node: np.count_nonzero(skeleton.skin.nodes == node))
    if holders and (forks := [node for node in path if len(skeleton.children(node)) > 1]):
        return forks[0]
    lengths = shape.lengths(path)
    is_mark = part_names.END.search(skeleton.names[path[-1]]) or (len(path) > 2 and lengths[-1] > 1.5 * lengths[-2])
    return path[-2] if is_mark and len(path) > 1 else path[-1]


def _chest(shape: RigShape, holders: Sequence[int], head: int | None, pelvis: int) -> int:
    """Return the last bone of the spine. `holders` are bones of the arms or of the forelegs."""
    parents, necks = shape.skeleton.parents, shape.named(part_names.NECK)
    above = [*holders, *[int(parents[head or 0])] * bool(head)]
    chest = shape.fork(above) if above else pelvis
    if holders and head and shape.skeleton.lineage[pelvis, chest]:  # The arms hang from elsewhere, or from the hips.
        shoulders = max(shape.places[shape.path(chest, holder), 2].max(initial=-np.inf) for holder in holders)
        chest = next((node for node in shape.path(chest, head)[-2::-1] if shape.places[node, 2] < shoulders), chest)
    while necks[chest] and not shape.skeleton.lineage[pelvis, chest]:  # 3ds Max hangs the collar bones from the neck.
        chest = int(parents[chest])
    return chest if shape.is_flesh[chest] else pelvis


def _trunk(shape: RigShape, pelvis: int, chest: int) -> dict[str, list[int]]:
    """Return the hips and the spine. The hips start with the bone that carries the body, and end with the pelvis."""
    skeleton, names = shape.skeleton, shape.skeleton.names
    above = int(skeleton.parents[pelvis])
    if part_names.SPINE.search(names[pelvis]) and name_hints.HIPS.search(names[above]) and shape.is_flesh[above]:
        pelvis = above  # 3ds Max hangs the thighs from the spine.
    top = shape.fork([pelvis, chest])
    back = shape.path(top, pelvis)[:-1][::-1]
    spine = [*back, *[top] * (top != pelvis and bool(top == chest or back)), *shape.path(top, chest)]
    spine = [node for node in spine if shape.is_flesh[node]]
    carrier = shape.profile.hips if skeleton.lineage[pelvis, shape.profile.hips] else pelvis
    carrier = top if shape.is_flesh[top] and skeleton.lineage[carrier, top] else carrier
    while not skeleton.location_axes[carrier].any():
        carrier = int(skeleton.parents[carrier])
    return {"hips": list(dict.fromkeys([*[carrier] * (carrier not in spine), pelvis])), "spine": spine}
