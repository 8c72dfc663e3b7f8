"""What the editor draws, as arrays of triangles and lists of text, so that it is tested without a window."""
