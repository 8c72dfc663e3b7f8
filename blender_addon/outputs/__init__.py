"""What was baked and exported from a space: which of it an edit has made stale, and making that again."""
