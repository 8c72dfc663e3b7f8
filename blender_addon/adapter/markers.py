"""Pose markers, which Blender keeps on whole frames, even where a change of frame rate puts them between two."""

from __future__ import annotations

from collections.abc import Sequence

from bpy.types import Action

EXACT_FRAMES = "blend_spaces_marker_frames"


def marker_frames(action: Action) -> list[float]:
    """Return the frame of each pose marker. One that the user has moved since `move_markers` is where they put it."""
    whole, exact = [float(marker.frame) for marker in action.pose_markers], action.get(EXACT_FRAMES)
    if not hasattr(exact, "typecode") or len(exact) != len(whole):
        return whole
    return [stored if abs(stored - frame) <= 0.5 else frame for stored, frame in zip(exact, whole, strict=True)]


def move_markers(action: Action, frames: Sequence[float]) -> None:
    for marker, frame in zip(action.pose_markers, frames, strict=True):
        marker.frame = round(frame)
    action.pop(EXACT_FRAMES, None)
    if any(frame % 1 for frame in frames):
        action[EXACT_FRAMES] = list(frames)
