"""Giving a rig the actions of another. `core/retarget` works out the motion."""
