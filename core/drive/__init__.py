"""Motion that changes over a shot: a request for every frame, a path to follow, and layers on top."""
