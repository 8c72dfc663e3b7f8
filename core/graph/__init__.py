"""The animation graph as plain data: its kinds of node, its problems, and running it into a shot."""
