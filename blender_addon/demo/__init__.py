"""The built-in demo: a mannequin, its clips, and pictures of them."""
