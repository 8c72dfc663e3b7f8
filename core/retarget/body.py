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
from .bone_layout import BoneLayout
from .legs import leg_parts, named_feet

Parts = Mapping[str, tuple[int, ...]]
_WHOLE_SKIN = 0.25  # Body sizes between the bones that a skin is on, at the least.
_IN_A_LEG = name_hints.words(f"{name_hints.FOOT.pattern}|{part_names.SHIN.pattern}|leg|knee")
_THIGH = re.compile(r"thigh(\d*\.[LR])")


@dataclass(frozen=True, eq=False)
class BodyParts:
    """`parts` are "root", "hips", "spine", "neck", "head", "tail", and the limbs' own, such as "forearm.L".

    Each is a chain of nodes, from the hips outwards. Legs beyond the hind pair are numbered: "thigh2.L".
    """

    layout: BoneLayout
    parts: Parts

    @property
    def skeleton(self) -> Skeleton:
        return self.layout.skeleton

    @property
    def profile(self) -> RigProfile:
        return self.layout.profile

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
    layouts = []
    for shown in [clips, at_rest] if clips else [at_rest]:
        layouts.append(layout := BoneLayout(find_profile(shown, corrections), clips))
        yield BodyParts(layout, _parts(layout))
    if not corrections.feet and (feet := named_feet(layouts[0])):
        layout = BoneLayout(find_profile(clips or at_rest, corrections._replace(feet=feet)), clips)
        yield BodyParts(layout, _parts(layout))


def _has_part_of_a_skin(skeleton: Skeleton) -> bool:
    """A file of clips may hold only a face or a shirt, which would pass for the whole character."""
    if not len(nodes := skeleton.skin.nodes):
        return False
    named = [node for node, name in enumerate(skeleton.names) if _IN_A_LEG.search(name)]
    legs = np.flatnonzero(skeleton.lineage[:, named].any(axis=1))
    return bool(
        np.ptp(skeleton.rest_world[nodes, :3, 3], axis=0).max() < _WHOLE_SKIN * skeleton.size
        or (named and not np.isin(legs, nodes).any())
    )


def _parts(layout: BoneLayout) -> dict[str, tuple[int, ...]]:
    profile, lineage = layout.profile, layout.skeleton.lineage
    limbs = leg_parts(layout)
    thighs = [nodes[0] for part, nodes in limbs.items() if part.startswith("thigh")]
    in_legs = layout.under(nodes[0] for nodes in limbs.values())
    head = _named_head(layout, in_legs)
    on_legs = in_legs | lineage[thighs].any(axis=0)
    ends = arm_ends(layout, on_legs | layout.under(filter(None, [head]))) if len(thighs) <= 2 else {}
    holders = list(ends.values()) or thighs[2:][-2:]
    head = head or _highest(layout, holders, in_legs | layout.under(ends.values()))
    pelvis = layout.fork(thighs[:2]) if len(thighs) > 1 else profile.hips
    pelvis = pelvis if layout.is_flesh[pelvis] else profile.hips
    chest = _chest(layout, holders, head, pelvis)
    for side, leaf in ends.items():
        shared = layout.path(OBJECT, pelvis, head or chest, *(end for end in ends.values() if end != leaf))
        if chain := [node for node in layout.path(chest, leaf) if layout.is_flesh[node] and node not in shared]:
            limbs |= arm_parts(layout, chain, side)
    trunk = _trunk(layout, pelvis, chest)
    trunk["root"] = [root for root in layout.roots if root not in trunk["hips"]][-1:]
    if head and head not in (*trunk["hips"], *trunk["spine"]):
        between = [
            node for node in layout.path(chest, head)[:-1] if layout.is_flesh[node] and not lineage[pelvis, node]
        ]
        trunk |= {"neck": between, "head": [head]}
    tails = (
        layout.named(part_names.TAIL)
        & layout.is_flesh
        & ~layout.under(filter(None, [head]))
        & ~lineage[[pelvis, chest]].any(0)
    )
    chains = [[node for node in layout.path(pelvis, leaf) if tails[node]] for leaf in layout.leaves(tails)]
    trunk["tail"] = max(chains, key=len, default=[])
    parts, taken = {}, set[int]()
    for part, nodes in (trunk | limbs).items():
        if own := tuple(node for node in nodes if node not in taken):
            parts[part] = own
            taken.update(own)
    return parts


def _named_head(layout: BoneLayout, in_legs: np.ndarray) -> int | None:
    heads = layout.named(part_names.HEAD) & layout.is_flesh & ~in_legs & ~layout.skeleton.lineage[layout.profile.hips]
    heads &= ~layout.named(part_names.END) | layout.skinned
    depth, necks = layout.skeleton.lineage.sum(axis=1), layout.named(part_names.NECK)
    found = np.flatnonzero(heads).tolist()
    return min(found, key=lambda node: (not layout.bears_skin[node], necks[node], depth[node]), default=None)


def _highest(layout: BoneLayout, holders: Sequence[int], in_limbs: np.ndarray) -> int | None:
    """Return the head of a rig whose names do not tell: on the way from the chest to the topmost central joint."""
    skeleton, on_all_fours = layout.skeleton, len(layout.profile.feet) > 2
    chest = layout.fork(holders) if len(holders) > 1 else layout.profile.hips
    free = layout.is_flesh & layout.is_central & ~in_limbs & ~skeleton.lineage[[chest, *holders]].any(axis=0)
    heights = layout.places[:, 2] + layout.places[:, 0] * on_all_fours
    free &= heights > heights[chest]
    if not free.any():
        return None
    path = [node for node in layout.path(chest, int(np.where(free, heights, -np.inf).argmax())) if free[node]]
    if layout.skinned[path].any() and holders:
        # A thick neck or a muzzle has as much skin as the head. The head forks, or else is the last of those.
        counts = np.bincount(skeleton.skin.nodes, minlength=len(skeleton))[path]
        path = [node for node, count in zip(path, counts, strict=True) if 2 * count > counts.max()]
        return next((node for node in path if layout.skinned[skeleton.children(node)].sum() > 1), path[-1])
    if holders and (forks := [node for node in path if len(skeleton.children(node)) > 1]):
        return forks[0]
    lengths = layout.lengths(path)
    is_mark = part_names.END.search(skeleton.names[path[-1]]) or (len(path) > 2 and lengths[-1] > 1.5 * lengths[-2])
    return path[-2] if is_mark and len(path) > 1 else path[-1]


def _chest(layout: BoneLayout, holders: Sequence[int], head: int | None, pelvis: int) -> int:
    """Return the last bone of the spine. `holders` are bones of the arms or of the forelegs."""
    parents, necks = layout.skeleton.parents, layout.named(part_names.NECK)
    above = [*holders, *[int(parents[head or 0])] * bool(head)]
    chest = layout.fork(above) if above else pelvis
    if holders and head and layout.skeleton.lineage[pelvis, chest]:  # The arms hang from elsewhere, or from the hips.
        shoulders = max(layout.places[layout.path(chest, holder), 2].max(initial=-np.inf) for holder in holders)
        chest = next((node for node in layout.path(chest, head)[-2::-1] if layout.places[node, 2] < shoulders), chest)
    while necks[chest] and not layout.skeleton.lineage[pelvis, chest]:  # 3ds Max hangs the collar bones from the neck.
        chest = int(parents[chest])
    return chest if layout.is_flesh[chest] else pelvis


def _trunk(layout: BoneLayout, pelvis: int, chest: int) -> dict[str, list[int]]:
    """Return the hips and the spine. The hips start with the bone that carries the body, and end with the pelvis."""
    skeleton, names = layout.skeleton, layout.skeleton.names
    above = int(skeleton.parents[pelvis])
    if part_names.SPINE.search(names[pelvis]) and name_hints.HIPS.search(names[above]) and layout.is_flesh[above]:
        pelvis = above  # 3ds Max hangs the thighs from the spine.
    top = layout.fork([pelvis, chest])
    back = layout.path(top, pelvis)[:-1][::-1]
    spine = [*back, *[top] * (top != pelvis and bool(top == chest or back)), *layout.path(top, chest)]
    spine = [node for node in spine if layout.is_flesh[node]]
    carrier = layout.profile.hips if skeleton.lineage[pelvis, layout.profile.hips] else pelvis
    carrier = top if layout.is_flesh[top] and skeleton.lineage[carrier, top] else carrier
    while not skeleton.location_axes[carrier].any():
        carrier = int(skeleton.parents[carrier])
    return {"hips": list(dict.fromkeys([*[carrier] * (carrier not in spine), pelvis])), "spine": spine}
