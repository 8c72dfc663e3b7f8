"""The stage in the viewport: the character's mesh, its figures, their shaders, and clicking them."""
