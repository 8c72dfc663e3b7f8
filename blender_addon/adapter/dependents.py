"""Objects that a rig depends on and that depend on it in turn, such as an IK target parented to one of its bones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from bpy.types import Object

from .scratch import needs_python

_POINTERS = ("target", "pole_target", "space_object", "object")
_OTHER_POINTERS = ("action", "cache_file", "camera", "clip", "depth_object")


def dependents(rig: Object) -> list[Object]:
    """Return the objects that would follow the user's rig if only the rig itself were copied."""
    needs: dict[Object, set[Object]] = {}
    waiting = [rig]
    while waiting:
        obj = waiting.pop()
        if obj not in needs:
            needs[obj] = {getattr(holder, name) for holder, name in _links(obj)}
            waiting += needs[obj]
    found = [rig]
    for leader in found:
        found += [obj for obj in needs if leader in needs[obj] and obj not in found]
    return found[1:]


def is_self_contained(rig: Any) -> bool:
    """Return whether the rig's constraints and drivers read nothing but the rig, and nothing above it moves."""
    constraints = [one for owner in (rig, *rig.pose.bones) for one in owner.constraints]
    holders = [*constraints, *(target for one in constraints for target in getattr(one, "targets", ()))]
    read = {getattr(holder, name, None) for holder in holders for name in (*_POINTERS, *_OTHER_POINTERS)}
    for curve in drivers_of(rig):
        if needs_python(curve) or any(variable.type == "CONTEXT_PROP" for variable in curve.driver.variables):
            return False
        read |= {target.id for variable in curve.driver.variables for target in variable.targets}
    below = rig
    while (above := below.parent) is not None:
        if below.parent_type != "OBJECT" or above.animation_data or above.constraints:
            return False
        below = above
    return read <= {None, rig, rig.data}


def drivers_of(rig: Any) -> list[Any]:
    return [curve for block in (rig, rig.data) if block.animation_data for curve in block.animation_data.drivers]


def relink(copies: Mapping[Object, Object]) -> None:
    """Point each of the `copies` at the other copies instead of at their originals."""
    for copy in copies.values():
        for holder, name in _links(copy):
            if getattr(holder, name) not in copies:
                continue
            # Blender resets the offset of a parent or a hook that is set anew.
            offset = {"parent": "matrix_parent_inverse", "object": "matrix_inverse"}.get(name, "")
            kept = getattr(holder, offset).copy() if hasattr(holder, offset) else None
            setattr(holder, name, copies[getattr(holder, name)])
            if kept is not None:
                setattr(holder, offset, kept)


def _links(obj: Any) -> Iterator[tuple[Any, str]]:
    """Yield what holds each of `obj`'s pointers to an object, and the pointer's name."""
    owners = [obj, *(obj.pose.bones if obj.pose else ())]
    constraints = [constraint for owner in owners for constraint in owner.constraints]
    holders = [*constraints, *obj.modifiers, *(target for one in constraints for target in getattr(one, "targets", ()))]
    drivers = [curve.driver for curve in obj.animation_data.drivers] if obj.animation_data else []
    links = [(obj, "parent"), *((holder, name) for holder in holders for name in _POINTERS)]
    links += [(target, "id") for driver in drivers for variable in driver.variables for target in variable.targets]
    return (link for link in links if isinstance(getattr(link[0], link[1], None), Object))
