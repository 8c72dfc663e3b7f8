"""What a rig is, where its clips travel, and how fast."""
