"""Making and changing the spaces that a .blend stores."""
