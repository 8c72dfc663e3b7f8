"""Filling the gaps between keys and between clips. Only `training` needs more than numpy."""
