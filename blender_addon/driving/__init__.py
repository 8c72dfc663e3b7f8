"""Animating shots: keyed requests, paths and the scene that they run through."""
