"""Where a character is to go: a curve to follow, or the controls of a test drive."""
