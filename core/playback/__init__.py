"""Playing spaces over time: a request for every frame, joined into one plan, and the preview's playhead."""
