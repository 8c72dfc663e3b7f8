"""Making one of the common kinds of space from whatever clips a rig has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.analysis import doubts
from ...core.analysis.axes import parts_of
from ...core.analysis.profile import direction_name
from ...core.anim.clip import Clip
from ...core.authoring.left_out import left_out
from ...core.authoring.presets import PRESETS, Draft, Lacking
from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.progress import Progress
from .. import cache
from ..adapter.reading import Source, source_range
from ..adapter.slots import rig_actions
from ..baking.naming import is_additive, is_baked
from ..measuring.clips import read_library
from ..properties import BlendSpaceSettings, settings
from ..properties.reading import corrections_of
from . import extensions, spaces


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
    warnings: list[str] | None = None,
    progress: Progress | None = None,
) -> BlendSpaceSettings:
    """Add the space of the preset `name` and make it the active one. Its examples are those that fit, of `actions`
    or else of all the rig's. What the user should know is added to `warnings`."""
    spaces.check_editable(rig)
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    preset = PRESETS[name]
    offered = [a for a in rig_actions(rig) if not is_baked(a) and not is_additive(a)] if actions is None else actions
    if not offered:
        raise BlendSpaceError(f'There is no action of "{rig.name}" to choose from. Animate it, or import some clips.')
    corrections = corrections_of(rig, root, forward, feet)
    sources, library, notes = read_library(
        rig, list(dict.fromkeys(offered)), corrections, "", actions is None, progress
    )
    clips = library.clips
    try:
        draft = preset.draft(library, aim_bone) if name == "aim" else preset.draft(library)
    except Lacking as lacking:
        among = f'"{rig.name}" has' if actions is None else "The chosen actions hold"
        unread = [pick.name for pick in library.whole if library.travels[pick.clip].is_unread]
        cause = [*doubts.of_feet(library.profile), *doubts.of_unread(library.profile, unread)] * bool(unread)
        raise BlendSpaceError(" ".join([f"{among} too little for {preset.label}. Add {lacking}.", *cause])) from None

    stored = settings(rig)
    shared = {"root": root, "forward": direction_name(forward) if forward else "AUTO", "feet": ", ".join(feet)}
    with spaces.adding_spaces(rig):
        space = _make(rig, space_name.strip() or preset.label, draft, shared, sources, clips, progress)
    stored.active_space = len(stored.spaces) - 1
    if warnings is not None:
        parts = (draft, *draft.members.values())
        picks = [pick for part in parts for pick in part.picks]
        warnings += [*notes, *draft.warnings]
        if actions is None and preset.of_gaits:
            warnings += left_out(library, picks, {a for part in parts for axis in part.axes for a in parts_of(axis)})
        elif actions is not None:
            unused = [pick.name for pick in library.all if all(pick.clip != other.clip for other in picks)]
            warnings += [f"Left out, as {preset.label} has no place for them: {quoted(unused)}."] * bool(unused)
    return space


def _make(
    rig: Object,
    name: str,
    draft: Draft,
    shared: dict[str, str],
    sources: Sequence[Source],
    clips: Sequence[Clip],
    progress: Progress | None,
) -> BlendSpaceSettings:
    if draft.members:
        for part, member in draft.members.items():
            _make(rig, part, member, shared, sources, clips, progress)
        members = list(settings(rig).spaces)[-len(draft.members) :]
        return extensions.combine(members, name=name, choose=draft.choose)

    space: Any = spaces.add_empty_space(rig, name)
    for setting, value in {**shared, **draft.settings}.items():
        setattr(space, setting, value)
    for axis in draft.axes:
        added: Any = spaces.add_axis(space, axis, limits=draft.limits.get(axis), window=draft.windows.get(axis, (0, 1)))
        added.locked = axis == draft.locked
    for pick in draft.picks:
        source, frames = sources[pick.clip], None
        if pick.part:
            first, last = np.interp(pick.part, (0, len(clips[pick.clip]) - 1), source_range(source, rig)).tolist()
            frames = first, last
        options = {"mirror": pick.mirror, "close_loop": pick.close_loop, "position": dict(pick.position)}
        spaces.add_example(space, source.action, frames=frames, **options)  # type: ignore[arg-type]
    for first, second, weight in draft.extrapolated:
        extensions.add_extrapolated(space, first, second, weight)
    if draft.joints:
        extensions.set_joint_mask(space, draft.joints)
    space.active_example = space.active_axis = 0
    spaces.go_to_plain_example(space, cache.compiled(space, verify=True, progress=progress))
    return space
