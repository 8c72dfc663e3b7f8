"""The bones that carry a character's skin, as a plain skeleton: without controls, and with limbs on their trunk."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..analysis import name_hints
from ..anim.clip import Clip
from ..anim.skeleton import OBJECT, Skeleton, Skin
from ..maths import quat
from .world_turns import location_channels, rotation_channels, turns_from_rest

DEFORM, ORIGINAL = "DEF-", "ORG-"  # Rigify's prefixes.
_FEWEST = 8  # Bones with that prefix, in a rig that Rigify made.
# What such a bone hangs from, which an export of the deforming bones alone forgets.
_LIMBS = (
    "shoulder upper_arm forearm hand palm",
    "hand thumb",
    "thigh shin foot toe",
    "shoulder front_thigh front_shin front_foot front_toe",
)
_PRO_LEG = "thigh_twist thigh_stretch leg_stretch foot toes_01"  # Auto-Rig Pro's.
_PRO_ARM = "shoulder c_arm_twist_offset arm_stretch forearm_stretch hand"
_HANGS_FROM = {below: above for limb in _LIMBS for above, below in itertools.pairwise(limb.split())}


class DeformingRig:
    """`skeleton` has the names and the rest pose of the `rig`'s own bones. For most game rigs it is the rig itself."""

    def __init__(self, rig: Skeleton, is_constrained: bool) -> None:
        self.rig = self.skeleton = rig
        self._nodes = np.arange(len(rig))
        parents = _parents(rig, is_constrained)
        if is_constrained or parents != dict(enumerate(rig.parents.tolist()[1:], 1)):
            self._nodes = np.array(_parents_first(parents))
            self.skeleton = _plain(rig, self._nodes, parents)

    def clip(self, clip: Clip) -> Clip:
        """Return a clip of the rig as one of `skeleton` that looks the same."""
        skeleton = self.skeleton
        if skeleton is self.rig:
            return clip
        bones, above = np.arange(1, len(skeleton)), skeleton.parents[1:]
        turns, heads = turns_from_rest(self.rig, clip.world, self._nodes), clip.world[..., :3, 3][:, self._nodes]
        rest = skeleton.rest_world[:, :3, 3]
        turns[:, OBJECT], heads[:, OBJECT] = quat.IDENTITY, rest[OBJECT]
        moves = heads[:, 1:] - heads[:, above] - quat.mul_vec(turns[:, above], rest[1:] - rest[above])
        pose = skeleton.rest.repeated(len(clip))
        pose.rotation[:, 1:] = rotation_channels(skeleton, bones, turns[:, 1:], turns[:, above])
        pose.location[:, 1:] = location_channels(skeleton, bones, moves, turns[:, above])
        keyed = np.zeros((len(skeleton), 3), bool)
        keyed[1:, 0], keyed[1:, 1] = np.abs(moves).max(axis=(0, 2)) > 1e-3 * skeleton.size, True
        return Clip(clip.name, skeleton, clip.duration, pose, keyed)


def is_rigify(rig: Skeleton) -> bool:
    return sum(name.startswith(DEFORM) for name in rig.names) >= _FEWEST


def _parents(rig: Skeleton, is_constrained: bool) -> dict[int, int]:
    """Return the parent of each bone that is kept."""
    skinned, bones = np.isin(np.arange(len(rig)), rig.skin.nodes) & rig.deforms, range(1, len(rig))
    roots = [node for node in rig.children(OBJECT) if name_hints.ROOT.search(rig.names[node])]
    if joined := _of_auto_rig_pro(rig, skinned):
        return joined
    if not is_rigify(rig):
        flesh = skinned if skinned.any() else rig.deforms
        kept = rig.lineage[flesh].any(axis=0) | (rig.lineage[:, flesh].any(axis=1) & rig.deforms)
        every = not (is_constrained and flesh.any())
        return {node: int(rig.parents[node]) for node in bones if every or kept[node] or node in roots}
    names = [re.sub(r"_\d+$", "", name) for name in rig.names]  # Sketchfab numbers every bone.
    names = names if len(set(names)) == len(names) else list(rig.names)
    by_name = {names[node]: node for node in bones if names[node].startswith(DEFORM) or skinned[node] or node in roots}

    def parent(node: int) -> int:
        deforming = (by_name.get(names[above].replace(ORIGINAL, DEFORM)) for above in rig.ancestors(node)[::-1])
        return next((one for one in deforming if one not in (None, node)), OBJECT)

    return _joined(rig, names, {node: parent(node) for node in sorted(by_name.values())}, roots)


def _of_auto_rig_pro(rig: Skeleton, skinned: np.ndarray) -> dict[int, int]:
    """Return the parents of the body's bones in an Auto-Rig Pro control rig, where they are loose pieces; else none."""
    nodes = {name: node for node, name in enumerate(rig.names)}
    if not {"root.x", "leg_stretch.l", "foot.l"} <= set(nodes) or rig.lineage[nodes["leg_stretch.l"], nodes["root.x"]]:
        return {}
    trunk = ["root.x", *sorted(name for name in nodes if re.fullmatch(r"spine_\d+\.x", name))]
    chains = [["c_traj", *trunk, "neck.x", "head.x"]]
    for side in "lr":
        for top, limb in ((trunk[0], _PRO_LEG), (trunk[-1], _PRO_ARM)):
            chains.append([top, *(f"{bone}.{side}" for bone in limb.split())])
    parents: dict[int, int] = {}
    for chain in chains:
        own = [nodes[name] for name in chain if name in nodes]
        parents |= {own[0]: parents.get(own[0], OBJECT), **{below: above for above, below in itertools.pairwise(own)}}
    for node in np.flatnonzero(skinned).tolist():
        above = [one for one in rig.ancestors(node) if one in parents]
        parents.setdefault(node, above[-1] if above else OBJECT)
    return parents


def _joined(rig: Skeleton, names: Sequence[str], parents: dict[int, int], roots: Sequence[int]) -> dict[int, int]:
    """Return `parents`, with the pieces that hang from no bone of the body joined as Rigify's names say."""
    heads, nodes = rig.rest_world[:, :3, 3], {names[node].removeprefix(DEFORM): node for node in parents}
    loose = {name: node for name, node in nodes.items() if parents[node] in (OBJECT, *roots) and node not in roots}
    spine = [nodes[name] for name in sorted(nodes) if re.fullmatch(r"(spine|hips)(\.\d+)?", name)]
    thighs = [nodes[name] for name in ("thigh.L", "thigh.R") if name in nodes]
    if not (tops := [node for node in spine if node in loose.values()]) or not thighs:
        return parents
    # An animal's spine is numbered from the tip of its tail.
    top = tops[np.linalg.norm(heads[tops] - heads[thighs].mean(axis=0), axis=1).argmin()]
    middles = (heads[spine] + heads[[*spine[1:], spine[-1]]]) / 2
    joined = dict(parents)
    for name, node in loose.items():
        if node in spine:
            row = spine.index(node)
            above = None if node == top else spine[row + 1 if row < spine.index(top) else row - 1]
        elif (above := _named_above(name, nodes)) is None:
            above = top if name.startswith("thigh") else spine[np.linalg.norm(middles - heads[node], axis=1).argmin()]
        if above and not rig.lineage[above, node]:
            joined[node] = above
    return joined


def _named_above(name: str, nodes: Mapping[str, int]) -> int | None:
    """Return the bone before "shin.L.001" or "f_ring.02.L" in its chain, or else the last one of the chain above."""
    found = re.fullmatch(r"([a-z_]+)(\.\d\d)?(\.[LR])(\.\d{3})?", name)
    if not found:
        return None
    stem, side = found[1], found[3]
    chains = {
        own: sorted(n for n in nodes if re.fullmatch(rf"{own}(\.\d\d)?\{side}(\.\d{{3}})?", n))
        for own in (stem, _HANGS_FROM.get(stem, "hand" * stem.startswith("f_")))
    }
    earlier = [other for other in chains.pop(stem) if other < name and stem != "palm"] or next(iter(chains.values()))
    return nodes[earlier[-1]] if earlier else None


def _parents_first(parents: dict[int, int]) -> list[int]:
    order = [OBJECT]
    for above in order:
        order += [node for node, parent in parents.items() if parent == above]
    return order


def _plain(rig: Skeleton, nodes: np.ndarray, parents: dict[int, int]) -> Skeleton:
    rows = np.full(len(rig), -1)
    rows[nodes] = np.arange(len(nodes))
    bones = nodes[1:].tolist()
    plain = Skeleton.from_rest(
        (rig.names[node] for node in bones),
        (rows[parents[node]] - 1 for node in bones),
        np.linalg.inv(rig.rest_world[OBJECT]) @ rig.rest_world[bones],
        rig.lengths[bones],
    )
    plain.offsets[OBJECT], plain.location_axes[OBJECT] = rig.offsets[OBJECT], rig.location_axes[OBJECT]
    held = rows[rig.skin.nodes] > 0
    skin = Skin(rows[rig.skin.nodes[held]], rig.skin.points[held])
    return replace(
        plain, deforms=rig.deforms[nodes], object_rest=rig.object_rest, delta_scale=rig.delta_scale, skin=skin
    )
