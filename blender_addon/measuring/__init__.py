"""Measuring a rig's actions, and finding the strides in them."""
