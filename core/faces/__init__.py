"""Faces: which examples may blend. Triangulation, winding and checks, in one to three dimensions."""
