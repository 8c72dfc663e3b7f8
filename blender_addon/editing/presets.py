"""Making one of the common kinds of space from whatever clips a rig has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.analysis import rig_warnings
from ...core.analysis.axes import parts_of
from ...core.analysis.profile import direction_name
from ...core.anim.clip import Clip
from ...core.authoring.left_out import left_out
from ...core.authoring.presets import PRESETS, Draft, Lacking
from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.progress import Progress
from ...core.space.space import BlendSpace
from .. import cache
from ..adapter.reading import Source, source_range
from ..adapter.slots import rig_actions
from ..baking.naming import is_additive, is_baked
from ..measuring.clips import read_library
from ..properties import BlendSpaceSettings, settings
from ..properties.reading import corrections_of
from . import extensions, spaces
from .made_examples import add_one_shots


def add_preset(
    rig: Object,
    name: str,
    actions: Sequence[Action] | None = None,
    *,
    space_name: str = "",
    root: str = "",
    forward: str = "",
    feet: Sequence[str] = (),
    aim_bone: str = "",
    warp: bool = True,
    pick: bool = False,
    warnings: list[str] | None = None,
    progress: Progress | None = None,
) -> BlendSpaceSettings:
    """Add the space of the preset `name` and make it the active one. Its examples are those that fit, of `actions`
    or else of all the rig's. With `pick`, `actions` are only on offer, as the rig's would be. What the user should know
    is added to `warnings`."""
    spaces.check_editable(rig)
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    preset = PRESETS[name]
    pick, offered = pick or actions is None, rig_actions(rig) if actions is None else actions
    offered = [a for a in offered if not is_baked(a) and not is_additive(a)] if pick else offered
    if not offered:
        raise BlendSpaceError(f'There is no action of "{rig.name}" to choose from. Animate it, or import some clips.')
    corrections = corrections_of(rig, root, forward, feet)
    sources, library, notes = read_library(rig, list(dict.fromkeys(offered)), corrections, "", pick, progress)
    library.warps &= warp
    try:
        draft = preset.draft(library, aim_bone) if name == "aim" else preset.draft(library)
    except Lacking as lacking:
        among = f'"{rig.name}" has' if pick else "The chosen actions hold"
        unread = [pick.name for pick in library.whole if library.travels[pick.clip].is_unread]
        cause = [*rig_warnings.of_feet(library.profile), *rig_warnings.of_unread(library.profile, unread)] * bool(
            unread
        )
        raise BlendSpaceError(" ".join([f"{among} too little for {preset.label}. Add {lacking}.", *cause])) from None

    stored = settings(rig)
    shared = {"root": root, "forward": direction_name(forward) if forward else "AUTO", "feet": ", ".join(feet)}
    maker = _Maker(rig, shared, warp, sources, library.clips, progress)
    try:
        with spaces.adding_spaces(rig):
            for other, beside in draft.others.items():
                maker.space(f"{space_name.strip()} {other}".strip(), beside)
            space = maker.space(space_name.strip() or preset.label, draft)
    except BaseException:
        bpy.data.batch_remove(maker.actions)
        raise
    stored.active_space = len(stored.spaces) - 1
    if warnings is not None:
        parts = [part for own in (draft, *draft.others.values()) for part in (own, *own.members.values())]
        picks = [pick for part in parts for pick in part.picks]
        warnings += [*notes, *draft.warnings]
        if pick and preset.of_gaits:
            warnings += left_out(library, picks, {a for part in parts for axis in part.axes for a in parts_of(axis)})
        elif not pick:
            unused = [pick.name for pick in library.all if all(pick.clip != other.clip for other in picks)]
            warnings += [f"Left out, as {preset.label} has no place for them: {quoted(unused)}."] * bool(unused)
    return space


@dataclass
class _Maker:
    rig: Object
    shared: dict[str, str]  # settings of every space
    warp: bool
    sources: Sequence[Source]
    clips: Sequence[Clip]
    progress: Progress | None
    actions: list[Action] = field(default_factory=list)  # that it has animated

    def space(self, name: str, draft: Draft) -> BlendSpaceSettings:
        if draft.members:
            for part, member in draft.members.items():
                self.space(part, member)
            members = list(settings(self.rig).spaces)[-len(draft.members) :]
            return extensions.combine(members, name=name, choose=draft.choose)

        gaits = self._gaits(draft) if draft.one_shots else None
        space: Any = spaces.add_empty_space(self.rig, name)
        space.warp.enabled = self.warp
        for setting, value in {**self.shared, **draft.settings}.items():
            setattr(space, setting, value)
        for axis in draft.axes:
            window = draft.windows.get(axis, (0, 1))
            added: Any = spaces.add_axis(space, axis, limits=draft.limits.get(axis), window=window)
            added.locked = axis == draft.locked
        if gaits:
            if gaits.anchor == gaits.profile.hips:  # A path can only be guessed from the hips, so the object keeps it.
                space.root_motion, gaits = "hips", BlendSpace(replace(gaits.spec, root_motion="object"), gaits)
            add_one_shots(space, gaits, draft.one_shots, self.actions, self.progress)
        for pick in () if gaits else draft.picks:
            source, frames = self.sources[pick.clip], None
            if pick.part:
                whole = (0, len(self.clips[pick.clip]) - 1)
                first, last = np.interp(pick.part, whole, source_range(source, self.rig)).tolist()
                frames = first, last
            options = {"mirror": pick.mirror, "close_loop": pick.close_loop, "position": dict(pick.position)}
            spaces.add_example(space, source.action, frames=frames, **options)  # type: ignore[arg-type]
        for first, second, weight in draft.extrapolated:
            extensions.add_extrapolated(space, first, second, weight)
        if draft.joints:
            extensions.set_joint_mask(space, draft.joints)
        space.active_example = space.active_axis = 0
        built = cache.compiled(space, verify=True, progress=self.progress)
        found, feet = ([foot.name for foot in own.profile.feet] for own in (built, gaits or built))
        if found != feet:  # A few steps say less of a rig than its gaits do.
            space.feet = ", ".join(feet)
            built = cache.compiled(space, verify=True, progress=self.progress)
        spaces.go_to_plain_example(space, built)
        return space

    def _gaits(self, draft: Draft) -> BlendSpace:
        """Return the space of speed from which a draft's one-shots are animated. It is not kept on the rig."""
        space = self.space(".Gaits", Draft(("speed",), draft.picks))
        built = cache.compiled(space)
        spaces.remove_space(space)
        return built
